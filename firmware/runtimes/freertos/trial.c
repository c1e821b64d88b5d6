/* Supervises a new image until it is confirmed, and then feeds the watchdog that cannot be stopped.
 *
 * On trial only this task reloads the watchdog, and only for a program that shows life. It has the
 * highest priority, so that it keeps the trial's limit whatever the other tasks do. */
#include "trial.h"

#include <FreeRTOS.h>
#include <task.h>

#include "handover.h"
#include "restart.h"
#include "updates.h"
#include "waits.h"

#if !configUSE_IDLE_HOOK
#error "An image for a slot needs configUSE_IDLE_HOOK, to tell whether a task spins"
#endif

#define ROUND_MS 250U
#define LONGEST_BUSY_MS 1000U
#define LONGEST_UNFED_MS (PL_WATCHDOG_FEED_MS + 1000U)
#define SAVING_MS 3000U

static StackType_t trial_stack[256 / sizeof(StackType_t)];

/* The rounds since the idle task ran, and since the application fed the watchdog. */
static volatile uint32_t busy_rounds, unfed_rounds = 1;
static volatile bool failed;

void pl_trial_idled(void) {
    busy_rounds = 0;
}

void pl_watchdog_feed(void) {
    unfed_rounds = 0;
    if (!pl_node_on_trial()) {
        pl_watchdog_reload();
    }
}

/* The watchdog alone would not do: an STM32's may take longer than the trial. */
bool pl_trial_is_in_doubt(void) {
    return pl_node_on_trial() &&
           (busy_rounds > LONGEST_BUSY_MS / ROUND_MS ||
            (pl_watchdog_is_on && unfed_rounds > LONGEST_UNFED_MS / ROUND_MS));
}

bool pl_trial_has_failed(void) {
    return failed && pl_node_on_trial();
}

static void supervise(uint32_t elapsed_ms) {
    static uint32_t unwatched_rounds; /* since the watchdog was reloaded */
    if (unfed_rounds == 0 || (busy_rounds == 0 && !pl_watchdog_is_on)) {
        pl_watchdog_reload();
        unwatched_rounds = 0;
    }
    unwatched_rounds++;
    busy_rounds++;
    unfed_rounds++;

    /* The watchdog's own oscillator may be far slower, and QEMU has no watchdog at all. */
    if (unwatched_rounds > WATCHDOG_MS / ROUND_MS) {
        pl_reset_with_note(&pl_handover.note, PL_RESET_WATCHDOG);
    }
    if (elapsed_ms >= PL_TRIAL_LIMIT_S * 1000U + SAVING_MS) {
        pl_reset_with_note(&pl_handover.note, PL_RESET_TRIAL);
    }
    if (elapsed_ms >= PL_TRIAL_LIMIT_S * 1000U) {
        failed = true;
        pl_runtime_wake_link();
    }
}

static void trial_task(void *unused) {
    (void)unused;
    for (TickType_t began = xTaskGetTickCount(); pl_node_on_trial();) {
        supervise(xTaskGetTickCount() - began);
        vTaskDelay(ROUND_MS);
    }
    do {
        pl_watchdog_reload();
        vTaskDelay(PL_WATCHDOG_FEED_MS);
    } while (!pl_watchdog_is_on);
    for (;;) {
        vTaskSuspend(NULL);
    }
}

void pl_trial_supervise(void) {
    static StaticTask_t task;
    if (pl_handover.watchdog_runs) {
        (void)xTaskCreateStatic(trial_task, "trial", sizeof trial_stack / sizeof *trial_stack, NULL,
                                configMAX_PRIORITIES - 1, trial_stack, &task);
    }
}
