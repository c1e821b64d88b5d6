#include <pagelink/updater.h>

#include <string.h>

#include "bytes.h"
#include "image.h"
#include "trailer.h"

#define WORD_BYTES 4U
#define BLOCK_BYTES_IN_A_LARGE_PAGE 2048U
#define MAX_BOARD_NAME_BYTES 23U
/* Past this a fetch records no progress, which leaves room for 16 trials and a confirmation. */
#define RECORDS_FOR_FETCHING (PL_TRAILER_RECORDS - 56U)

static const pl_region *own_slot(const pl_updater *updater) {
    return updater->slots->regions[updater->running];
}

static const pl_region *other_slot(const pl_updater *updater) {
    return updater->slots->regions[!updater->running];
}

static void read_own_image(const pl_updater *updater, pl_image *image) {
    (void)pl_image_read(image, updater->slots, updater->running, pl_slot_room(own_slot(updater)));
}

static void describe(pl_updater *updater, const uint8_t id[PL_TRANSFER_ID_BYTES], uint32_t bytes,
                     uint8_t status, uint32_t offset) {
    memcpy(updater->transfer.id, id, PL_TRANSFER_ID_BYTES);
    updater->transfer.status = status;
    updater->transfer.offset = offset;
    updater->offered_bytes = bytes;
}

static uint32_t block_bytes(const pl_region *slot) {
    return slot->erase_bytes > PL_TRAILER_BYTES ? BLOCK_BYTES_IN_A_LARGE_PAGE : slot->erase_bytes;
}

/* The status of the other slot's transfer, or idle if it has none that is worth telling. */
static uint8_t status_of_other(const pl_trailer *trailer) {
    if (trailer->offered_bytes == 0 || trailer->offered_bytes > pl_slot_room(trailer->slot)) {
        return PL_UPDATE_IDLE;
    }
    switch (trailer->status) {
    case PL_UPDATE_CONFIRMED:
        return PL_UPDATE_IDLE;
    case PL_UPDATE_FETCHING:
        return trailer->used < RECORDS_FOR_FETCHING &&
                       trailer->fetched_bytes % block_bytes(trailer->slot) == 0
                   ? PL_UPDATE_FETCHING
                   : PL_UPDATE_IDLE;
    case PL_UPDATE_INSTALLING:
    case PL_UPDATE_ON_TRIAL:
        /* The bootloader has just passed it over, so restarting unasked could go on for ever. */
        return PL_UPDATE_COMPLETE;
    default:
        return trailer->status;
    }
}

static void describe_own(pl_updater *updater, bool on_trial) {
    pl_trailer own;
    pl_trailer_read(&own, own_slot(updater));
    uint8_t settled = own.offered_bytes != 0 ? PL_UPDATE_CONFIRMED : PL_UPDATE_IDLE;
    describe(updater, own.id, own.offered_bytes, on_trial ? PL_UPDATE_ON_TRIAL : settled,
             own.offered_bytes);
}

void pl_updater_open(pl_updater *updater, const pl_slots *slots, uint8_t running, bool on_trial) {
    updater->slots = slots;
    updater->running = running;
    pl_trailer other;
    pl_trailer_read(&other, other_slot(updater));
    uint8_t status = on_trial ? PL_UPDATE_IDLE : status_of_other(&other);
    updater->resumed = status == PL_UPDATE_FETCHING;
    if (status == PL_UPDATE_IDLE) {
        describe_own(updater, on_trial);
    } else {
        describe(updater, other.id, other.offered_bytes, status, other.fetched_bytes);
    }
}

void pl_updater_write_report(const pl_updater *updater, uint8_t report[PL_MAX_REPORT_BYTES]) {
    pl_image own;
    read_own_image(updater, &own);
    pl_put(report + 1, 4, own.version);
    uint8_t *next = report + 6;
    const char *board = updater->slots->board;
    for (report[5] = 0; report[5] < MAX_BOARD_NAME_BYTES && *board != '\0'; report[5]++) {
        *next++ = (uint8_t)*board++;
    }
    *next++ = updater->running;
    pl_put(next, 3, pl_slot_room(other_slot(updater)));
    next += 3;
    memcpy(next, updater->slots->signer->id, PL_SIGNER_ID_BYTES);
    next += PL_SIGNER_ID_BYTES;
    memcpy(next, own.storage, PL_STORAGE_BYTES);
    next += PL_STORAGE_BYTES;
    memcpy(next, own.build_id, PL_BUILD_ID_BYTES);
    report[0] = (uint8_t)(next + PL_BUILD_ID_BYTES - report);
}

static bool add_record(const pl_updater *updater, uint8_t kind, uint32_t value) {
    pl_trailer other;
    pl_trailer_read(&other, other_slot(updater));
    bool is_progress = kind == PL_RECORD_FETCHED && value < updater->offered_bytes;
    return (is_progress && other.used >= RECORDS_FOR_FETCHING) ||
           pl_trailer_add(&other, kind, value);
}

static void refuse(pl_updater *updater, uint8_t status) {
    updater->transfer.status = status;
    (void)add_record(updater, PL_RECORD_FAILED, status);
}

static void advance(pl_updater *updater, uint8_t status, uint8_t kind) {
    if (add_record(updater, kind, updater->transfer.offset)) {
        updater->transfer.status = status;
    } else {
        refuse(updater, PL_REFUSED_FLASH_FAILED);
    }
}

/* An offer that is refused for its length costs no erase, and spares what the slot holds. */
static uint8_t begin(const pl_region *slot, const uint8_t id[PL_TRANSFER_ID_BYTES],
                     uint32_t bytes) {
    if (bytes == 0) {
        return PL_REFUSED_NOT_AN_IMAGE;
    }
    if (bytes > pl_slot_room(slot)) {
        return PL_REFUSED_TOO_LARGE;
    }
    return pl_trailer_begin(slot, id, bytes) ? PL_UPDATE_FETCHING : PL_REFUSED_FLASH_FAILED;
}

bool pl_updater_take_offer(pl_updater *updater, const uint8_t id[PL_TRANSFER_ID_BYTES],
                           uint32_t bytes) {
    uint8_t status = updater->transfer.status;
    if (status == PL_UPDATE_INSTALLING || status == PL_UPDATE_ON_TRIAL) {
        return false;
    }
    if (memcmp(id, updater->transfer.id, PL_TRANSFER_ID_BYTES) != 0) {
        describe(updater, id, bytes, begin(other_slot(updater), id, bytes), 0);
        updater->resumed = false;
        return true;
    }
    if (status == PL_UPDATE_COMPLETE) {
        advance(updater, PL_UPDATE_INSTALLING, PL_RECORD_INSTALL);
    }
    return status == PL_UPDATE_COMPLETE;
}

static uint8_t check_fetched_image(const pl_updater *updater) {
    pl_image fetched;
    uint8_t refusal =
        pl_image_read(&fetched, updater->slots, !updater->running, updater->offered_bytes);
    if (refusal != PL_IMAGE_PASSES) {
        return refusal;
    }
    pl_image own;
    pl_trailer trailer;
    read_own_image(updater, &own);
    pl_trailer_read(&trailer, own_slot(updater));
    if (fetched.version <= own.version || !pl_image_reaches(&fetched, trailer.floor)) {
        return PL_REFUSED_OLDER;
    }
    return memcmp(fetched.storage, own.storage, PL_STORAGE_BYTES) == 0 ? PL_IMAGE_PASSES
                                                                       : PL_REFUSED_OTHER_STORAGE;
}

static bool write_word(const pl_region *slot, uint32_t offset, const uint8_t *data,
                       uint32_t bytes) {
    bool is_erased_with_trailer = offset + slot->erase_bytes > pl_slot_room(slot);
    if (offset % slot->erase_bytes == 0 && !is_erased_with_trailer) {
        slot->erase(slot->context, offset);
    }
    uint8_t word[WORD_BYTES] = {0xFF, 0xFF, 0xFF, 0xFF};
    uint8_t held[WORD_BYTES];
    memcpy(word, data, bytes);
    slot->write(slot->context, offset, word, WORD_BYTES);
    slot->read(slot->context, offset, held, WORD_BYTES);
    return memcmp(held, word, WORD_BYTES) == 0;
}

static void take_word(pl_updater *updater, const uint8_t *data, uint32_t bytes) {
    const pl_region *slot = other_slot(updater);
    pl_transfer *transfer = &updater->transfer;
    if (!write_word(slot, transfer->offset, data, bytes)) {
        refuse(updater, PL_REFUSED_FLASH_FAILED);
        return;
    }
    transfer->offset += bytes;
    if (transfer->offset == updater->offered_bytes) {
        uint8_t refusal = check_fetched_image(updater);
        if (refusal == PL_IMAGE_PASSES) {
            advance(updater, PL_UPDATE_COMPLETE, PL_RECORD_FETCHED);
        } else {
            refuse(updater, refusal);
        }
    } else if (transfer->offset % block_bytes(slot) == 0) {
        advance(updater, PL_UPDATE_FETCHING, PL_RECORD_FETCHED);
    }
}

bool pl_updater_take_chunk(pl_updater *updater, const uint8_t *data, uint16_t bytes) {
    const pl_transfer *transfer = &updater->transfer;
    uint32_t missing = updater->offered_bytes - transfer->offset;
    if (transfer->status != PL_UPDATE_FETCHING || bytes == 0 || bytes > missing ||
        (bytes % WORD_BYTES != 0 && bytes != missing)) {
        return false;
    }
    if (updater->resumed) {
        /* A torn FETCHED could yet read as sound, and vouch for the page that is erased next. */
        updater->resumed = false;
        advance(updater, PL_UPDATE_FETCHING, PL_RECORD_FETCHED);
    }
    for (uint32_t at = 0; at < bytes && transfer->status == PL_UPDATE_FETCHING; at += WORD_BYTES) {
        take_word(updater, data + at, bytes - at < WORD_BYTES ? bytes - at : WORD_BYTES);
    }
    return true;
}

void pl_updater_confirm(pl_updater *updater) {
    if (updater->transfer.status != PL_UPDATE_ON_TRIAL) {
        return;
    }
    pl_image image;
    pl_trailer trailer;
    read_own_image(updater, &image);
    pl_trailer_read(&trailer, own_slot(updater));
    if (pl_trailer_confirm(&trailer, image.counter)) {
        describe_own(updater, false);
    }
}
