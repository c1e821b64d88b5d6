#include "restart.h"

#define RCC_CSR 0x40023874U
#define CLEAR_FLAGS (1U << 24)
#define BY_BROWN_OUT (1U << 25)
#define BY_PIN (1U << 26)
#define BY_POWER_ON (1U << 27)
#define BY_SOFTWARE (1U << 28)
#define BY_WATCHDOGS (3U << 29)

/* Every reset pulls the pin low, and a power-on sets the flag of a brown-out too. */
uint8_t pl_chip_take_reset_cause(void) {
    uint32_t flags = REGISTER(RCC_CSR);
    REGISTER(RCC_CSR) = flags | CLEAR_FLAGS;
    return flags & BY_POWER_ON    ? PL_RESET_POWER_ON
           : flags & BY_BROWN_OUT ? PL_RESET_BROWN_OUT
           : flags & BY_WATCHDOGS ? PL_RESET_WATCHDOG
           : flags & BY_SOFTWARE  ? PL_RESET_SOFTWARE
           : flags & BY_PIN       ? PL_RESET_PIN
                                  : PL_RESET_UNKNOWN;
}
