#include <pagelink/adc.h>

#include "debug_access.h"
#include "nrf51.h"

#define A0_INPUT 1U

void pl_nrf_uart_crystal(bool needed) {
    (void)pl_nrf_need_crystal(FOR_UART, needed);
}

void pl_board_init(void) {
    pl_nrf_admit_debugger();
    pl_nrf_output(PL_LED_PIN, true);
    pl_nrf_output(PL_RADIO_POWER_PIN, true);
    pl_nrf_uart_init();
}

uint16_t pl_board_analog_mv(void) {
    return pl_adc_read_mv(A0_INPUT);
}

/* The board's LEDs lie between their pins and the supply. */
void pl_board_led(bool on) {
    pl_nrf_pin(PL_LED_PIN, !on);
}

void pl_board_radio_power(bool on) {
    pl_nrf_pin(PL_RADIO_POWER_PIN, on);
    if (on) { /* the link listens from now on */
        pl_nrf_uart_wake();
    }
}
