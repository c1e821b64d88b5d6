/* Any offers, chunks, images, cuts and trailers: the updater keeps to the other slot, and the
 * bootloader starts only what was signed. Unless a trailer is forged, it always starts something,
 * and never below the floor. */
#include <pagelink/ed25519.h>
#include <pagelink/reset_cause.h>
#include <pagelink/sha512.h>

#include "../slots/slot_node.h"
#include "bytes.h"
#include "crc.h"
#include "fuzz.h"

enum {
    VERSIONS = 3,
    PROGRAM_END = 2100,
    DIGEST_AT = PROGRAM_END + 28 + 8,
    COVERED_BYTES = DIGEST_AT - 8,
    IMAGE_BYTES = DIGEST_AT + 64 + 4 + 64,
    RECORD_BYTES = 16
};

static const uint32_t ADDRESSES[2] = {0x4000, 0x8000};
static const uint32_t PAGE_BYTES[] = {1024, 4096, 8192};

static uint8_t images[VERSIONS + 1][2][IMAGE_BYTES];
static pl_signer_block signer;

static input from;
static uint8_t offered[IMAGE_BYTES];
static uint8_t settled;
static bool is_running;
static bool is_forged;

static void make_image(uint8_t *image, uint8_t major, uint8_t slot, const pl_ed25519_signer *key) {
    const uint32_t header[] = {0x96F3B83D,        ADDRESSES[slot], 28 << 16 | 512,
                               PROGRAM_END - 512, 0x100,           major};
    const uint8_t fields[] = {0x08, 0x69, 28,  0, 0x50, 0, 4,  0, 0, 0, 0, major, /* the counter */
                              0xA0, 0,    1,   0, 'b',                            /* the board */
                              0xA1, 0,    7,   0, 1,    1, 16, 1, 2, 3, 4,        /* the storage */
                              0x07, 0x69, 140, 0, 0x12, 0, 64, 0};
    const uint8_t before_signature[] = {0x24, 0, 64, 0};
    memcpy(image, header, sizeof header);
    memcpy(image + PROGRAM_END, fields, sizeof fields);
    pl_sha512 hash;
    pl_sha512_init(&hash);
    pl_sha512_update(&hash, image, COVERED_BYTES);
    pl_sha512_finish(&hash, image + DIGEST_AT);
    memcpy(image + DIGEST_AT + 64, before_signature, sizeof before_signature);
    pl_ed25519_sign(key, image + IMAGE_BYTES - 64, image + DIGEST_AT, 64);
}

static void make_images(void) {
    static const uint8_t seed[PL_ED25519_SEED_BYTES];
    pl_ed25519_signer key;
    pl_ed25519_signer_init(&key, seed);
    pl_ed25519_public_key(&key, signer.public_key);
    for (uint8_t major = 1; major <= VERSIONS; major++) {
        make_image(images[major][0], major, 0, &key);
        make_image(images[major][1], major, 1, &key);
    }
}

static uint32_t next_number(uint8_t bytes) {
    uint8_t field[4];
    next_bytes(&from, field, bytes);
    return pl_get(field, bytes);
}

static void put_record(uint8_t slot, uint8_t place, uint8_t record[RECORD_BYTES]) {
    pl_put(record + 12, 4, pl_crc32(0, record, 12));
    flash_put(flash_trailer(slot).from + place * RECORD_BYTES, record, RECORD_BYTES);
}

static uint8_t running_version(void) {
    uint8_t held[COVERED_BYTES];
    flash_get(flash_slot(node_updater.running).from, held, sizeof held);
    uint8_t major = held[20];
    require(major >= 1 && major <= VERSIONS);
    require(memcmp(held, images[major][node_updater.running], sizeof held) == 0);
    return major;
}

static void boot(uint8_t cause) {
    pl_boot_choice choice = node_boot(cause);
    is_running = choice.slot != PL_NO_SLOT;
    REACHED_IF(!is_running, "a forged floor");
    require(is_running ? running_version() >= settled || is_forged : is_forged);
    if (is_running && !choice.on_trial) {
        settled = running_version();
    }
}

/* A signed image, with a few bytes of its header or its fields changed. */
static void choose_image(uint8_t choice) {
    memcpy(offered, images[1 + choice % VERSIONS][!node_updater.running], IMAGE_BYTES);
    for (uint8_t changes = choice >> 6; changes != 0; changes--) {
        uint8_t place = next_byte(&from);
        offered[place < 32 ? place : IMAGE_BYTES - 256 + place] ^= next_byte(&from);
    }
}

static void send_chunks(uint8_t count, uint16_t bytes) {
    for (; count != 0; count--) {
        uint32_t offset = node_updater.transfer.offset;
        uint32_t missing = node_updater.offered_bytes - offset;
        uint8_t chunk[1024];
        for (uint16_t i = 0; i < bytes; i++) {
            chunk[i] = offered[(offset + i) % IMAGE_BYTES];
        }
        if (!node_take_chunk(chunk, (uint16_t)(bytes < missing ? bytes : missing))) {
            return;
        }
        require(node_updater.transfer.offset <= flash_trailer(0).from);
    }
}

static void act(uint8_t action, uint8_t detail) {
    uint8_t id[PL_TRANSFER_ID_BYTES] = {detail & 7};
    uint8_t bytes[RECORD_BYTES + PL_MAX_REPORT_BYTES] = {1, detail >> 1 & 7};
    switch (action % 9) {
    case 0:
        is_running = false;
        boot(detail % 10);
        break;
    case 1:
        choose_image(detail);
        (void)node_take_offer(id, IMAGE_BYTES);
        break;
    case 2:
        (void)node_take_offer(id, next_number(detail & 8 ? 3 : 2));
        break;
    case 3:
        send_chunks(detail, 1024);
        break;
    case 4:
        send_chunks(1, detail);
        break;
    case 5:
        node_confirm();
        break;
    case 6:
        flash.operations_to_cut = next_byte(&from);
        flash.tear = (flash_tear)(detail % FLASH_TEARS);
        flash.counts_trailers_only = detail & 8;
        break;
    case 7:
        is_forged = true;
        next_bytes(&from, bytes + 2, 9);
        put_record(detail & 1, next_byte(&from), bytes);
        break;
    default:
        pl_updater_write_report(&node_updater, bytes + RECORD_BYTES);
    }
}

static void note_depth(void) {
    uint8_t status = node_updater.transfer.status;
    REACHED_IF(status == PL_REFUSED_TRUNCATED, "a truncated image");
    REACHED_IF(status == PL_REFUSED_UNSIGNED, "an unsigned image");
    REACHED_IF(status == PL_REFUSED_ALTERED, "an altered image");
    REACHED_IF(status == PL_REFUSED_OTHER_SIGNER, "a wrong signature");
    REACHED_IF(status == PL_REFUSED_OTHER_STORAGE, "other storage");
    REACHED_IF(status == PL_REVERTED_CRASHED, "a revert");
    REACHED_IF(status == PL_UPDATE_FETCHING && node_updater.resumed, "a resumed fetch");
    REACHED_IF(status == PL_UPDATE_CONFIRMED && settled == VERSIONS, "a second update");
}

static void step(void) {
    if (setjmp(flash.on_cut)) {
        is_running = false;
    } else if (is_running) {
        uint8_t action = next_byte(&from);
        act(action, next_byte(&from));
        note_depth();
    } else {
        (void)next_byte(&from);
        boot(PL_RESET_POWER_ON);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (images[1][0][0] == 0) {
        make_images();
    }
    from = (input){data, size < 128 ? size : 128};
    uint32_t page_bytes = PAGE_BYTES[next_byte(&from) % 3];
    node_init(page_bytes, page_bytes > 4096 ? 16384 : 8192, ADDRESSES, "b", &signer);
    flash.takes_any_value = true;
    flash_put(0, images[1][0], IMAGE_BYTES);
    put_record(0, 0, (uint8_t[RECORD_BYTES]){1, 6, 1});
    put_record(0, 1, (uint8_t[RECORD_BYTES]){1, 7, 1});
    memset(offered, 0, sizeof offered);
    is_forged = false;
    settled = 1;
    boot(PL_RESET_POWER_ON);
    while (from.left != 0) {
        step();
    }
    return 0;
}
