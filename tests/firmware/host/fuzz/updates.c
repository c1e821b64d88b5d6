/* Any downlinks to a link that reports its firmware and can be updated. The slot must hold what the
 * answers carried, in order; all tries of an UPDATE are the same; and a trial lasts its time. */
#include <pagelink/updater.h>

#include "gateway.h"
#include "log_chip.h"

enum {
    STEP_OFFER = STEPS,
    STEP_CHUNK,
    STEP_STATUS,
    ALL_STEPS
};
enum {
    PAGE_BYTES = 256,
    SLOT_BYTES = 2 * PL_TRAILER_BYTES,
    MOST_CHUNK_BYTES = RIG_MTU - PL_HEADER_BYTES - TAG_BYTES - PL_CHUNK_PREFIX_BYTES
};

static uint8_t cells[2][SLOT_BYTES];
static uint8_t report[UINT8_MAX];
static pl_updater updater;

static bool is_same(const pl_transfer *one, const pl_transfer *other) {
    return memcmp(one->id, other->id, sizeof one->id) == 0 && one->status == other->status &&
           one->offset == other->offset;
}

/* The reference is near the number of the first try. Returns true if that makes it an answer. */
static bool write_reference(uint8_t argument) {
    uint32_t reference = run.link.flight.reference + (argument & 3) - 1;
    pl_put(run.frame + PL_HEADER_BYTES, 3, reference);
    return run.link.flight.type == PL_UPDATE && (argument & 3) != 0;
}

static void offer(uint8_t argument, uint8_t words) {
    uint8_t *body = run.frame + PL_HEADER_BYTES;
    pl_transfer before = updater.transfer;
    bool is_answer = write_reference(argument);
    memset(body + 3, argument >> 6, PL_TRANSFER_ID_BYTES);
    pl_put(body + 9, 3, (uint32_t)words << (argument & 4 ? 12 : 2));
    seal(PL_OFFER, PL_OFFER_BYTES);
    deliver();
    require(is_answer || is_same(&before, &updater.transfer));
    REACHED_IF(is_answer && updater.transfer.status == PL_REFUSED_TOO_LARGE, "a refused offer");
    REACHED_IF(is_answer && before.status == PL_UPDATE_ON_TRIAL, "an offer on trial");
}

static void chunk(input *from, uint8_t argument) {
    uint8_t *body = run.frame + PL_HEADER_BYTES;
    uint8_t data[MOST_CHUNK_BYTES];
    uint8_t bytes = next_byte(from) % (MOST_CHUNK_BYTES + 1);
    pl_transfer before = updater.transfer;
    bool is_answer = write_reference(argument);
    body[3] = argument >> 6;
    next_bytes(from, data, bytes);
    memcpy(body + PL_CHUNK_PREFIX_BYTES, data, bytes);
    seal(PL_CHUNK, PL_CHUNK_PREFIX_BYTES + bytes);
    deliver();
    if (!is_same(&before, &updater.transfer)) {
        require(is_answer && updater.transfer.offset == before.offset + bytes);
        require(memcmp(cells[1] + before.offset, data, bytes) == 0);
        REACHED_IF(before.offset > 0, "a second chunk");
        REACHED_IF(updater.transfer.status == PL_REFUSED_NOT_AN_IMAGE, "a whole transfer");
    }
    REACHED_IF(!is_answer && run.link.flight.type == PL_UPDATE, "a stale chunk");
}

static void step_and_check(input *from, uint8_t step, uint8_t argument) {
    pl_transfer before = updater.transfer;
    uint32_t first_try = run.link.flight.type == PL_UPDATE ? run.link.flight.reference : 0;
    if (step < STEPS) {
        take_step(from, step, argument);
    } else if (step == STEP_STATUS) {
        /* No chance would make an image that passes. */
        if (first_try == 0 && before.status == PL_UPDATE_FETCHING) {
            updater.transfer.status = PL_UPDATE_COMPLETE;
        }
    } else if (!pl_phase_has_session(run.link.phase)) {
        return;
    } else if (step == STEP_OFFER) {
        offer(argument, next_byte(from));
    } else {
        chunk(from, argument);
    }
    bool is_same_flight =
        run.link.flight.type == PL_UPDATE && run.link.flight.reference == first_try;
    require(!is_same_flight || is_same(&before, &updater.transfer));
    if (before.status == PL_UPDATE_ON_TRIAL && updater.transfer.status != PL_UPDATE_ON_TRIAL) {
        require(run.link.clock.timers_ms[PL_TIMER_TRIAL] == 0);
        REACHED_IF(true, "a trial ended");
    }
    require(updater.transfer.status != PL_UPDATE_ON_TRIAL || !pl_link_drained(&run.link));
    REACHED_IF(pl_link_awaits_restart(&run.link), "a restart");
    REACHED_IF(run.link.flight.type == PL_FIRMWARE && (uint8_t)run.link.flight.reference > 0,
               "a later part of the report");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    input from = {data, size};
    uint8_t choices = next_byte(&from);
    log_chip chips[2];
    pl_region regions[2];
    memset(cells, 0xFF, sizeof cells);
    for (int slot = 0; slot < 2; slot++) {
        chips[slot] = (log_chip){cells[slot], SLOT_BYTES, PAGE_BYTES, 4, .steps_to_cut = -1};
        regions[slot] = log_chip_region(&chips[slot]);
    }
    pl_slots slots = {.regions = {&regions[0], &regions[1]}, .board = "rig"};
    pl_updater_open(&updater, &slots, 0, choices & 4);
    report[0] = next_byte(&from);
    init_port();
    run.port.settings.firmware_report = report;
    run.port.settings.updater = &updater;
    boot(choices % 4);
    while (from.left > 0) {
        uint8_t step = next_byte(&from) % ALL_STEPS;
        step_and_check(&from, step, next_byte(&from));
    }
    return 0;
}
