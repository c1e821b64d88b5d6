/* The bootloader's decision (protocol/IMAGES.md). It touches no register. None of this is API. */
#ifndef PAGELINK_BOOT_H
#define PAGELINK_BOOT_H

#include <pagelink/slots.h>

#define PL_NO_SLOT 0xFFU

typedef struct pl_boot_choice {
    uint8_t slot; /* PL_NO_SLOT if no image is sound */
    bool on_trial;
} pl_boot_choice;

/* Verifies the image that is to run, and records a trial or its failure. */
pl_boot_choice pl_boot_choose(const pl_slots *slots, uint8_t reset_cause);

/* The bootloader defines this, to feed a watchdog that has outlasted the reset. It is called after
 * each few kilobytes of hashing, and before each signature. */
void pl_boot_keep_alive(void);

#endif
