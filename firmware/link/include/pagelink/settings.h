/* What the application tells a two-way link or a one-way sender. */
#ifndef PAGELINK_SETTINGS_H
#define PAGELINK_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

#include <pagelink/extensions.h>
#include <pagelink/log.h>
#include <pagelink/port.h>
#include <pagelink/reset_cause.h>

#define PL_IDENTITY_BYTES 64
#define PL_DEFAULT_HEARTBEAT_S 60
#define PL_DEFAULT_STARTUP_DELAY_MS 500
/* A reading that has gone unacknowledged for this long is written to the backlog. */
#define PL_BACKLOG_AFTER_MS 4000
#define PL_DEFAULT_GATHER_S 300
#define PL_DEFAULT_TRIAL_S 10
/* The longest payload with PL_WIDE_READINGS, whatever the MTU. */
#define PL_MAX_WIDE_BYTES 4093
/* A queued reading takes this much on top of its payload. */
#define PL_QUEUE_OVERHEAD_BYTES 6
#define PL_DESCRIPTION_PART_BYTES 52

/* Returned by a poll when only the application can cause more work. */
#define PL_NEVER UINT32_MAX

/* The settings, and all that they point to, must outlive the link and stay unchanged. */
typedef struct pl_settings {
    /* The PL_IDENTITY_BYTES that `pagelink flash` or `pagelink node export` made, in PL_FLASH. */
    const uint8_t *identity;
    const pl_transport *transport;
    /* A port's own slots, or those that <pagelink/journal.h> makes from a region. */
    const pl_storage *storage;
    const pl_entropy *entropy;
    /* Holds readings until they are acknowledged. */
    uint8_t *queue;
    uint16_t queue_bytes;
    /* Nothing is sent or stored before this, so a brown-out loop cannot wear the memory out. 0
     * means PL_DEFAULT_STARTUP_DELAY_MS. */
    uint16_t startup_delay_ms;

    /* A one-way sender ignores the rest, but for gathering. */

    /* 0 means PL_DEFAULT_HEARTBEAT_S. */
    uint16_t heartbeat_s;
    /* True if the receiver is off whenever pl_link_listening is false. Commands then wait for the
     * node's next uplink. */
    bool sleeps;
    /* Passed to the two functions below, either of which may be NULL. */
    void *context;
    /* Runs a command, at most once, and returns a PL_RESULT code. It is called from pl_link_poll,
     * and may call pl_link_send. */
    uint8_t (*on_command)(void *context, uint8_t content, const uint8_t *payload, uint16_t bytes);
    /* Writes part `index` of the channel description and returns its length, or 0 past the last.
     * The parts never change, and come to at most 2,048 bytes. */
    uint8_t (*describe)(void *context, uint8_t index, uint8_t part[PL_DESCRIPTION_PART_BYTES]);

#if PL_GATHERING
    /* Readings are held back until this many wait, the oldest has waited `gather_s`, the queue is
     * nearly full, or a heartbeat is due. 0 and 1 hold none back. */
    uint8_t gather_readings;
    /* 0 means PL_DEFAULT_GATHER_S. */
    uint16_t gather_s;
#endif

#if PL_BACKLOG
    /* For a two-way link: an open log, whose owner is pl_log_owner_of(identity), or NULL for no
     * backlog. Its pages must have 256 bytes or more. Values may be kept in it too. */
    pl_log *backlog;
    /* A full backlog refuses new readings, rather than erase its oldest page. */
    bool backlog_drops_newest;
    /* Every reading is written at the next poll, once the start-up delay is over. */
    bool backlog_all;
#endif

#if PL_FORWARD_SECRET
    /* Where a two-way link keeps its root keys and its seed (protocol/KEYS.md). Nothing else may
     * write there. It needs two pages of flash, or EEPROM for two records of 26 bytes and three
     * keys. On AVR it must be EEPROM. */
    const pl_region *keys;
    /* Zeroes part of the identity, in whole words, once `keys` holds its key and a newer seed. It
     * is called after every write to `keys`. NULL if the program cannot write its own flash. */
    void (*zero_flash)(const uint8_t *from, uint8_t bytes);
#endif

#if PL_FIRMWARE_REPORT
    /* For a two-way link: the report of SPEC section 20, in PL_FLASH, or NULL for none. */
    const uint8_t *firmware_report;
    /* One of <pagelink/reset_cause.h>. */
    uint8_t reset_cause;
#endif

#if PL_UPDATES
    /* An open updater, or NULL if the node cannot be updated. The link changes it. */
    struct pl_updater *updater;
    /* How long an image on trial runs before it may confirm itself. 0 means PL_DEFAULT_TRIAL_S. */
    uint16_t trial_s;
#endif
} pl_settings;

#endif
