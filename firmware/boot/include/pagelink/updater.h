/* The running program's side of an update: it fills the other slot, and confirms its own
 * (protocol/IMAGES.md). The link makes these calls, and they wait for the flash. None of this is
 * API. */
#ifndef PAGELINK_UPDATER_H
#define PAGELINK_UPDATER_H

#include <pagelink/slots.h>

#define PL_MAX_REPORT_BYTES 48

/* What UPDATE says. */
typedef struct pl_transfer {
    uint8_t id[PL_TRANSFER_ID_BYTES];
    uint8_t status;
    uint32_t offset;
} pl_transfer;

typedef struct pl_updater {
    const pl_slots *slots;
    pl_transfer transfer;
    uint32_t offered_bytes;
    uint8_t running;
    bool resumed; /* and has taken no chunk since */
} pl_updater;

/* Reads both trailers. The status is PL_UPDATE_ON_TRIAL exactly while the program is on trial. */
void pl_updater_open(pl_updater *updater, const pl_slots *slots, uint8_t running, bool on_trial);

/* The report of SPEC section 20, from the running image. */
void pl_updater_write_report(const pl_updater *updater, uint8_t report[PL_MAX_REPORT_BYTES]);

/* Obeys an OFFER. False if that changes nothing. */
bool pl_updater_take_offer(pl_updater *updater, const uint8_t id[PL_TRANSFER_ID_BYTES],
                           uint32_t bytes);

/* Writes a CHUNK's bytes at the offset. False, with no change, if it must be ignored. */
bool pl_updater_take_chunk(pl_updater *updater, const uint8_t *data, uint16_t bytes);

/* Ends a trial. If the flash does not hold that, the trial goes on. */
void pl_updater_confirm(pl_updater *updater);

#endif
