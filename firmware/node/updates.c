#include "updates.h"

#include <stddef.h>

#include "handover.h"

extern const pl_slots pl_board_slots;

static const pl_updater *volatile opened;

pl_updater *pl_node_open_updater(void) {
    static pl_updater updater;
    pl_updater_open(&updater, &pl_board_slots, pl_handover.slot, pl_handover.on_trial);
    opened = &updater;
    return &updater;
}

bool pl_node_on_trial(void) {
    return opened == NULL ? pl_handover.on_trial : opened->transfer.status == PL_UPDATE_ON_TRIAL;
}
