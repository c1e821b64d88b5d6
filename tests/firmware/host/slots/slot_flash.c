#include "slot_flash.h"

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ONES 0xFFFFFFFFU
/* The limit of an nRF52, whose pages are no larger than this. An STM32F4 has none. */
#define MOST_WRITES 2
#define LARGEST_PAGE_WITH_A_LIMIT 4096U
#define WORDS_IN_A_STRETCH 4U

slot_flash flash;

void demand(bool holds, const char *complaint) {
    if (!holds) {
        (void)fprintf(stderr, "%s\n", complaint);
        abort();
    }
}

uint32_t flash_random(void) {
    flash.noise = flash.noise * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(flash.noise >> 32);
}

flash_range flash_slot(uint8_t slot) {
    return (flash_range){slot * flash.slot_bytes, (slot + 1) * flash.slot_bytes};
}

flash_range flash_trailer(uint8_t slot) {
    return (flash_range){flash_slot(slot).to - PL_TRAILER_BYTES, flash_slot(slot).to};
}

static bool is_within(flash_range range, uint32_t offset, uint32_t bytes) {
    return offset >= range.from && offset + bytes <= range.to;
}

void flash_put(uint32_t offset, const uint8_t *data, uint32_t bytes) {
    for (uint32_t at = offset; at < offset + bytes; at++) {
        flash_word *word = &flash.words[at / 4];
        ((uint8_t *)&word->bits)[at % 4] = *data++;
        *word = (flash_word){.bits = word->bits, .writes = word->bits != ONES};
    }
}

void flash_get(uint32_t offset, uint8_t *out, uint32_t bytes) {
    while (bytes != 0) {
        const flash_word *word = &flash.words[offset / 4];
        uint32_t bits = word->weak ? word->bits ^ (word->weak & flash_random()) : word->bits;
        if (offset % 4 == 0 && bytes >= 4) {
            memcpy(out, &bits, 4);
            out += 4, offset += 4, bytes -= 4;
        } else {
            *out++ = (uint8_t)(bits >> 8 * (offset++ % 4));
            bytes--;
        }
    }
}

static uint32_t place_of(void *context, uint32_t offset, uint32_t bytes) {
    demand(offset <= flash.slot_bytes && bytes <= flash.slot_bytes - offset,
           "an access leaves its slot");
    return offset + (context == &flash.regions[1] ? flash.slot_bytes : 0);
}

static bool is_cut(uint32_t offset, uint32_t bytes) {
    demand(is_within(flash.open[0], offset, bytes) || is_within(flash.open[1], offset, bytes),
           "flash is changed that must be left alone");
    flash.operations++;
    flash.cut_in_trailer = offset + bytes > flash_trailer(offset >= flash.slot_bytes).from;
    flash.cut_in_erase = bytes > 4;
    bool counts = flash.cut_in_trailer || !flash.counts_trailers_only;
    return counts && flash.operations_to_cut != FLASH_NO_CUT && flash.operations_to_cut-- == 0;
}

static uint32_t few_bits(void) {
    uint32_t bits = ONES;
    for (int i = 0; i < 4; i++) {
        bits &= flash_random();
    }
    return bits;
}

static uint32_t one_of(uint32_t bits) {
    uint32_t bit = 0;
    while (bits != 0 && (bit & bits) == 0) {
        bit = 1U << flash_random() % 32;
    }
    return bit;
}

static void tear(flash_word *word, uint32_t due, uint32_t target, bool stretch_changed) {
    uint32_t changed = 0;
    uint32_t weak = 0;
    switch (flash.tear) {
    case FEW_CHANGED:
        changed = few_bits();
        break;
    case HALF_CHANGED:
        changed = flash_random();
        break;
    case MOST_CHANGED:
        changed = ~few_bits();
        break;
    case ONE_WEAK_OF_NONE:
    case ONE_WEAK_OF_ALL:
        weak = one_of(due);
        changed = flash.tear == ONE_WEAK_OF_ALL ? ~weak : 0;
        break;
    case HALF_WEAK:
        weak = flash_random();
        changed = ~weak & flash_random();
        break;
    case STRETCHES_CHANGED:
        changed = stretch_changed ? ONES : 0;
        break;
    default:
        break;
    }
    changed &= due;
    word->bits = (word->bits & ~changed) | (target & changed);
    word->weak = (word->weak & ~changed) | (weak & due);
    word->torn = true;
}

static void read_slot(void *context, uint32_t offset, uint8_t *out, uint16_t count) {
    flash_get(place_of(context, offset, count), out, count);
}

static void write_slot(void *context, uint32_t offset, const uint8_t *data, uint16_t count) {
    demand(offset % 4 == 0 && count % 4 == 0, "a write is not of whole words");
    uint32_t start = place_of(context, offset, count);
    for (uint32_t at = start; at < start + count; at += 4) {
        flash_word *word = &flash.words[at / 4];
        uint32_t value = 0;
        memcpy(&value, data + (at - start), 4);
        if (is_cut(at, 4)) {
            tear(word, (word->bits | word->weak) & ~value, 0, true);
            longjmp(flash.on_cut, 1);
        }
        if (is_within(flash.worn, at, 4)) {
            continue;
        }
        demand(++word->writes <= MOST_WRITES || flash.page_bytes > LARGEST_PAGE_WITH_A_LIMIT,
               "a word is written a third time");
        /* Nobody can know what a cut has left in a word. */
        demand(word->torn || flash.takes_any_value || (value & ~word->bits) == 0,
               "a write asks a 0 to become 1");
        word->bits &= value;
        word->weak &= value;
    }
}

static void erase_slot(void *context, uint32_t offset) {
    demand(offset % flash.page_bytes == 0, "an erase is not of a page");
    uint32_t start = place_of(context, offset, flash.page_bytes);
    flash_word *words = &flash.words[start / 4];
    flash.erases++;
    if (is_cut(start, flash.page_bytes)) {
        bool stretch_changed = false;
        for (uint32_t i = 0; i < flash.page_bytes / 4; i++) {
            if (i % WORDS_IN_A_STRETCH == 0) {
                stretch_changed = flash_random() % 4 == 0;
            }
            tear(&words[i], ~words[i].bits | words[i].weak, ONES, stretch_changed);
            /* What is left can look like a record that has yet to be zeroed, so one is allowed. */
            words[i].writes -= words[i].writes == MOST_WRITES;
        }
        longjmp(flash.on_cut, 1);
    }
    for (uint32_t i = 0; i < flash.page_bytes / 4; i++) {
        if (!is_within(flash.worn, start + 4 * i, 4)) {
            words[i] = (flash_word){.bits = ONES};
        }
    }
}

void flash_init(uint32_t page_bytes, uint32_t slot_bytes) {
    demand(slot_bytes / 2 <= FLASH_MOST_WORDS && slot_bytes % page_bytes == 0, "bad geometry");
    memset(&flash, 0, offsetof(slot_flash, words));
    flash.slot_bytes = slot_bytes;
    flash.page_bytes = page_bytes;
    flash.operations_to_cut = FLASH_NO_CUT;
    for (uint32_t i = 0; i < slot_bytes / 2; i++) {
        flash.words[i] = (flash_word){.bits = ONES};
    }
    for (int slot = 0; slot < 2; slot++) {
        flash.regions[slot] = (pl_region){.context = &flash.regions[slot],
                                          .read = read_slot,
                                          .write = write_slot,
                                          .erase = erase_slot,
                                          .bytes = slot_bytes,
                                          .erase_bytes = page_bytes,
                                          .write_bytes = 4,
                                          .erased_value = 0xFF};
    }
}
