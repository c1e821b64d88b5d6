/* The two slots of a node that can be updated (protocol/IMAGES.md). None of this is API. */
#ifndef PAGELINK_SLOTS_H
#define PAGELINK_SLOTS_H

#include <stdbool.h>
#include <stdint.h>

#include <pagelink/region.h>

#define PL_IMAGE_HEADER_BYTES 512U
#define PL_TRAILER_BYTES 4096U
#define PL_TRANSFER_ID_BYTES 6
#define PL_SIGNER_ID_BYTES 4

/* The statuses of SPEC section 21. */
enum {
    PL_UPDATE_IDLE = 0x00,
    PL_UPDATE_FETCHING = 0x01,
    PL_UPDATE_COMPLETE = 0x02,
    PL_UPDATE_INSTALLING = 0x03,
    PL_UPDATE_ON_TRIAL = 0x04,
    PL_UPDATE_CONFIRMED = 0x05,
    PL_REFUSED_NOT_AN_IMAGE = 0x10,
    PL_REFUSED_TRUNCATED = 0x11,
    PL_REFUSED_UNSIGNED = 0x12,
    PL_REFUSED_ALTERED = 0x13,
    PL_REFUSED_OTHER_SIGNER = 0x14,
    PL_REFUSED_OTHER_BOARD = 0x15,
    PL_REFUSED_OTHER_SLOT = 0x16,
    PL_REFUSED_OLDER = 0x17,
    PL_REFUSED_OTHER_STORAGE = 0x18,
    PL_REFUSED_TOO_LARGE = 0x19,
    PL_REFUSED_FLASH_FAILED = 0x1A,
    PL_REVERTED_CRASHED = 0x20,
    PL_REVERTED_HUNG = 0x21,
    PL_REVERTED_UNHEARD = 0x22,
    PL_REVERTED_POWER_FAILED = 0x23,
    PL_REVERTED_RESTARTED = 0x24,
};

/* As it lies in flash, at the bootloader's end. */
typedef struct pl_signer_block {
    uint8_t magic_and_format[8];
    uint8_t id[PL_SIGNER_ID_BYTES];
    uint8_t public_key[32];
} pl_signer_block;

/* Each region is flash that erases to 0xFF, and takes a second write, in units of 4 bytes. */
typedef struct pl_slots {
    const pl_region *regions[2];
    uint32_t addresses[2];
    const char *board;
    const pl_signer_block *signer;
} pl_slots;

#endif
