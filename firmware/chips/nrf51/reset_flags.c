#include "restart.h"

#define POWER_RESETREAS 0x40000400U
#define BY_PIN 1U
#define BY_WATCHDOG 2U
#define BY_SOFTWARE 4U
#define BY_LOCKUP 8U

/* A brown-out sets no flag, and so cannot be told from a power-on. The pin may set the other
 * flags too (the nRF52840's erratum 136), which must not end a trial. */
uint8_t pl_chip_take_reset_cause(void) {
    uint32_t flags = REGISTER(POWER_RESETREAS);
    REGISTER(POWER_RESETREAS) = flags;
    return flags == 0            ? PL_RESET_POWER_ON
           : flags & BY_PIN      ? PL_RESET_PIN
           : flags & BY_WATCHDOG ? PL_RESET_WATCHDOG
           : flags & BY_LOCKUP   ? PL_RESET_CRASH
           : flags & BY_SOFTWARE ? PL_RESET_SOFTWARE
                                 : PL_RESET_UNKNOWN;
}
