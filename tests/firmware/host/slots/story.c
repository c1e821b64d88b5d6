#include "story.h"

#include <stdio.h>
#include <string.h>

#include <pagelink/reset_cause.h>

#include "trailer.h"

/* It divides no page, so chunks straddle them. */
#define CHUNK_BYTES 236U
#define FORGED (RELEASES + 1)

typedef struct file {
    uint8_t data[64 * 1024];
    uint32_t bytes;
} file;

story now;

static file images[FORGED + 1][2];
static file first_trailer;

static void load(file *into, const char *name) {
    FILE *stream = fopen(name, "rb");
    demand(stream != NULL, "a file is missing");
    into->bytes = (uint32_t)fread(into->data, 1, sizeof into->data, stream);
    fclose(stream);
}

void story_load(void) {
    for (int release = 1; release <= FORGED; release++) {
        for (int slot = 0; slot < 2; slot++) {
            char name[16];
            snprintf(name, sizeof name, "%d-%d.bin", release, slot);
            load(&images[release][slot], name);
        }
    }
    load(&first_trailer, "trailer.bin");
}

void story_start(void) {
    uint64_t noise = flash.noise;
    flash_init(flash.page_bytes, flash.slot_bytes);
    flash.noise = noise;
    flash_put(0, images[1][0].data, images[1][0].bytes);
    flash_put(flash_trailer(0).from, first_trailer.data, first_trailer.bytes);
    now = (story){.wanted = 2, .settled = 1, .reset_cause = PL_RESET_POWER_ON};
}

static bool holds(uint8_t slot, const file *image) {
    const flash_word *word = &flash.words[flash_slot(slot).from / 4];
    uint32_t at = 0;
    for (; at + 4 <= image->bytes; at += 4, word++) {
        if (word->weak != 0 || memcmp(&word->bits, image->data + at, 4) != 0) {
            return false;
        }
    }
    return memcmp(&word->bits, image->data + at, image->bytes - at) == 0;
}

static void reset(uint8_t cause) {
    now.running = 0;
    now.reset_cause = cause;
}

/* Release N has the version N.0.0. */
static void check_floor(void) {
    pl_trailer trailers[2];
    pl_trailer_read(&trailers[0], &flash.regions[0]);
    pl_trailer_read(&trailers[1], &flash.regions[1]);
    demand(trailers[0].floor >> 24 >= now.settled || trailers[1].floor >> 24 >= now.settled,
           "the floor has fallen");
}

void story_lose_power(void) {
    reset(PL_RESET_POWER_ON);
    check_floor();
}

static void settle(void) {
    now.settled = now.running;
    check_floor();
}

static void boot(void) {
    pl_boot_choice choice = node_boot(now.reset_cause);
    demand(choice.slot != PL_NO_SLOT, "no image boots");
    now.running = RELEASES;
    while (now.running != 0 && !holds(choice.slot, &images[now.running][choice.slot])) {
        now.running--;
    }
    demand(now.running != 0, "an image boots that was not signed");
    demand(now.running >= now.settled, "an image boots below the floor");
    if (choice.on_trial) {
        demand(now.running > now.settled, "a confirmed image is on trial again");
    } else {
        demand(now.running != FAULTY_RELEASE, "the faulty image counts as confirmed");
        settle();
    }
}

static void send_chunk(const file *image) {
    uint32_t offset = node_updater.transfer.offset;
    uint32_t bytes = image->bytes - offset < CHUNK_BYTES ? image->bytes - offset : CHUNK_BYTES;
    demand(node_take_chunk(image->data + offset, (uint16_t)bytes), "a chunk is ignored");
}

/* An id starts with its release. */
static void offer(uint8_t release, uint8_t salt) {
    const uint8_t id[PL_TRANSFER_ID_BYTES] = {release, salt, 0x5A, 0xC3, 0x96, 0x3C};
    (void)node_take_offer(id, images[release][!node_updater.running].bytes);
}

static void serve(void) {
    const pl_transfer *transfer = &node_updater.transfer;
    bool is_ours = transfer->id[0] == now.wanted && transfer->id[1] == now.salt;
    if (is_ours && transfer->status == PL_UPDATE_FETCHING) {
        send_chunk(&images[now.wanted][!node_updater.running]);
    } else if (is_ours && transfer->status >= PL_REVERTED_CRASHED) {
        now.reverted |= now.wanted == FAULTY_RELEASE;
        now.salt++;
    } else {
        demand(!is_ours || transfer->status == PL_UPDATE_COMPLETE, "an honest image is refused");
        offer(now.wanted, now.salt);
    }
}

static void confirm(void) {
    node_confirm();
    uint8_t status = node_updater.transfer.status;
    demand(status != PL_UPDATE_ON_TRIAL, "a trial cannot confirm");
    /* After two cuts, a transfer may go on whose OFFERED the node had begun to cancel. */
    const flash_word *offered = &flash.words[flash_trailer(node_updater.running).from / 4];
    bool is_cancelled = (offered[3].torn && offered[3].writes != 0) || offered[3].bits == 0;
    demand(status == PL_UPDATE_CONFIRMED || is_cancelled, "a transfer has lost its id");
    settle();
}

bool story_has_reached(uint8_t release) {
    return now.running != 0 &&
           (now.settled >= release || (release == FAULTY_RELEASE && now.reverted));
}

void story_step(void) {
    uint8_t status = node_updater.transfer.status;
    if (now.running == 0) {
        boot();
    } else if (now.running == FAULTY_RELEASE) {
        reset(PL_RESET_CRASH);
    } else if (status == PL_UPDATE_ON_TRIAL) {
        confirm();
    } else if (status == PL_UPDATE_INSTALLING) {
        reset(PL_RESET_UPDATE);
    } else if (!story_has_reached(now.wanted)) {
        serve();
    } else if (now.wanted < RELEASES) {
        now.wanted++;
    }
}

/* Sends all of an older, faulty or forged image, and asks for it to be installed. */
static void push(uint8_t release) {
    offer(release, 0xFF);
    while (node_updater.transfer.status == PL_UPDATE_FETCHING) {
        send_chunk(&images[release][!node_updater.running]);
    }
    offer(release, 0xFF);
}

void story_mischief(void) {
    if (now.running == 0) {
        boot();
    } else if (flash_random() % 2) {
        reset((uint8_t)(flash_random() % (PL_RESET_TRIAL + 1)));
    } else {
        const uint8_t releases[] = {1, now.settled, FAULTY_RELEASE, FORGED};
        push(releases[flash_random() % sizeof releases]);
    }
}
