/* What joins an image that is built for a slot (PL_UPDATES) to the link and the runtime. */
#ifndef PAGELINK_NODE_UPDATES_H
#define PAGELINK_NODE_UPDATES_H

#include <pagelink/updater.h>

/* Opens the board's one updater, as the bootloader has left things. Call it once. */
pl_updater *pl_node_open_updater(void);

/* True from start-up until the image is confirmed. Any task may ask, without the lock. */
bool pl_node_on_trial(void);

/* Leaves a count of lost readings in RAM, for whichever image runs after the next reset. */
void pl_node_leave_losses(uint32_t readings);

/* The count that was left last, or 0 if the RAM has not kept it. */
uint32_t pl_node_losses_left(void);

/* The endpoint defines the rest, and a runtime with tasks must hold its lock for them. */

/* True when an image is to be installed, and a restart would lose no accepted reading. */
bool pl_endpoint_awaits_restart(void);

/* Writes the readings that wait in RAM to the backlog, if there is one. */
void pl_endpoint_save_readings(void);

/* As pl_link_losses_at_restart. */
uint32_t pl_endpoint_losses_at_restart(void);

#endif
