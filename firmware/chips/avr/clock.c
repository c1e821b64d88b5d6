/* The millisecond clock, on Timer 2. Its interrupt comes only once in 250 slow ticks, and the count
 * gives the time in between, so an idle CPU is seldom woken. */
#include <pagelink/board.h>

#include "drivers.h"
#include "peripherals.h"
#include "waits.h"

#define PRESCALER 1024UL
#define PERIOD_TICKS 250
#define PERIOD_MS (PRESCALER * PERIOD_TICKS * 1000 / PL_CLOCK_HZ)
/* Ticks to milliseconds as a multiplication and a shift, rounded down. */
#define MS_PER_1024_TICKS (PERIOD_MS * 1024 / PERIOD_TICKS)
#define TICKS_PER_MS ((PERIOD_TICKS + PERIOD_MS - 1) / PERIOD_MS)

_Static_assert((PERIOD_MS * PL_CLOCK_HZ) == PRESCALER * PERIOD_TICKS * 1000 && PERIOD_MS <= 64,
               "the clock must run at 4, 8 or 16 MHz");

static volatile uint32_t period_began_ms;
static volatile bool woken;

ISR(TIMER2_COMPA_vect) {
    period_began_ms += PERIOD_MS;
#if PL_FIRMWARE_REPORT
    if (pl_watchdog_is_on) {
        pl_avr_unfed_ms += PERIOD_MS;
    }
#endif
}

EMPTY_INTERRUPT(TIMER2_COMPB_vect)

void pl_avr_clock_init(void) {
    TCCR2A = _BV(WGM21);
    TCCR2B = _BV(CS22) | _BV(CS21) | _BV(CS20);
    OCR2A = PERIOD_TICKS - 1;
    TIMSK2 = _BV(OCIE2A);
}

uint32_t pl_board_millis(void) {
    uint8_t status = SREG;
    cli();
    uint32_t began_ms = period_began_ms;
    uint8_t ticks = TCNT2;
    if ((TIFR2 & _BV(OCF2A)) && ticks < PERIOD_TICKS / 2) {
        began_ms += PERIOD_MS; /* the count has wrapped, and its interrupt is still waiting */
    }
    SREG = status;
    return began_ms + (uint16_t)(ticks * (uint16_t)MS_PER_1024_TICKS) / 1024;
}

void pl_board_wake(void) {
    woken = true;
}

/* Asks for an interrupt `ms` from now, which is less than a period. */
static void set_alarm(uint8_t ms) {
    uint16_t tick = TCNT2 + ms * (uint8_t)TICKS_PER_MS;
    OCR2B = (uint8_t)(tick < PERIOD_TICKS ? tick : tick - PERIOD_TICKS);
    TIMSK2 = _BV(OCIE2A) | _BV(OCIE2B);
}

void pl_board_idle(uint32_t ms) {
    uint32_t began = pl_board_millis();
    for (;;) {
        uint32_t waited = pl_board_millis() - began;
        cli();
        if (woken || waited >= ms) {
            break;
        }
        if (ms - waited < PERIOD_MS) {
            set_alarm((uint8_t)(ms - waited));
        }
        pl_avr_sleep(SLEEP_MODE_IDLE);
        sei();
    }
    woken = false;
    TIMSK2 = _BV(OCIE2A);
    sei();
}

void pl_board_wait_for_interrupt(void) {
    cli();
    pl_avr_sleep(SLEEP_MODE_IDLE);
    sei();
}
