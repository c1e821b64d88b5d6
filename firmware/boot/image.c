#include "image.h"

#include <string.h>

#define MAGIC 0x96F3B83DU
#define RUNS_AT_ITS_ADDRESS 0x100U
#define SHORTEST_PROGRAM_BYTES 8U
#define PAIR_BYTES 4U
#define PROTECTED_LIST 0x6908U
#define OPEN_LIST 0x6907U

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "An image's integers are read in place"
#endif

typedef struct header {
    uint32_t magic;
    uint32_t address;
    uint16_t header_bytes;
    uint16_t protected_bytes;
    uint32_t program_bytes;
    uint32_t flags;
    uint8_t major;
    uint8_t minor;
    uint16_t patch;
    uint32_t build;
    uint32_t padding;
} header;

/* What starts a list, and each field of it. */
typedef struct pair {
    uint16_t type;
    uint16_t bytes;
} pair;

typedef struct field {
    uint32_t at;
    uint16_t bytes;
} field;

enum {
    COUNTER,
    BOARD,
    STORAGE,
    BUILD_ID,
    DIGEST,
    SIGNATURE,
    FIELDS
};

static const uint8_t TYPES[FIELDS] = {0x50, 0xA0, 0xA1, 0xA2, 0x12, 0x24};

static pair pair_at(const pl_region *slot, uint32_t at) {
    pair found;
    slot->read(slot->context, at, (uint8_t *)&found, sizeof found);
    return found;
}

/* False unless the list fills exactly these bytes. */
static bool find_fields(const pl_region *slot, uint32_t at, uint16_t bytes, uint16_t list,
                        field fields[FIELDS]) {
    if (bytes < PAIR_BYTES) {
        return false;
    }
    pair start = pair_at(slot, at);
    uint32_t end = at + bytes;
    for (at += PAIR_BYTES; at + PAIR_BYTES <= end;) {
        pair next = pair_at(slot, at);
        at += PAIR_BYTES;
        for (unsigned i = 0; i < FIELDS; i++) {
            bool belongs = (i < DIGEST) == (list == PROTECTED_LIST);
            if (belongs && next.type == TYPES[i] && fields[i].at == 0) {
                fields[i] = (field){at, next.bytes};
            }
        }
        at += next.bytes;
    }
    return at == end && start.type == list && start.bytes == bytes;
}

static bool holds_text(const pl_region *slot, field where, const char *text) {
    for (uint32_t i = 0; i < where.bytes; i++) {
        uint8_t letter = 0;
        slot->read(slot->context, where.at + i, &letter, 1);
        if (text[i] == '\0' || letter != (uint8_t)text[i]) {
            return false;
        }
    }
    return text[where.bytes] == '\0';
}

static uint8_t read_header(const pl_region *slot, uint32_t bytes, header *head) {
    slot->read(slot->context, 0, (uint8_t *)head, sizeof *head);
    if (bytes < sizeof head->magic || head->magic != MAGIC) {
        return PL_REFUSED_NOT_AN_IMAGE;
    }
    if (bytes < sizeof *head) {
        return PL_REFUSED_TRUNCATED;
    }
    if (head->header_bytes != PL_IMAGE_HEADER_BYTES || head->flags != RUNS_AT_ITS_ADDRESS) {
        return PL_REFUSED_NOT_AN_IMAGE;
    }
    /* No other length has more than 16 bits, so after this no sum can wrap. */
    return head->program_bytes > bytes ? PL_REFUSED_TRUNCATED : PL_IMAGE_PASSES;
}

uint8_t pl_image_read(pl_image *image, const pl_slots *slots, uint8_t slot, uint32_t bytes) {
    const pl_region *region = slots->regions[slot];
    memset(image, 0, sizeof *image);
    header head;
    uint8_t refusal = read_header(region, bytes, &head);
    if (refusal != PL_IMAGE_PASSES) {
        return refusal;
    }
    uint32_t program_end = PL_IMAGE_HEADER_BYTES + head.program_bytes;
    uint32_t covered_bytes = program_end + head.protected_bytes;
    if (covered_bytes + PAIR_BYTES > bytes) {
        return PL_REFUSED_TRUNCATED;
    }
    uint16_t open_bytes = pair_at(region, covered_bytes).bytes;
    if (covered_bytes + open_bytes > bytes) {
        return PL_REFUSED_TRUNCATED;
    }
    field fields[FIELDS] = {0};
    if (head.program_bytes < SHORTEST_PROGRAM_BYTES ||
        (head.protected_bytes != 0 &&
         !find_fields(region, program_end, head.protected_bytes, PROTECTED_LIST, fields)) ||
        !find_fields(region, covered_bytes, open_bytes, OPEN_LIST, fields)) {
        return PL_REFUSED_NOT_AN_IMAGE;
    }

    image->version = (uint32_t)head.major << 24 | (uint32_t)head.minor << 16 | head.patch;
    image->covered_bytes = covered_bytes;
    image->digest_at = fields[DIGEST].at;
    image->signature_at = fields[SIGNATURE].at;
    image->has_counter = fields[COUNTER].bytes == sizeof image->counter;
    if (image->has_counter) {
        region->read(region->context, fields[COUNTER].at, (uint8_t *)&image->counter,
                     sizeof image->counter);
    }
    if (fields[STORAGE].bytes == PL_STORAGE_BYTES) {
        region->read(region->context, fields[STORAGE].at, image->storage, PL_STORAGE_BYTES);
    }
    if (fields[BUILD_ID].bytes == PL_BUILD_ID_BYTES) {
        region->read(region->context, fields[BUILD_ID].at, image->build_id, PL_BUILD_ID_BYTES);
    }

    if (fields[DIGEST].bytes != PL_DIGEST_BYTES || fields[SIGNATURE].bytes != PL_SIGNATURE_BYTES) {
        return PL_REFUSED_UNSIGNED;
    }
    if (!holds_text(region, fields[BOARD], slots->board)) {
        return PL_REFUSED_OTHER_BOARD;
    }
    return head.address == slots->addresses[slot] ? PL_IMAGE_PASSES : PL_REFUSED_OTHER_SLOT;
}
