/* A node that behaves, or misbehaves, as a test tells it by writing two letters to its RAM. */
#include <FreeRTOS.h>
#include <task.h>

#include <pagelink/node.h>
#include <pagelink/watchdog.h>

PL_NODE_CHANNELS(PL_NUMBER("cause", "", 0), PL_NUMBER("code", "", 0));

/* The first letter is L to start the link, S to start it as a sleeper, or - for no link. */
__attribute__((used)) volatile char order[2];

static void report(void) {
    pl_value values[] = {pl_number(0, pl_board_reset_cause()), pl_number(1, (int32_t)report)};
    (void)pl_node_report(values, 2);
}

/* It never lets another task of its priority or below run, but costs a simulator little. */
static void spin(bool feeds) {
    for (;;) {
        pl_board_wait_for_interrupt();
        if (feeds) {
            pl_watchdog_feed();
        }
    }
}

static void send_numbered(uint16_t count) {
    for (uint16_t number = 0; number < count; pl_node_wait(1)) {
        uint8_t payload[36] = {'<', '<', (uint8_t)(number >> 8), (uint8_t)number, '>', '>'};
        number += pl_node_send(PL_CONTENT_RAW, payload, sizeof payload, true) == PL_OK;
    }
}

static void obey(char letter) {
    switch (letter) {
    case 'c':
        __builtin_trap();
    case 'r':
        *(volatile uint32_t *)0xE000ED0CU = 0x05FA0004U;
        break;
    case 'p':
    case 'f':
        spin(letter == 'f');
        break;
    case 'i':
        __asm__ volatile("cpsid i");
        spin(true);
        break;
    case 'w': /* it stays away from its watchdog for good */
        pl_watchdog_start();
        vTaskSuspend(NULL);
        break;
    case 'W':
        pl_watchdog_start();
        break;
    case 'n':
        send_numbered(1800);
        break;
#if PL_UPDATES
    case 'l': /* too late for the backlog to take it unasked */
        pl_node_wait((PL_TRIAL_LIMIT_S - 1) * 1000 - pl_board_millis());
        send_numbered(1);
        break;
#endif
    default:
        break;
    }
}

void pl_main(void) {
    pl_node_wait(1); /* in Renode a Nucleo's first tick takes a second */
    order[0] = order[1] = '?';
    while (order[1] == '?') {
        pl_node_wait(10);
    }
    if (order[0] != '-') {
        pl_node_setup setup = pl_node_channels(NULL);
        setup.sleeps = order[0] == 'S';
        (void)pl_node_start(setup);
        report();
        pl_node_wait(1500);
    }
    obey(order[1]);
    for (;;) {
        pl_node_sleep(3600000);
    }
}
