/* Reports which start this is, how many readings it has made since, and a kept target. A test
 * gives it a fault by changing one byte of its image, and so needs no build for each. */
#include <pagelink/kept.h>
#include <pagelink/kept_channels.h>
#include <pagelink/node.h>

enum {
    START,
    COUNT,
    TARGET
};
PL_NODE_CHANNELS(PL_NUMBER("start", "", 0), PL_NUMBER("count", "", 0),
                 PL_KEPT_SETTING("target", "", 0, 0, 100));

static volatile char fault[] = "fault=-";
static volatile int32_t target;

static bool has_fault(char letter) {
    return fault[sizeof fault - 2] == letter;
}

static uint8_t on_set(const pl_value *value) {
    target = value->number;
    return PL_RESULT_DONE;
}

static void send_nowhere(void *context, uint16_t bytes) {
    (void)context;
    (void)bytes;
}

static uint16_t hear_nothing(void *context, uint8_t **frame) {
    (void)context;
    (void)frame;
    return 0;
}

static uint8_t no_activity(void *context) {
    (void)context;
    return 0;
}

static uint8_t outgoing[64];
static const pl_transport nowhere = {.outgoing = outgoing,
                                     .send = send_nowhere,
                                     .receive = hear_nothing,
                                     .activity = no_activity,
                                     .mtu = sizeof outgoing,
                                     .latency_ms = 200,
                                     .bit_rate = 115200};

static void fail_once_running(void) {
    if (has_fault('c')) {
        __builtin_trap();
    }
    if (has_fault('r')) {
        *(volatile uint32_t *)0xE000ED0CU = 0x05FA0004U;
    }
    if (has_fault('i')) {
        __asm__ volatile("cpsid i");
    }
    while (has_fault('a') || has_fault('i')) {
    }
}

void pl_main(void) {
    while (has_fault('b')) {
    }
    if (has_fault('u')) {
        return;
    }
    pl_node_setup setup = pl_node_channels(on_set);
    setup.transport = has_fault('d') ? &nowhere : NULL;
    pl_node_start(setup);
    int32_t start = 0;
    pl_recall("start", &start, sizeof start);
    start++;
    pl_keep("start", &start, sizeof start);
    for (int32_t count = 0;; count++) {
        pl_value reading[] = {pl_number(START, start), pl_number(COUNT, count),
                              pl_number(TARGET, target)};
        pl_node_report(reading, 3);
        pl_node_wait(1000);
        if (count == 2) {
            fail_once_running();
        }
    }
}
