/* Restarting the chip, and learning why it started.
 *
 * To the hardware a crash and an update are both resets by software. So a word of RAM that start-up
 * does not clear holds a note: a mark, which shows that the RAM had power, and a cause. */
#ifndef PAGELINK_RESTART_H
#define PAGELINK_RESTART_H

#include <pagelink/reset_cause.h>

#include "core.h"

#define RESET_CONTROL 0xE000ED0CU
#define REQUEST_RESET 0x05FA0004U
#define NOTE_MARK 0x504C5200U

/* The chip defines this. It reads the chip's own flags, and clears them. */
uint8_t pl_chip_take_reset_cause(void);

__attribute__((noreturn)) static inline void pl_reset_chip(void) {
    REGISTER(RESET_CONTROL) = REQUEST_RESET;
    for (;;) {
    }
}

__attribute__((noreturn)) static inline void pl_reset_with_note(volatile uint32_t *note,
                                                                uint8_t cause) {
    (void)pl_mask_interrupts();
    *note = NOTE_MARK | cause;
    __asm__ volatile("dsb"); /* or the note could still be in the write buffer */
    pl_reset_chip();
}

/* Call it once after each reset. */
static inline uint8_t pl_take_reset_cause(volatile uint32_t *note) {
    uint8_t flagged = pl_chip_take_reset_cause();
    uint32_t noted = *note ^ NOTE_MARK;
    *note = NOTE_MARK;
    if (noted >= PL_RESET_WATCHDOG && noted <= PL_RESET_TRIAL) {
        return (uint8_t)noted;
    }
    /* A board's debug chip often resets it just after the power has come. */
    bool from_outside = flagged == PL_RESET_PIN || flagged == PL_RESET_SOFTWARE;
    return noted > UINT8_MAX && from_outside ? PL_RESET_POWER_ON : flagged;
}

#endif
