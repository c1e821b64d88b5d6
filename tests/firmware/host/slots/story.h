/* A node's life in five releases, one step at a time, under a referee.
 *
 * Release 1 is flashed by wire. Release 2 goes to slot 1, and release 3 back to slot 0. Release 4
 * crashes in slot 1 and is reverted, and release 5 replaces it there. The referee demands, at every
 * boot, that an image starts, that it is one of these to the bit, and that neither it nor the floor
 * is below a release that has ever run confirmed. An honest transfer must never be refused. */
#ifndef STORY_H
#define STORY_H

#include "slot_node.h"

enum {
    RELEASES = 5,
    FAULTY_RELEASE = 4
};

typedef struct story {
    uint8_t wanted; /* the release that the gateway offers */
    uint8_t salt;
    uint8_t running; /* 0 while the node is off */
    uint8_t settled; /* the highest release that has run confirmed */
    uint8_t reset_cause;
    bool reverted; /* the gateway has heard that of the faulty release */
} story;

extern story now;

/* Reads N-S.bin for release N in slot S, a forged image for each slot as release RELEASES + 1, and
 * trailer.bin. */
void story_load(void);
void story_start(void);
void story_step(void);
/* One step that a bad gateway or a flaky program might cause. */
void story_mischief(void);
void story_lose_power(void);
bool story_has_reached(uint8_t release);

#endif
