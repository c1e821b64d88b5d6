/* From reset to main, and what the kernel's tick gives the board. */
#include <string.h>

#include <FreeRTOS.h>
#include <task.h>

#include <pagelink/extensions.h>

#include "handover.h"
#include "restart.h"

extern uint8_t pl_data_start[], pl_data_bytes[], pl_data_in_flash[], pl_bss_start[], pl_bss_bytes[];
extern void (*const pl_constructors[])(void);
extern uint8_t pl_constructor_count[];

int main(void);

#if PL_UPDATES
#define NOTE (&pl_handover.note)

uint8_t pl_board_reset_cause(void) {
    return pl_handover.reset_cause;
}
#elif PL_FIRMWARE_REPORT
#define NOTE (&note)

__attribute__((section(".noinit"))) static volatile uint32_t note;

/* Not at start-up, so that a program may still read the chip's flags before pl_node_start. */
uint8_t pl_board_reset_cause(void) {
    static bool taken;
    static uint8_t cause;
    if (!taken) {
        cause = pl_take_reset_cause(NOTE);
        taken = true;
    }
    return cause;
}
#else
uint8_t pl_board_reset_cause(void) {
    return PL_RESET_UNKNOWN;
}
#endif

__attribute__((used)) void pl_reset(void) {
    memcpy(pl_data_start, pl_data_in_flash, (size_t)pl_data_bytes);
    memset(pl_bss_start, 0, (size_t)pl_bss_bytes);
    /* To C the count is an address, which cannot be zero. */
    volatile size_t constructors = (size_t)pl_constructor_count;
    for (size_t i = 0; i < constructors; i++) {
        pl_constructors[i]();
    }
    (void)main();
}

/* A fault, or an interrupt with no handler. A node in a field is better off restarted than hung. */
__attribute__((used)) void pl_unexpected(void) {
#ifdef NOTE
    pl_reset_with_note(NOTE, PL_RESET_CRASH);
#else
    pl_reset_chip();
#endif
}

_Static_assert(configTICK_RATE_HZ == 1000, "the board's clock is the kernel's tick");

uint32_t pl_board_millis(void) {
    return xTaskGetTickCountFromISR();
}

void pl_board_wait_for_interrupt(void) {
    __asm__ volatile("wfi");
}
