#include <pagelink/adc.h>
#include <pagelink/board.h>

#include "drivers.h"
#include "peripherals.h"

void pl_board_init(void) {
#if PL_FIRMWARE_REPORT
    pl_avr_note_reset();
#endif
    /* After a watchdog reset the watchdog stays on until its flag is cleared. */
    MCUSR &= (uint8_t)~_BV(WDRF);
    pl_avr_watchdog_set(0);
    ACSR = _BV(ACD);
    PIN_OUTPUT(LED);
    PIN_OUTPUT(RADIO_POWER);
    pl_board_radio_power(true);
    pl_avr_clock_init();
    pl_avr_uart_init();
    sei();
}

uint16_t pl_board_analog_mv(void) {
    return pl_adc_read_mv(0);
}

void pl_board_led(bool on) {
    if (on) {
        PIN_HIGH(LED);
    } else {
        PIN_LOW(LED);
    }
}

void pl_board_radio_power(bool on) {
    if (on) {
        PIN_HIGH(RADIO_POWER);
    } else {
        PIN_LOW(RADIO_POWER);
    }
}
