/* The frames that carry the log's readings. A `delivered` does not touch the log, whose pages may
 * have been erased since the frame was made: pl_drain_prepare does the rest. */
#include "drain.h"

#if PL_BACKLOG

#include "bytes.h"
#include "entries.h"
#include "flight.h"
#include "logbook.h"
#include "readings.h"
#include "sealer.h"
#include "timers.h"
#include "wire.h"

#define TICKS_IN_AN_HOUR 28125U
#define MOST_TICKS_IN_AN_AGE (1UL << 24)

PL_NOINLINE static uint16_t sealed_room(const pl_link *link) {
    return pl_sealer_room(&link->sealer, link->settings->transport);
}

static uint8_t frame_for_reading(const pl_link *link) {
    const pl_backlog *backlog = pl_near(&link->backlog);
    if (backlog->gateway_is_old) {
        return PL_READING;
    }
    if (backlog->drain.stage != PL_DRAIN_DESCRIBED) {
        return backlog->drain.stage == PL_DRAIN_CLOSED ? PL_REOPEN : PL_BOOT;
    }
    /* A first entry has a byte for its delta, and a varint for its shape. */
    uint16_t bytes = backlog->place.bytes;
    bytes += pl_entry_shape(0, bytes) < 0x80 ? 2 : 3;
    return bytes + (unsigned)PL_BATCH_PREFIX_BYTES > backlog->drain.position + sealed_room(link)
               ? PL_PART
               : PL_BATCH;
}

PL_NOINLINE uint8_t pl_drain_choose(pl_link *link, uint8_t type) {
    pl_backlog *backlog = pl_near(&link->backlog);
    pl_drain *drain = &backlog->drain;
    if (!backlog->names_the_stream) {
        return type;
    }
    /* A report of refusals waits for its interval, or steady refusals would starve the log. */
    bool heartbeat_first = type == PL_HEARTBEAT && (link->session.prompted ||
                                                    link->clock.timers_ms[PL_TIMER_HEARTBEAT] == 0);
    if (backlog->place.is_reading && !heartbeat_first) {
        type = frame_for_reading(link);
        drain->readings = PL_MAX_BATCH_READINGS;
        backlog->has_the_floor = true;
    }
    bool clock_is_due =
        !drain->has_told_clock ||
        !pl_word_is_same(&backlog->book.stored_lost, &backlog->told_lost) ||
        (type != PL_NO_FRAME && backlog->uptime - drain->clock_told_at >= TICKS_IN_AN_HOUR);
    if (clock_is_due && !backlog->gateway_is_old) {
        type = PL_CLOCK;
        drain->telling_lost = backlog->book.stored_lost;
        backlog->has_the_floor = true;
    }
    return type;
}

/* Writes the entries from the drain's position, and narrows `readings` to those that fit. */
PL_NOINLINE static uint16_t write_entries(pl_link *link, uint8_t *body, uint8_t prefix_bytes) {
    pl_backlog *backlog = pl_near(&link->backlog);
    pl_drain *drain = &backlog->drain;
    const pl_marker *first = pl_near(&backlog->place.at);
    uint16_t room = sealed_room(link) - prefix_bytes;
    uint8_t *end = body + prefix_bytes;
    pl_entries entries = {.out = end, .position = drain->position, .room = room};
    pl_place place = backlog->place;
    uint8_t readings = 0;
    do {
        pl_entries_begin(&entries, place.at.uptime - first->uptime,
                         pl_entry_shape(place.content, place.bytes));
        uint16_t sent = entries.position > entries.bytes ? entries.position - entries.bytes : 0;
        entries.bytes += place.bytes;
        if (readings > 0 && entries.bytes > room) {
            break;
        }
        if (sent < place.bytes) {
            uint16_t count = place.bytes - sent;
            uint16_t left = (uint16_t)(body + prefix_bytes + room - entries.out);
            count = count < left ? count : left;
            (void)pl_place_read(backlog->book.log, &place, sent, entries.out, count);
            entries.out += count;
        }
        end = entries.out;
    } while (++readings < drain->readings && pl_place_next(backlog->book.log, &place) &&
             pl_word_is_same(&place.at.boot, &first->boot) &&
             place.at.number - first->number == readings);
    drain->readings = readings;
    return (uint16_t)(end - body);
}

PL_NOINLINE static uint16_t write_words(uint8_t *body, uint32_t first, uint32_t second,
                                        uint32_t third) {
    pl_put(body, 4, first);
    pl_put(body + 4, 4, second);
    pl_put(body + 8, 4, third);
    return 12;
}

static uint32_t ticks_since_boot_began(const pl_backlog *backlog) {
    const pl_marker *end = pl_near(&backlog->book.end);
    uint32_t this_boot_began =
        end->began + (pl_logbook_ends_in_this_boot(&backlog->book) ? 0 : end->uptime);
    return this_boot_began - backlog->place.at.began + backlog->uptime;
}

static uint16_t write_reading(pl_link *link, uint8_t *body) {
    const pl_backlog *backlog = pl_near(&link->backlog);
    const pl_place *place = pl_near(&backlog->place);
    uint32_t age = backlog->uptime - place->at.uptime;
    link->flight.reference = pl_readings_offset(link);
    pl_put(body, 2, link->flight.reference);
    body[2] = place->content;
    pl_put(body + 3, 2,
           age < MOST_TICKS_IN_AN_AGE ? pl_readings_encode_age(age << PL_TICK_SHIFT) : UINT16_MAX);
    (void)pl_place_read(backlog->book.log, place, 0, body + PL_READING_PREFIX_BYTES, place->bytes);
    return PL_READING_PREFIX_BYTES + place->bytes;
}

PL_NOINLINE uint16_t pl_drain_write(pl_link *link, uint8_t type, uint8_t *body) {
    pl_backlog *backlog = pl_near(&link->backlog);
    pl_drain *drain = &backlog->drain;
    const pl_marker *at = pl_near(&backlog->place.at);
    switch (type) {
    case PL_CLOCK:
        return write_words(body, backlog->uptime, backlog->book.progress.log_id,
                           drain->telling_lost);
    case PL_REOPEN:
        drain->boot = at->boot;
        drain->base = at->number;
        return write_words(body, backlog->book.progress.log_id, at->boot, at->number);
    case PL_BOOT:
        return write_words(body, at->description_hash, ticks_since_boot_began(backlog),
                           drain->length);
    case PL_PART:
        drain->readings = 1;
        pl_put(body, 2, drain->position);
        return write_entries(link, body, PL_PART_PREFIX_BYTES);
    case PL_BATCH:
        body[0] = PL_BATCH_FROM_BACKLOG | (drain->position > 0 ? PL_BATCH_AFTER_PARTS : 0);
        pl_put(body + 1, 2, (uint16_t)(at->number - drain->base));
        pl_put(body + 3, 4, at->uptime);
        return write_entries(link, body, PL_BATCH_PREFIX_BYTES);
    default:
        return write_reading(link, body);
    }
}

PL_NOINLINE void pl_drain_delivered(pl_link *link, uint8_t type) {
    pl_backlog *backlog = pl_near(&link->backlog);
    pl_drain *drain = &backlog->drain;
    const pl_marker *at = pl_near(&backlog->place.at);
    switch (type) {
    case PL_CLOCK:
        drain->has_told_clock = true;
        drain->clock_told_at = backlog->uptime;
        backlog->told_lost = drain->telling_lost;
        break;
    case PL_REOPEN:
        /* The gateway counts what is missing below the base. */
        pl_logbook_settle(&backlog->book, at->ordinal);
        drain->stage = PL_DRAIN_MARKED;
        break;
    case PL_BOOT:
        drain->stage = PL_DRAIN_DESCRIBED;
        break;
    case PL_PART:
        drain->position += sealed_room(link) - PL_PART_PREFIX_BYTES;
        break;
    default:
        drain->position = 0;
        drain->ordinal = at->ordinal + (type == PL_BATCH ? drain->readings : 1);
        /* An old gateway leaves the earlier boots unsettled, and so this one too. */
        if (!pl_word_is_below(&backlog->book.progress.settled, &at->first_ordinal)) {
            pl_logbook_settle(&backlog->book, drain->ordinal);
        }
    }
}

#endif
