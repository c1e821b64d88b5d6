/* The backlog's side of the queue (SPEC section 13): when readings move to the log, and the boot's
 * uptime and stream id.
 *
 * While the log holds undelivered readings of this boot, `readings.oldest` stays at or below them,
 * so that a session's base does too. The queue's readings are then numbered on from the log's. */
#ifndef PAGELINK_BACKLOG_H
#define PAGELINK_BACKLOG_H

#include <stdbool.h>
#include <stdint.h>

#include <pagelink/link.h>

#if PL_BACKLOG

void pl_backlog_open(pl_link *link);

/* Follows the link's clock. */
void pl_backlog_keep_time(pl_link *link);

/* True if the log is full and drops the newest. The backlog has then counted the reading. */
bool pl_backlog_refuses(pl_link *link);

/* Does what is due between the log and the link. Call it before a frame is chosen. Only a poll
 * touches the log, so a task that sends needs no stack for that. */
void pl_backlog_tend(pl_link *link);

#if PL_UPDATES
/* Writes the queue and the counts now, since a restart is coming. */
void pl_backlog_save(pl_link *link);
#endif

/* Shortens a wait, so that a poll comes when a reading is due to be written. */
uint32_t pl_backlog_limit_wait(const pl_link *link, uint32_t wait_ms);

/* Replaces the random id that a session has given a new stream with the log's. */
void pl_backlog_name_stream(pl_link *link);

/* The next stream counts as another boot. */
void pl_backlog_end_stream(pl_link *link);

/* True once the stream has no command numbers left. The next stream's uptime could not date a
 * reading that waits now, so the queue must be written first. */
bool pl_backlog_claims_queue(const pl_link *link);

/* True if the log holds readings of this boot that may not have been delivered. */
bool pl_backlog_is_ahead(const pl_link *link);

#endif

#endif
