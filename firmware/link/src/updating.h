/* Firmware update (SPEC section 21): when UPDATE is sent, and what its answers do.
 *
 * The updater is changed only by an answer that confirms the frame in flight. So all tries of an
 * UPDATE are the same, and an answer to any of them is about the present transfer and offset. */
#ifndef PAGELINK_UPDATING_H
#define PAGELINK_UPDATING_H

#include <stdbool.h>
#include <stdint.h>

#include <pagelink/link.h>

#if PL_UPDATES

#include "phases.h"

void pl_updating_init(pl_link *link);

bool pl_updating_is_on_trial(const pl_link *link);
bool pl_updating_is_installing(const pl_link *link);

/* True if the session has an UPDATE to deliver, now or after a rest. */
bool pl_updating_is_owed(const pl_link *link);

/* True if UPDATE is to go in place of this frame, which may be PL_NO_FRAME. */
bool pl_updating_has_turn(const pl_link *link, uint8_t type);

/* Comes before each try of a sealed uplink. */
void pl_updating_note_uplink(pl_link *link);

/* Comes after an ACK has confirmed a frame, with the type and the phase that it found. */
void pl_updating_note_ack(pl_link *link, uint8_t type, uint8_t phase, uint8_t ack_flags);

uint16_t pl_updating_write(pl_link *link, uint8_t *body);
pl_outcome pl_updating_delivered(pl_link *link, uint8_t ack_flags);
void pl_updating_on_offer(pl_link *link, const uint8_t *body, uint16_t bytes);
void pl_updating_on_chunk(pl_link *link, const uint8_t *body, uint16_t bytes);

/* Shortens a wait, so that a poll comes when a rest ends, or a restart may have become safe. */
uint32_t pl_updating_limit_wait(const pl_link *link, uint32_t wait_ms);

/* True if new readings must be refused, because they have kept an image from being installed. */
bool pl_updating_refuses_readings(const pl_link *link);

#endif

#endif
