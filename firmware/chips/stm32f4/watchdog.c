/* The independent watchdog. Its oscillator runs at 17 to 47 kHz, so it waits 5.4 s at least. */
#include "core.h"
#include "waits.h"

#define IWDG_KR 0x40003000U
#define IWDG_PR 0x40003004U
#define IWDG_RLR 0x40003008U
#define IWDG_SR 0x4000300CU
#define START 0xCCCCU
#define UNLOCK 0x5555U
#define RELOAD 0xAAAAU
#define DIVIDE_BY_64 4U
#define MS_PER_COUNT 2U
#define POLLS 100000U

void pl_watchdog_enable(void) {
    REGISTER(IWDG_KR) = START;
    REGISTER(IWDG_KR) = UNLOCK;
    REGISTER(IWDG_PR) = DIVIDE_BY_64;
    REGISTER(IWDG_RLR) = WATCHDOG_MS / MS_PER_COUNT;
    /* The two values take a few of its slow cycles to arrive. */
    for (uint32_t polls = POLLS; polls > 0 && REGISTER(IWDG_SR) != 0; polls--) {
    }
    pl_watchdog_reload();
}

void pl_watchdog_reload(void) {
    REGISTER(IWDG_KR) = RELOAD;
}

bool pl_watchdog_outlasted_reset(void) {
    return false; /* every reset stops it */
}
