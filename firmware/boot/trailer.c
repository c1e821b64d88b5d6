#include "trailer.h"

#include <string.h>

#include "bytes.h"
#include "crc.h"
#include "image.h"

#define FORMAT 1U
#define RECORD_BYTES 16U
#define WORD_BYTES 4U
#define KIND_AT 1
#define VALUE_AT 2
#define LENGTH_AT (VALUE_AT + PL_TRANSFER_ID_BYTES)
#define LENGTH_BYTES 3
#define CRC_AT 12
/* A place that reads as blank may hold the start of a torn record, which spoils the next one. */
#define PLACES_TO_TRY 3U

static const uint8_t VALUE_BYTES[PL_RECORD_FIRM + 1] = {
    [PL_RECORD_FETCHED] = LENGTH_BYTES,
    [PL_RECORD_FAILED] = 1,
    [PL_RECORD_CONFIRMED] = 4,
    [PL_RECORD_FIRM] = 4,
};

static uint32_t offset_of(const pl_region *slot, uint32_t place) {
    return pl_slot_room(slot) + place * RECORD_BYTES;
}

static void read_record(const pl_region *slot, uint32_t place, uint8_t record[RECORD_BYTES]) {
    slot->read(slot->context, offset_of(slot, place), record, RECORD_BYTES);
}

static bool is_blank(const uint8_t record[RECORD_BYTES]) {
    uint8_t ones = 0xFF;
    for (unsigned i = 0; i < RECORD_BYTES; i++) {
        ones &= record[i];
    }
    return ones == 0xFF;
}

static bool is_sound(const uint8_t record[RECORD_BYTES]) {
    return record[0] == FORMAT && record[KIND_AT] >= PL_RECORD_OFFERED &&
           record[KIND_AT] <= PL_RECORD_FIRM &&
           pl_get(record + CRC_AT, 4) == pl_crc32(0, record, CRC_AT);
}

/* The last record decides. Its writer may have acted on not seeing a torn one before it. */
static void take(pl_trailer *trailer, const uint8_t record[RECORD_BYTES]) {
    uint8_t kind = record[KIND_AT];
    uint32_t value = pl_get(record + VALUE_AT, VALUE_BYTES[kind]);
    if (kind >= PL_RECORD_CONFIRMED) {
        trailer->status = PL_UPDATE_CONFIRMED;
        trailer->firm |= kind == PL_RECORD_FIRM;
        trailer->floor = value > trailer->floor ? value : trailer->floor;
    } else if (!trailer->firm) {
        trailer->floor = 0;
        if (kind == PL_RECORD_OFFERED) {
            memcpy(trailer->id, record + VALUE_AT, PL_TRANSFER_ID_BYTES);
            trailer->offered_bytes = pl_get(record + LENGTH_AT, LENGTH_BYTES);
            /* Only a later record proves that this one is whole. */
            trailer->status = PL_UPDATE_IDLE;
        } else if (kind == PL_RECORD_FETCHED) {
            trailer->fetched_bytes = value;
            trailer->status =
                value < trailer->offered_bytes ? PL_UPDATE_FETCHING : PL_UPDATE_COMPLETE;
        } else if (kind == PL_RECORD_INSTALL) {
            trailer->status = PL_UPDATE_INSTALLING;
        } else if (kind == PL_RECORD_TRIED) {
            trailer->trials++;
            trailer->status = PL_UPDATE_ON_TRIAL;
        } else {
            trailer->status =
                value < PL_REFUSED_NOT_AN_IMAGE ? PL_REFUSED_FLASH_FAILED : (uint8_t)value;
        }
    }
}

void pl_trailer_read(pl_trailer *trailer, const pl_region *slot) {
    memset(trailer, 0, sizeof *trailer);
    trailer->slot = slot;
    for (uint16_t place = 0; place < PL_TRAILER_RECORDS; place++) {
        uint8_t record[RECORD_BYTES];
        read_record(slot, place, record);
        if (!is_blank(record)) {
            trailer->used = place + 1;
        }
        if (is_sound(record)) {
            take(trailer, record);
        }
    }
}

static bool write_record(const pl_region *slot, uint32_t place, uint8_t record[RECORD_BYTES]) {
    uint8_t held[RECORD_BYTES];
    pl_put(record + CRC_AT, 4, pl_crc32(0, record, CRC_AT));
    slot->write(slot->context, offset_of(slot, place), record, RECORD_BYTES);
    read_record(slot, place, held);
    return memcmp(held, record, RECORD_BYTES) == 0;
}

/* A torn erase may spare any of the records, so none may be sound when it starts. Going from first
 * to last, no cut brings back a state that a later record had ended. The format is zeroed after the
 * CRC, so a record that has lost it needs no more writes. */
static void cancel_records(const pl_region *slot) {
    static const uint8_t zeros[WORD_BYTES];
    for (uint32_t place = 0; place < PL_TRAILER_RECORDS; place++) {
        uint8_t record[RECORD_BYTES];
        read_record(slot, place, record);
        if (record[0] == FORMAT) {
            if (pl_get(record + CRC_AT, 4) != 0) {
                slot->write(slot->context, offset_of(slot, place) + CRC_AT, zeros, WORD_BYTES);
            }
            slot->write(slot->context, offset_of(slot, place), zeros, WORD_BYTES);
        }
    }
}

bool pl_trailer_begin(const pl_region *slot, const uint8_t id[PL_TRANSFER_ID_BYTES],
                      uint32_t bytes) {
    cancel_records(slot);
    for (uint32_t end = slot->bytes; end > pl_slot_room(slot); end -= slot->erase_bytes) {
        slot->erase(slot->context, end - slot->erase_bytes);
    }
    pl_trailer erased;
    pl_trailer_read(&erased, slot);
    uint8_t record[RECORD_BYTES] = {FORMAT, PL_RECORD_OFFERED};
    memcpy(record + VALUE_AT, id, PL_TRANSFER_ID_BYTES);
    pl_put(record + LENGTH_AT, LENGTH_BYTES, bytes);
    return erased.used == 0 && write_record(slot, 0, record);
}

bool pl_trailer_add(pl_trailer *trailer, uint8_t kind, uint32_t value) {
    uint8_t record[RECORD_BYTES] = {FORMAT, kind};
    pl_put(record + VALUE_AT, VALUE_BYTES[kind], value);
    for (unsigned tries = 0; tries < PLACES_TO_TRY && trailer->used < PL_TRAILER_RECORDS; tries++) {
        if (write_record(trailer->slot, trailer->used++, record)) {
            return true;
        }
    }
    return false;
}

bool pl_trailer_confirm(pl_trailer *trailer, uint32_t counter) {
    return pl_trailer_add(trailer, PL_RECORD_CONFIRMED, counter) &&
           pl_trailer_add(trailer, PL_RECORD_FIRM, counter);
}
