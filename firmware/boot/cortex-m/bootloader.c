/* The bootloader: it starts the image that pl_boot_choose names. It runs on the clock that a reset
 * leaves, and touches no peripheral but the flash, the reset flags and the watchdog. */
#include <pagelink/boot.h>

#include "handover.h"
#include "restart.h"
#include "waits.h"

#ifdef PL_NRF52
#include "debug_access.h"
#endif

#define SCB_VTOR 0xE000ED08U

extern const pl_slots pl_board_slots;

void pl_boot_keep_alive(void) {
    pl_watchdog_reload();
}

__attribute__((noreturn)) static void start(uint32_t vectors) {
    pl_handover.vectors = vectors;
#ifndef __ARM_ARCH_6M__
    REGISTER(SCB_VTOR) = vectors;
#endif
    __asm__ volatile("dsb\n\tisb\n\tmsr msp, %0\n\tbx %1"
                     :
                     : "r"(REGISTER(vectors)), "r"(REGISTER(vectors + 4))
                     : "memory");
    __builtin_unreachable();
}

/* The linker script refuses static data, so there is none to set up. */
__attribute__((used)) void pl_reset(void) {
    pl_handover.vectors = 0;
    pl_boot_keep_alive();
#ifdef PL_NRF52
    pl_nrf_admit_debugger();
#endif
    uint8_t cause = pl_take_reset_cause(&pl_handover.note);
    pl_boot_choice choice = pl_boot_choose(&pl_board_slots, cause);
    while (choice.slot == PL_NO_SLOT) {
        __asm__ volatile("wfi"); /* the lightest sleep, in which a debugger can still connect */
    }
    if (choice.on_trial) {
        pl_watchdog_enable();
    }
    pl_boot_keep_alive();
    pl_handover =
        (pl_handover_block){.note = NOTE_MARK,
                            .format = PL_HANDOVER_FORMAT,
                            .slot = choice.slot,
                            .on_trial = choice.on_trial,
                            .watchdog_runs = choice.on_trial || pl_watchdog_outlasted_reset(),
                            .reset_cause = cause};
    start(pl_board_slots.addresses[choice.slot] + PL_IMAGE_HEADER_BYTES);
}

__attribute__((used)) void pl_unexpected(void) {
    pl_reset_with_note(&pl_handover.note, PL_RESET_CRASH);
}
