/* Which of the protocol's extensions (SPEC sections 12 to 21) the link is built with. One that is
 * off takes no flash and no RAM. Every file that includes a header of the link must see the same
 * values, since they change its structures. CMake sets each PL_X from PAGELINK_X. */
#ifndef PAGELINK_EXTENSIONS_H
#define PAGELINK_EXTENSIONS_H

#include <pagelink/config.h>

/* Readings that wait together travel in one frame. */
#ifndef PL_BATCHES
#define PL_BATCHES 0
#endif

/* Readings are held back to fill a batch, as pl_settings says. */
#ifndef PL_GATHERING
#define PL_GATHERING 0
#endif

/* A reading that is longer than a frame travels in parts. */
#ifndef PL_WIDE_READINGS
#define PL_WIDE_READINGS 0
#endif

/* Readings that go unacknowledged wait in a log, which pl_settings names. Any value but 0 is on. */
#ifndef PL_BACKLOG
#define PL_BACKLOG 0
#endif

/* The node rejoins as soon as a restarted gateway calls it. */
#ifndef PL_FAST_RETURN
#define PL_FAST_RETURN 0
#endif

/* A command bears its remaining life, and is not run after that. */
#ifndef PL_TIMED_COMMANDS
#define PL_TIMED_COMMANDS 0
#endif

/* HELLO answers the challenge of a gateway that is flooded with replays. */
#ifndef PL_CHALLENGES
#define PL_CHALLENGES 0
#endif

/* The link takes only a forward-secret identity, exchanges X25519 keys for each session, and lets
 * the gateway rotate its root key. pl_settings must name a region for its keys. */
#ifndef PL_FORWARD_SECRET
#define PL_FORWARD_SECRET 0
#endif

/* The node tells the gateway its version, its board and why it last started. */
#ifndef PL_FIRMWARE_REPORT
#define PL_FIRMWARE_REPORT 0
#endif

/* The link fetches firmware, for the updater that pl_settings names. */
#ifndef PL_UPDATES
#define PL_UPDATES 0
#endif

#if PL_UPDATES && !PL_FIRMWARE_REPORT
#error "PL_UPDATES needs PL_FIRMWARE_REPORT"
#endif

#if PL_GATHERING && !PL_BATCHES
#error "PL_GATHERING needs PL_BATCHES"
#endif

/* Batches and parts share their encoding and their frames. */
#define PL_QUEUE_ENTRIES (PL_BATCHES || PL_WIDE_READINGS)
#define PL_ENTRIES (PL_QUEUE_ENTRIES || PL_BACKLOG)

#endif
