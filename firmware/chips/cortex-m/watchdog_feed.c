/* In an image for a slot, the runtime's trial.c takes this file's place. */
#include "waits.h"

void pl_watchdog_feed(void) {
    pl_watchdog_reload();
}
