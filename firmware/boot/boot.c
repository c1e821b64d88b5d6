#include <pagelink/boot.h>

#include <pagelink/reset_cause.h>

#include "image.h"
#include "trailer.h"

#define MOST_TRIALS 16U
/* A trial needs room for its confirmation, even if several cuts tear that. */
#define RECORDS_KEPT_FOR_CONFIRMING 24U

typedef struct candidate {
    pl_trailer trailer;
    pl_image image;
    uint8_t refusal;
    bool verified;
} candidate;

/* Verifying takes most of a boot's time, so it is left until an image is about to be started. */
static bool is_sound(candidate *self, const pl_slots *slots, uint8_t slot) {
    if (self->refusal == PL_IMAGE_PASSES && !self->verified) {
        self->refusal = pl_image_verify(&self->image, slots, slot);
        self->verified = true;
    }
    return self->refusal == PL_IMAGE_PASSES;
}

/* 0 if it may have another trial. */
static uint8_t reason_to_revert(const pl_trailer *trailer, uint8_t reset_cause) {
    if (trailer->status == PL_UPDATE_ON_TRIAL) {
        switch (reset_cause) {
        case PL_RESET_CRASH:
            return PL_REVERTED_CRASHED;
        case PL_RESET_WATCHDOG:
            return PL_REVERTED_HUNG;
        case PL_RESET_TRIAL:
            return PL_REVERTED_UNHEARD;
        case PL_RESET_SOFTWARE:
            return PL_REVERTED_RESTARTED;
        default:
            break;
        }
    }
    bool worn_out = trailer->trials >= MOST_TRIALS ||
                    trailer->used >= PL_TRAILER_RECORDS - RECORDS_KEPT_FOR_CONFIRMING;
    return worn_out ? PL_REVERTED_POWER_FAILED : 0;
}

static bool begins_trial(candidate *self, const pl_slots *slots, uint8_t slot,
                         uint8_t reset_cause) {
    pl_trailer *trailer = &self->trailer;
    if (trailer->status != PL_UPDATE_INSTALLING && trailer->status != PL_UPDATE_ON_TRIAL) {
        return false;
    }
    uint8_t failure = reason_to_revert(trailer, reset_cause);
    if (failure == 0) {
        if (!is_sound(self, slots, slot)) {
            failure = self->refusal;
        } else if (pl_trailer_add(trailer, PL_RECORD_TRIED, 0)) {
            return true;
        } else {
            failure = PL_REFUSED_FLASH_FAILED;
        }
    }
    (void)pl_trailer_add(trailer, PL_RECORD_FAILED, failure);
    return false;
}

static uint8_t newest_sound(candidate both[2], const pl_slots *slots, bool only_confirmed) {
    uint8_t slot = both[1].image.version > both[0].image.version;
    for (unsigned turn = 0; turn < 2; turn++, slot ^= 1U) {
        bool may_run = !only_confirmed || both[slot].trailer.status == PL_UPDATE_CONFIRMED;
        if (may_run && is_sound(&both[slot], slots, slot)) {
            return slot;
        }
    }
    return PL_NO_SLOT;
}

pl_boot_choice pl_boot_choose(const pl_slots *slots, uint8_t reset_cause) {
    /* Each trailer is read once, since a torn record may read differently the next time. */
    candidate both[2];
    for (uint8_t slot = 0; slot < 2; slot++) {
        pl_trailer_read(&both[slot].trailer, slots->regions[slot]);
    }
    uint32_t floor = both[both[1].trailer.floor > both[0].trailer.floor].trailer.floor;
    for (uint8_t slot = 0; slot < 2; slot++) {
        candidate *self = &both[slot];
        self->verified = false;
        self->refusal =
            pl_image_read(&self->image, slots, slot, pl_slot_room(slots->regions[slot]));
        if (self->refusal == PL_IMAGE_PASSES && !pl_image_reaches(&self->image, floor)) {
            self->refusal = PL_REFUSED_OLDER;
        }
        if (begins_trial(self, slots, slot, reset_cause)) {
            return (pl_boot_choice){slot, true};
        }
    }

    uint8_t slot = newest_sound(both, slots, true);
    if (slot == PL_NO_SLOT) {
        return (pl_boot_choice){newest_sound(both, slots, false), true};
    }
    if (!both[slot].trailer.firm) {
        (void)pl_trailer_confirm(&both[slot].trailer, both[slot].image.counter);
    }
    return (pl_boot_choice){slot, false};
}
