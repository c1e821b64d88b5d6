/* The records at the end of a slot (protocol/IMAGES.md). */
#ifndef PAGELINK_BOOT_TRAILER_H
#define PAGELINK_BOOT_TRAILER_H

#include <pagelink/slots.h>

#define PL_TRAILER_RECORDS 256U

enum {
    PL_RECORD_OFFERED = 1,
    PL_RECORD_FETCHED,
    PL_RECORD_INSTALL,
    PL_RECORD_TRIED,
    PL_RECORD_FAILED,
    PL_RECORD_CONFIRMED,
    PL_RECORD_FIRM,
};

/* What the records said when they were read. Adding one changes only `used`. */
typedef struct pl_trailer {
    const pl_region *slot;
    uint32_t offered_bytes; /* 0 if no transfer filled the slot */
    uint32_t fetched_bytes;
    uint32_t floor;
    uint16_t used;
    uint16_t trials;
    uint8_t id[PL_TRANSFER_ID_BYTES];
    uint8_t status; /* of SPEC section 21 */
    bool firm;
} pl_trailer;

void pl_trailer_read(pl_trailer *trailer, const pl_region *slot);

/* Each of these returns false if the flash does not hold what it wrote. */

/* Erases the trailer, with all that shares its pages, and writes OFFERED. */
bool pl_trailer_begin(const pl_region *slot, const uint8_t id[PL_TRANSFER_ID_BYTES],
                      uint32_t bytes);

/* Adds a record of any other kind. */
bool pl_trailer_add(pl_trailer *trailer, uint8_t kind, uint32_t value);

/* Adds CONFIRMED and FIRM. */
bool pl_trailer_confirm(pl_trailer *trailer, uint32_t counter);

#endif
