/* Stop-and-wait: one frame awaits its answer, and is sent again, ever more slowly, until that
 * comes. */
#ifndef PAGELINK_FLIGHT_H
#define PAGELINK_FLIGHT_H

#include <stdbool.h>
#include <stdint.h>

#include <pagelink/link.h>

#include "wire.h"

static inline bool pl_flight_idle(const pl_flight *flight) {
    return flight->type == PL_NO_FRAME;
}

static inline bool pl_flight_is_retry(const pl_flight *flight) {
    return !pl_flight_idle(flight);
}

/* The answer to these frames bears the sequence number of any of its tries. */
static inline bool pl_flight_goes_by_sequence(uint8_t type) {
    return (PL_ENTRIES && type >= PL_BATCH && !(PL_FIRMWARE_REPORT && type == PL_FIRMWARE)) ||
           (PL_UPDATES && type == PL_UPDATE);
}

/* True when the frame has been tried so often that the session must be given up. */
bool pl_flight_exhausted(const pl_flight *flight);

/* A frame has been sent that needs an answer. */
void pl_flight_await(pl_link *link, uint8_t type);

/* A frame has been sent that needs none. */
void pl_flight_let_go(pl_link *link);

bool pl_flight_matches(const pl_flight *flight, const uint8_t ack[PL_ACK_BYTES]);

/* The answer has come. If a command follows it, the node keeps silent and listens. */
void pl_flight_answered(pl_link *link, bool command_follows);

/* Ends that silence. The wait before a retry goes on. */
void pl_flight_command_came(pl_link *link);

void pl_flight_abandon(pl_flight *flight);

#endif
