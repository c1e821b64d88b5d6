/* The watchdog, which restarts a node whose application hangs.
 *
 * It watches the task that started it. That task must call pl_watchdog_feed, pl_node_wait or
 * pl_node_sleep at least every PL_WATCHDOG_FEED_MS. A wait or a sleep of any length is safe.
 * Neither the link nor the waits of other tasks keep the node alive. The restart comes about 8 s
 * after the last feed, by an oscillator that may be far off.
 *
 * After an update over the link the watchdog runs already, and the runtime feeds it until the
 * application calls pl_watchdog_start.
 *
 * The bootloader of an old Nano or a Pro Mini never gets past a watchdog's reset. So there the
 * watchdog's interrupt restarts the program, which cannot end a hang with interrupts off. */
#ifndef PAGELINK_WATCHDOG_H
#define PAGELINK_WATCHDOG_H

#ifdef __cplusplus
extern "C" {
#endif

#define PL_WATCHDOG_FEED_MS 2000U

/* Call it once. Nothing but a reset stops the watchdog. */
void pl_watchdog_start(void);

void pl_watchdog_feed(void);

#ifdef __cplusplus
}
#endif

#endif
