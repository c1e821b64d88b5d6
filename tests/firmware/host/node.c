/* A node for Python to drive (tests/support/host_node.py): the real link over a modelled memory,
 * with its transport, its commands and what it installs and accepts written to an event log. */
#include <stdlib.h>
#include <string.h>

#include <pagelink/link.h>
#include <pagelink/one_way.h>
#include <pagelink/serial.h>

#include "downlink.h"
#include "log_chip.h"
#include "memory.h"
#include "phases.h"
#include "wire.h"

enum {
    EVENT_SENT = 1,
    EVENT_COMMAND,
    EVENT_KEY,
    EVENT_ACCEPTED,
    EVENT_POWER_CUT
};
enum {
    LOG_BYTES = 32768,
    INBOX_BYTES = 16384,
    DESCRIPTION_BYTES = 4096
};

typedef struct host_options {
    uint32_t bit_rate;
    uint32_t entropy_seed; /* 0: the source is dead and gives zeros */
    uint16_t mtu;
    uint16_t latency_ms;
    uint16_t queue_bytes;
    uint16_t heartbeat_s;
    uint16_t slots_per_page;
    uint16_t pages;
    uint16_t gather_s;
    uint8_t gather_readings;
    bool one_way;
    bool serial;
    bool sleeps;
} host_options;

typedef struct host_node {
    /* Python reads and writes the members up to `memory.worn` in place. */
    uint32_t log_bytes;
    uint8_t log[LOG_BYTES];
    uint8_t identity[PL_IDENTITY_BYTES];
    uint16_t description_bytes;
    uint8_t description[DESCRIPTION_BYTES];
    uint8_t command_result;
    bool sending;
    memory memory;

    host_options options;
    uint64_t entropy_state;
    uint8_t inbox[INBOX_BYTES];
    size_t inbox_bytes;
    size_t inbox_read;
    /* From the heap and of their exact sizes, so that ASan sees any access past them. */
    uint8_t *frame;
    uint8_t *buffer;
    uint8_t *queue;
    pl_stream stream;
    pl_serial serial;
    pl_transport datagrams;
    pl_storage storage;
    memory keys; /* under a forward-secret link's key records */
    pl_entropy entropy;
    log_chip *chip; /* under the backlog, if there is one */
    pl_region chip_region;
    pl_log chip_log;
    pl_settings settings;
    pl_link link;
    pl_one_way sender;
} host_node;

static host_node *running;

static void log_event(host_node *self, uint8_t kind, const uint8_t *head, size_t head_bytes,
                      const uint8_t *tail, size_t tail_bytes) {
    size_t bytes = head_bytes + tail_bytes;
    if (self->log_bytes + 3 + bytes > LOG_BYTES) {
        abort();
    }
    uint8_t *event = self->log + self->log_bytes;
    event[0] = kind;
    event[1] = (uint8_t)(bytes >> 8);
    event[2] = (uint8_t)bytes;
    if (head_bytes > 0) {
        memcpy(event + 3, head, head_bytes);
    }
    if (tail_bytes > 0) {
        memcpy(event + 3 + head_bytes, tail, tail_bytes);
    }
    self->log_bytes += (uint32_t)(3 + bytes);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */
bool __real_pl_gcm_init(pl_gcm *gcm, const uint8_t *key, uint8_t key_bytes, const uint8_t *salt);
bool __wrap_pl_gcm_init(pl_gcm *gcm, const uint8_t *key, uint8_t key_bytes, const uint8_t *salt) {
    log_event(running, EVENT_KEY, key, key_bytes, salt, PL_SALT_BYTES);
    return __real_pl_gcm_init(gcm, key, key_bytes, salt);
}

/* A frame counts as accepted if it changed any byte of the link. */
void __real_pl_downlink_receive(pl_link *link, uint8_t *frame, uint16_t bytes);
void __wrap_pl_downlink_receive(pl_link *link, uint8_t *frame, uint16_t bytes) {
    uint8_t before[sizeof *link];
    uint8_t as_received[PL_MAX_FRAME_BYTES];
    memcpy(before, link, sizeof before);
    memcpy(as_received, frame, bytes);
    __real_pl_downlink_receive(link, frame, bytes);
    if (memcmp(before, (const uint8_t *)link, sizeof before) != 0) {
        log_event(running, EVENT_ACCEPTED, as_received, bytes, NULL, 0);
    }
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void fill_entropy(void *context, uint8_t *out, uint8_t bytes) {
    host_node *self = context;
    while (bytes--) {
        self->entropy_state = self->entropy_state * 6364136223846793005U + 1442695040888963407U;
        *out++ = self->options.entropy_seed == 0 ? 0 : (uint8_t)(self->entropy_state >> 56);
    }
}

static int16_t read_byte(void *context) {
    host_node *self = context;
    if (self->inbox_read == self->inbox_bytes) {
        self->inbox_read = self->inbox_bytes = 0;
        return -1;
    }
    return self->inbox[self->inbox_read++];
}

static void write_bytes(void *context, const uint8_t *bytes, uint16_t count) {
    log_event(context, EVENT_SENT, bytes, count, NULL, 0);
}

static bool is_sending(void *context) {
    return ((const host_node *)context)->sending;
}

static void send_datagram(void *context, uint16_t bytes) {
    write_bytes(context, ((const host_node *)context)->buffer, bytes);
}

/* The inbox holds one datagram, since each delivery is followed by a poll. */
static uint16_t receive_datagram(void *context, uint8_t **frame) {
    host_node *self = context;
    size_t bytes = self->inbox_bytes;
    self->inbox_bytes = 0;
    if (bytes == 0 || bytes > self->options.mtu) {
        return 0;
    }
    free(self->frame);
    *frame = self->frame = malloc(bytes);
    memcpy(self->frame, self->inbox, bytes);
    return (uint16_t)bytes;
}

static uint8_t datagram_activity(void *context) {
    return is_sending(context) ? PL_SENDING : 0;
}

static uint8_t run_command(void *context, uint8_t content, const uint8_t *payload, uint16_t bytes) {
    host_node *self = context;
    log_event(self, EVENT_COMMAND, &content, 1, payload, bytes);
    return self->command_result;
}

static uint8_t describe(void *context, uint8_t index, uint8_t part[PL_DESCRIPTION_PART_BYTES]) {
    const host_node *self = context;
    size_t at = (size_t)index * PL_DESCRIPTION_PART_BYTES;
    size_t left = at < self->description_bytes ? self->description_bytes - at : 0;
    size_t bytes = left < PL_DESCRIPTION_PART_BYTES ? left : PL_DESCRIPTION_PART_BYTES;
    memcpy(part, self->description + at, bytes);
    return (uint8_t)bytes;
}

host_node *host_new(const host_options *options) {
    host_node *self = calloc(1, sizeof *self);
    self->options = *options;
    self->entropy_state = options->entropy_seed;
    self->buffer = malloc(options->serial ? PL_SERIAL_BUFFER_BYTES(options->mtu) : options->mtu);
    self->queue = malloc(options->queue_bytes);
    memory_init(&self->memory, options->slots_per_page, options->pages);
    self->storage = memory_storage(&self->memory);
    self->entropy = (pl_entropy){self, fill_entropy};
    self->stream = (pl_stream){self, read_byte, write_bytes, is_sending};
    self->datagrams = (pl_transport){
        .context = self,
        .outgoing = self->buffer,
        .send = send_datagram,
        .receive = receive_datagram,
        .activity = datagram_activity,
        .mtu = options->mtu,
        .latency_ms = options->latency_ms,
        .bit_rate = options->bit_rate,
    };
    self->settings = (pl_settings) {
        .identity = self->identity,
        .transport = options->serial ? &self->serial.transport : &self->datagrams,
        .storage = &self->storage, .entropy = &self->entropy, .queue = self->queue,
        .queue_bytes = options->queue_bytes, .heartbeat_s = options->heartbeat_s,
        .sleeps = options->sleeps, .context = self, .on_command = run_command, .describe = describe,
#if PL_GATHERING
        .gather_readings = options->gather_readings, .gather_s = options->gather_s,
#endif
    };
    memory_init(&self->keys, 1, 16);
    return self;
}

/* These take effect at the next boot. */
memory *host_fit_keys(host_node *self, uint16_t slots_per_page, uint16_t pages, uint8_t traits) {
    memory_init(&self->keys, slots_per_page, pages);
    self->keys.traits = traits;
    return &self->keys;
}

#if PL_FORWARD_SECRET
/* Each byte is a step of the key records' memory, so that a cut can come between any two. */
static void zero_identity(const uint8_t *from, uint8_t bytes) {
    for (uint8_t *byte = running->identity + (from - running->identity); bytes--; byte++) {
        if (*byte != 0) {
            memory_step(&running->keys);
            *byte = 0;
        }
    }
}

void host_let_zero_identity(host_node *self) {
    self->settings.zero_flash = zero_identity;
}
#endif

#if PL_FIRMWARE_REPORT
void host_fit_report(host_node *self, const uint8_t *report, uint8_t reset_cause) {
    self->settings.firmware_report = report;
    self->settings.reset_cause = reset_cause;
}
#endif

#if PL_UPDATES
void host_fit_updater(host_node *self, struct pl_updater *updater, uint16_t trial_s) {
    self->settings.updater = updater;
    self->settings.trial_s = trial_s;
}

bool host_awaits_restart(const host_node *self) {
    return pl_link_awaits_restart(&self->link);
}

void host_save_readings(host_node *self) {
    pl_link_save_readings(&self->link);
}

uint32_t host_losses_at_restart(const host_node *self) {
    return pl_link_losses_at_restart(&self->link);
}
#endif

void host_free(host_node *self) {
    free(self->frame);
    free(self->buffer);
    free(self->queue);
    free(self);
}

pl_status host_boot(host_node *self, uint32_t now_ms) {
    const host_options *options = &self->options;
    running = self;
    self->inbox_read = self->inbox_bytes = 0;
#if PL_BACKLOG
    if (self->chip != NULL) {
        self->chip_region = log_chip_region(self->chip);
        (void)pl_log_open(&self->chip_log, &self->chip_region, pl_log_owner_of(self->identity));
        self->settings.backlog = &self->chip_log;
        self->settings.backlog_drops_newest = self->chip->drops_newest;
        self->settings.backlog_all = self->chip->writes_all;
    }
#endif
#if PL_FORWARD_SECRET
    self->settings.keys = memory_region(&self->keys);
#endif
    if (options->serial) {
        pl_serial_init(&self->serial, &self->stream, self->buffer, options->mtu, options->bit_rate);
        self->serial.transport.latency_ms = options->latency_ms;
    }
    return options->one_way ? pl_one_way_init(&self->sender, &self->settings, now_ms)
                            : pl_link_init(&self->link, &self->settings, now_ms);
}

/* It takes effect at the next boot. */
void host_fit_chip(host_node *self, log_chip *chip) {
    self->chip = chip;
}

static void catch_cuts(host_node *self, jmp_buf *on_cut) {
    self->memory.on_cut = self->keys.on_cut = on_cut;
    if (self->chip != NULL) {
        self->chip->on_cut = on_cut;
    }
}

pl_status host_initialise_counter(host_node *self, const uint8_t *identity) {
    return pl_one_way_initialise_counter(identity, &self->storage);
}

pl_status host_send(host_node *self, uint32_t now_ms, uint8_t content, const uint8_t *payload,
                    uint16_t bytes, bool confirmed) {
    return self->options.one_way
               ? pl_one_way_send_at(&self->sender, now_ms, content, payload, bytes)
               : pl_link_send(&self->link, now_ms, content, payload, bytes, confirmed);
}

static uint32_t poll_until_idle(host_node *self, uint32_t now_ms) {
    uint32_t wait_ms = 0;
    for (int polls = 0; wait_ms == 0; polls++) {
        if (polls == 1000) {
            abort(); /* a real node would never sleep */
        }
        wait_ms = self->options.one_way ? pl_one_way_poll(&self->sender, now_ms)
                                        : pl_link_poll(&self->link, now_ms);
    }
    return wait_ms;
}

/* Hands over a datagram or some of the byte stream, and polls. After a power cut, boot again. */
uint32_t host_poll(host_node *self, uint32_t now_ms, const uint8_t *received, uint16_t bytes) {
    jmp_buf on_cut;
    running = self;
    if (self->inbox_bytes + bytes > INBOX_BYTES) {
        self->inbox_read = self->inbox_bytes = 0; /* a stopped link reads nothing */
    }
    memcpy(self->inbox + self->inbox_bytes, received, bytes);
    self->inbox_bytes += bytes;
    catch_cuts(self, &on_cut);
    if (setjmp(on_cut) != 0) {
        catch_cuts(self, NULL);
        log_event(self, EVENT_POWER_CUT, NULL, 0, NULL, 0);
        return PL_NEVER;
    }
    uint32_t wait_ms = poll_until_idle(self, now_ms);
    catch_cuts(self, NULL);
    return wait_ms;
}

void host_cut_power_after(host_node *self, int32_t steps, uint8_t tear) {
    self->memory.steps_to_cut = steps;
    self->memory.tear = (memory_tear)(tear % TEARS);
}

void host_cut_power_in_keys_after(host_node *self, int32_t steps, uint8_t tear) {
    self->keys.steps_to_cut = steps;
    self->keys.tear = (memory_tear)(tear % TEARS);
}

const uint8_t *host_link_memory(const host_node *self, uint32_t *bytes) {
    *bytes = sizeof self->link;
    return (const uint8_t *)&self->link;
}

void host_slept(host_node *self, uint32_t slept_ms) {
    pl_link_slept(&self->link, slept_ms);
}

void host_flush(host_node *self) {
    if (self->options.one_way) {
        pl_one_way_flush(&self->sender);
    } else {
        pl_link_flush(&self->link);
    }
}

pl_status host_error(const host_node *self) {
    return self->options.one_way ? pl_one_way_error(&self->sender) : pl_link_error(&self->link);
}

#if PL_BACKLOG
pl_status host_backlog_error(const host_node *self) {
    return pl_link_backlog_error(&self->link);
}

pl_log *host_chip_log(host_node *self) {
    return &self->chip_log;
}
#endif

bool host_connected(const host_node *self) {
    return pl_link_connected(&self->link);
}

bool host_listening(const host_node *self) {
    return self->options.one_way ? pl_one_way_busy(&self->sender) : pl_link_listening(&self->link);
}

bool host_drained(const host_node *self) {
    return self->options.one_way ? pl_one_way_drained(&self->sender) : pl_link_drained(&self->link);
}

/* True while the link has a frame ready, and listens before it talks. */
bool host_contending(const host_node *self) {
    return self->link.medium.contending;
}

/* True while the link waits for an answer, or for its first turn after the boot. */
bool host_waiting(const host_node *self) {
    return self->link.flight.type != 0 || self->link.phase == PL_PHASE_STARTING;
}

uint16_t host_queued_bytes(const host_node *self) {
    return self->options.one_way ? self->sender.queue.used : self->link.queue.used;
}

uint32_t host_records_written(const host_node *self) {
    return self->memory.records_written;
}

/* These three move a counter on, as if the node had run for years. */

void host_skip_sequence_to(host_node *self, uint32_t number) {
    if (number > self->link.sealer.next) {
        self->link.sealer.next = number;
    }
}

void host_skip_messages_to(host_node *self, uint32_t number) {
    if (number > self->link.readings.oldest && !self->link.readings.oldest_sent) {
        self->link.readings.oldest = number;
    }
}

void host_skip_mark_to(host_node *self, uint32_t number) {
    if (number > self->link.commands.highest_run && !self->link.commands.result_pending) {
        self->link.commands.highest_run = number;
    }
}
