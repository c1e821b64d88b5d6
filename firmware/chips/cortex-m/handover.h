/* The first 16 bytes of RAM, through which the bootloader and an image speak (protocol/IMAGES.md).
 * A bootloader in the field never changes, so neither may these fields. */
#ifndef PAGELINK_HANDOVER_H
#define PAGELINK_HANDOVER_H

#include <stddef.h>
#include <stdint.h>

#define PL_HANDOVER_FORMAT 1U

typedef struct pl_handover_block {
    uint32_t vectors; /* of the running image, or 0 while the bootloader runs */
    uint32_t note;    /* see restart.h */
    uint8_t format;
    uint8_t slot;
    uint8_t on_trial;
    uint8_t watchdog_runs;
    uint8_t reset_cause;
    uint8_t zeros[3];
} pl_handover_block;

_Static_assert(sizeof(pl_handover_block) == 16, "the linker scripts leave this much");

/* The linker script defines it. Start-up code leaves it alone. */
extern volatile pl_handover_block pl_handover;

#endif
