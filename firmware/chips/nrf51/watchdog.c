#include "core.h"
#include "waits.h"

#define WDT_START 0x40010000U
#define WDT_RUNSTATUS 0x40010400U
#define WDT_CRV 0x40010504U
#define WDT_RREN 0x40010508U
#define WDT_CONFIG 0x4001050CU
#define WDT_RR_0 0x40010600U
#define RUN_IN_SLEEP 1U /* a task that is blocked for good lets the CPU sleep */
#define RELOAD 0x6E524635U
#define CLOCK_HZ 32768U

void pl_watchdog_enable(void) {
    REGISTER(WDT_CRV) = WATCHDOG_MS / 1000 * CLOCK_HZ;
    REGISTER(WDT_RREN) = 1;
    REGISTER(WDT_CONFIG) = RUN_IN_SLEEP;
    REGISTER(WDT_START) = 1;
    pl_watchdog_reload(); /* it may have run on through a reset by software */
}

void pl_watchdog_reload(void) {
    REGISTER(WDT_RR_0) = RELOAD;
}

bool pl_watchdog_outlasted_reset(void) {
    return REGISTER(WDT_RUNSTATUS) & 1U;
}
