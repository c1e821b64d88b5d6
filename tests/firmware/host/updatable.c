/* What a bootloader and the node's glue do for a link that can be updated, over modelled flash. */
#include <stdlib.h>

#include <pagelink/boot.h>
#include <pagelink/updater.h>

#include "log_chip.h"

/* Python (tests/support/updatable_node.py) owns it, and fills in the members up to `signer`. */
typedef struct host_slots {
    log_chip *chips[2];
    uint32_t addresses[2];
    const char *board;
    const pl_signer_block *signer;
} host_slots;

typedef struct host_program {
    uint8_t report[PL_MAX_REPORT_BYTES]; /* first, so that the program's address is the report's */
    pl_region regions[2];
    pl_slots slots;
    pl_updater updater;
} host_program;

void pl_boot_keep_alive(void) {
}

host_program *host_program_new(void) {
    return calloc(1, sizeof(host_program));
}

void host_program_free(host_program *self) {
    free(self);
}

/* Chooses an image, and opens its updater. NULL if none is sound. */
pl_updater *host_program_start(host_program *self, const host_slots *flash, uint8_t reset_cause) {
    self->slots = (pl_slots){.board = flash->board, .signer = flash->signer};
    for (int slot = 0; slot < 2; slot++) {
        self->regions[slot] = log_chip_region(flash->chips[slot]);
        self->slots.regions[slot] = &self->regions[slot];
        self->slots.addresses[slot] = flash->addresses[slot];
    }
    pl_boot_choice choice = pl_boot_choose(&self->slots, reset_cause);
    if (choice.slot == PL_NO_SLOT) {
        return NULL;
    }
    pl_updater_open(&self->updater, &self->slots, choice.slot, choice.on_trial);
    pl_updater_write_report(&self->updater, self->report);
    return &self->updater;
}

const pl_transfer *host_program_transfer(const host_program *self) {
    return &self->updater.transfer;
}
