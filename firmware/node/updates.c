#include "updates.h"

#include <stddef.h>

#include "handover.h"

#define LOSSES_MARK 0x504C4C31U

extern const pl_slots pl_board_slots;

/* The linker script puts it after the handover, in every image (protocol/IMAGES.md). */
extern volatile struct {
    uint32_t count;
    uint32_t check;
} pl_losses_left;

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

void pl_node_leave_losses(uint32_t readings) {
    pl_losses_left.count = readings;
    pl_losses_left.check = readings ^ LOSSES_MARK;
}

uint32_t pl_node_losses_left(void) {
    uint32_t readings = pl_losses_left.count;
    return pl_losses_left.check == (readings ^ LOSSES_MARK) ? readings : 0;
}
