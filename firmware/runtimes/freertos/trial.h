/* How the supervision of a trial joins the runtime, in an image for a slot (PL_UPDATES). */
#ifndef PAGELINK_TRIAL_H
#define PAGELINK_TRIAL_H

#include <stdbool.h>

/* main calls this before it starts the kernel. */
void pl_trial_supervise(void);

/* The idle task calls this. */
void pl_trial_idled(void);

/* While this is true the link must not be polled, lest it confirm a program that hangs. */
bool pl_trial_is_in_doubt(void);

/* True from the trial's limit on. The link's task then has a few seconds to save its readings and
 * restart the node, before the supervisor does that without it. */
bool pl_trial_has_failed(void);

/* link_task.c defines this. It does nothing if the link has not been started. */
void pl_runtime_wake_link(void);

#endif
