/* Cuts the power in the story of story.h. After the node's arguments comes one of these:
 *
 *   cuts REPEATS TEARS   Cuts at every word write and every erase, and the update must then finish.
 *                        An erase, or a write in a trailer, gets each kind of tear REPEATS times. A
 *                        word of an image gets TEARS kinds, in turn. Each cut in a trailer, and
 * some others, are also followed by a second cut in the next 16 operations. storms COUNT SEED Lives
 * through COUNT stories full of cuts, resets and bad offers. states EVERY STRIDE  Writes out what
 * each EVERY-th cut in a trailer leaves, and each STRIDE-th in an image: the highest release that
 * has run confirmed, and both slots.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "story.h"

#define STEPS_TO_FINISH 2000
#define STEPS_IN_A_STORM 300
#define CUTS_PER_SECOND_CUT 23
#define BOOTS_AFTERWARDS 2

static struct {
    flash_word words[FLASH_MOST_WORDS];
    story now;
    pl_updater updater;
} saved;

static struct { unsigned long operations, cuts, trailer_cuts, second_cuts, storm_cuts; } counts;

static unsigned long first_number, second_number;

static void save(void) {
    memcpy(saved.words, flash.words, flash.slot_bytes / 2 * sizeof *flash.words);
    saved.now = now;
    saved.updater = node_updater;
}

static void restore(void) {
    memcpy(flash.words, saved.words, flash.slot_bytes / 2 * sizeof *flash.words);
    now = saved.now;
    node_updater = saved.updater;
}

static bool is_cut_in(void (*step)(void)) {
    if (setjmp(flash.on_cut)) {
        story_lose_power();
        return true;
    }
    step();
    return false;
}

static void arm(uint32_t operation, uint32_t tear, bool counts_trailers_only) {
    flash.operations_to_cut = (int32_t)operation;
    flash.tear = (flash_tear)(tear % FLASH_TEARS);
    flash.counts_trailers_only = counts_trailers_only;
}

/* Returns whether a cut that was armed came. Torn records get a few more boots to read otherwise.
 */
static bool finish(uint8_t release, bool may_have_torn_records) {
    bool was_cut = false;
    for (int steps = 0; !story_has_reached(release); steps++) {
        demand(steps < STEPS_TO_FINISH, "the update never finishes");
        was_cut |= is_cut_in(story_step);
    }
    flash.operations_to_cut = FLASH_NO_CUT;
    for (int boots = 0; boots < BOOTS_AFTERWARDS && (was_cut || may_have_torn_records); boots++) {
        story_lose_power();
        story_step();
    }
    return was_cut;
}

static void cut_at(uint32_t operation, uint32_t tear) {
    restore();
    arm(operation, tear, false);
    demand(is_cut_in(story_step), "a step has changed its length");
}

static void cut_and_finish(uint32_t operation) {
    cut_at(operation, NONE_CHANGED);
    bool in_trailer = flash.cut_in_trailer;
    unsigned long tears =
        in_trailer || flash.cut_in_erase ? FLASH_TEARS * first_number : second_number;
    for (; tears != 0; tears--) {
        uint32_t tear = counts.cuts++ % FLASH_TEARS;
        cut_at(operation, tear);
        counts.trailer_cuts += in_trailer;
        (void)finish(now.wanted, in_trailer);
        if (in_trailer || counts.cuts % CUTS_PER_SECOND_CUT == 0) {
            cut_at(operation, tear);
            arm(flash_random() % 16, flash_random(), flash_random() % 2);
            counts.second_cuts += finish(now.wanted, in_trailer);
        }
    }
}

static void cut_and_write_out(uint32_t operation) {
    static uint8_t bytes[4 * FLASH_MOST_WORDS];
    cut_at(operation, flash_random());
    if (flash.cut_in_trailer ? counts.trailer_cuts++ % first_number == 0
                             : counts.cuts++ % second_number == 0) {
        flash_get(0, bytes, 2 * flash.slot_bytes);
        putchar(now.settled);
        fwrite(bytes, 2, flash.slot_bytes, stdout);
    }
}

static void at_every_operation(void (*visit)(uint32_t operation)) {
    story_start();
    while (!story_has_reached(RELEASES)) {
        save();
        flash.operations = 0;
        story_step();
        uint32_t operations = flash.operations;
        for (uint32_t operation = 0; operation < operations; operation++) {
            visit(operation);
        }
        counts.operations += operations;
        restore();
        story_step();
    }
}

/* Most cuts are aimed at the trailers, and most of those leave a record that is all but whole. */
static void storm(void) {
    story_start();
    for (int steps = 0; steps < STEPS_IN_A_STORM && !story_has_reached(RELEASES); steps++) {
        if (flash.operations_to_cut == FLASH_NO_CUT) {
            bool aimed = flash_random() % 4 != 0;
            uint32_t tear = flash_random() % 2 ? ONE_WEAK_OF_ALL : flash_random();
            arm(flash_random() % (aimed ? 16 : 400), tear, aimed);
        }
        bool on_trial = now.running > now.settled;
        bool is_mischief = flash_random() % (on_trial ? 3 : 40) == 0;
        if (is_mischief && flash_random() % 2) {
            flash.operations_to_cut = FLASH_NO_CUT; /* or no bad image would ever arrive whole */
        }
        counts.storm_cuts += is_cut_in(is_mischief ? story_mischief : story_step);
    }
    flash.operations_to_cut = FLASH_NO_CUT;
    (void)finish(RELEASES, true);
}

int main(int count, char **arguments) {
    demand(count == 1 + NODE_ARGUMENTS + 3, "the head of update_cuts.c gives the arguments");
    node_init_from(arguments + 1);
    story_load();
    const char *mode = arguments[1 + NODE_ARGUMENTS];
    first_number = strtoul(arguments[count - 2], NULL, 10);
    second_number = strtoul(arguments[count - 1], NULL, 10);
    if (strcmp(mode, "states") == 0) {
        at_every_operation(cut_and_write_out);
        return 0;
    }
    if (strcmp(mode, "cuts") == 0) {
        at_every_operation(cut_and_finish);
    } else {
        flash.noise = second_number;
        for (unsigned long storms = 0; storms < first_number; storms++) {
            storm();
        }
    }
    printf("{\"operations\": %lu, \"cuts\": %lu, \"trailer_cuts\": %lu, \"second_cuts\": %lu, "
           "\"storm_cuts\": %lu}\n",
           counts.operations, counts.cuts, counts.trailer_cuts, counts.second_cuts,
           counts.storm_cuts);
    return 0;
}
