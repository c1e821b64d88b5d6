/* A link, and a gateway that holds its keys and says anything, at any time. No command may run
 * twice, frame numbers must rise within a session, and no two HELLOs in a row bear challenges. */
#ifndef GATEWAY_H
#define GATEWAY_H

#include <pagelink/cmac.h>
#include <pagelink/link.h>

#include "downlink.h"
#include "phases.h"
#include "rig.h"
#include "timers.h"
#include "wire.h"

enum {
    STEP_WAIT,
    STEP_READING,
    STEP_FORGERY,
    STEP_SEALED,
    STEP_ANSWER,
    STEP_REPLAY,
    STEP_COMMAND,
    STEP_EXCHANGE,
    STEPS
};
enum {
    TAG_BYTES = 12,
    HELLO_BYTES = 32
};

static struct session {
    rig port;
    pl_link link;
    uint32_t now_ms;
    uint32_t next_down;
    uint32_t next_up;
    uint32_t last_command;
    uint32_t mark; /* for the ACK of a REOPEN */
    uint32_t uplink_at_ms;
    uint8_t hello[HELLO_BYTES];
    uint8_t frame[RIG_MTU];
    uint16_t frame_bytes;
} run;

static uint8_t on_command(void *context, uint8_t content, const uint8_t *payload, uint16_t bytes) {
    (void)context;
    require(run.link.commands.highest_run > run.last_command);
    REACHED_IF(run.last_command > 0, "a second command");
    run.last_command = run.link.commands.highest_run;
    return pl_link_send(&run.link, run.now_ms, content, payload, bytes, true);
}

static uint8_t describe(void *context, uint8_t index, uint8_t part[PL_DESCRIPTION_PART_BYTES]) {
    (void)context;
    memset(part, index, PL_DESCRIPTION_PART_BYTES);
    return index < 2 ? PL_DESCRIPTION_PART_BYTES : 0;
}

static void poll(void) {
    const uint8_t *sent = run.port.outgoing;
    run.port.sent_bytes = 0;
    (void)pl_link_poll(&run.link, run.now_ms);
    REACHED_IF(pl_link_connected(&run.link) &&
                   run.link.session.described_bytes == run.link.description.bytes,
               "a whole description");
    REACHED_IF(run.link.readings.oldest > 1, "two readings delivered");
    REACHED_IF(run.link.losses.reported > 0, "a loss reported");
    REACHED_IF(run.link.commands.highest_run > 0 && !run.link.commands.result_pending,
               "a result delivered");
    REACHED_IF(run.link.readings.has_stream_id && run.link.phase == PL_PHASE_HELLO,
               "a second handshake");
    REACHED_IF(!run.link.readings.has_stream_id && run.last_command > 0, "the end of a stream");
    if (!run.link.readings.has_stream_id) {
        run.last_command = 0;
    }
    if (run.port.sent_bytes > 0 && sent[0] == PL_HELLO) {
        uint32_t challenge = pl_get(sent + PL_NUMBER_AT, 3);
        require(challenge < PL_SEQUENCE_LIMIT &&
                (challenge == 0 || pl_get(run.hello + PL_NUMBER_AT, 3) == 0));
        memcpy(run.hello, sent, HELLO_BYTES);
        run.next_up = 0;
    } else if (run.port.sent_bytes > 0) {
        require(pl_get(sent + PL_NUMBER_AT, 3) == run.next_up++);
        run.uplink_at_ms = run.now_ms;
    }
}

/* From the heap and of its exact size, so that ASan sees any access past the frame. */
static void deliver(void) {
    run.port.incoming = malloc(run.frame_bytes + !run.frame_bytes);
    run.port.incoming_bytes = run.frame_bytes;
    memcpy(run.port.incoming, run.frame, run.frame_bytes);
    poll();
    free(run.port.incoming);
}

static void write_header(uint8_t type, uint32_t number) {
    run.frame[0] = type;
    memcpy(run.frame + PL_NODE_ID_AT, run.link.sealer.node_id, 4);
    pl_put(run.frame + PL_NUMBER_AT, 3, number | PL_SEQUENCE_LIMIT);
}

static void seal(uint8_t type, uint16_t body_bytes) {
    uint8_t *body = run.frame + PL_HEADER_BYTES;
    write_header(type, run.next_down++);
    require(pl_gcm_seal(&run.link.sealer.gcm, run.frame + PL_NUMBER_AT, run.frame, PL_HEADER_BYTES,
                        body, body_bytes, body + body_bytes, TAG_BYTES));
    run.frame_bytes = PL_HEADER_BYTES + body_bytes + TAG_BYTES;
}

static void welcome(void) {
    uint8_t transcript[HELLO_BYTES + 20];
    write_header(PL_WELCOME, 0);
    memcpy(transcript, run.hello, HELLO_BYTES);
    memcpy(transcript + HELLO_BYTES, run.frame, 20);
    pl_cmac(&run.link.sealer.gcm.aes, transcript, sizeof transcript, run.frame + 20);
    run.frame_bytes = HELLO_BYTES;
}

static void answer(uint8_t flags) {
    uint8_t *body = run.frame + PL_HEADER_BYTES;
    if (run.link.phase == PL_PHASE_HELLO) {
        welcome();
    } else if (pl_phase_has_session(run.link.phase)) {
        body[0] = flags;
        body[1] = run.link.flight.type & PL_TYPE_MASK;
        pl_put(body + 2, 3, run.link.flight.reference);
        pl_put(body + PL_ACK_BYTES, 4, run.mark);
        seal(PL_ACK, run.link.flight.type == PL_REOPEN ? PL_REOPEN_ACK_BYTES : PL_ACK_BYTES);
    }
}

/* Random bytes would hardly ever name a fresh uplink. The number is near the mark, or the last. */
static void command(uint8_t argument) {
    uint8_t *body = run.frame + PL_HEADER_BYTES;
    pl_put(body, 3,
           argument >= 0xF0 ? PL_MAX_24_BITS : run.link.commands.highest_run + (argument & 3) - 1);
    pl_put(body + 3, 3, run.link.sealer.next - (argument >> 2 & 3));
    body[6] = argument >> 4 & 3;
    seal(PL_COMMAND, PL_COMMAND_PREFIX_BYTES + (argument >> 6));
}

static void pass_time_until_it_sends(void) {
    run.port.sent_bytes = 0;
    while (run.port.sent_bytes == 0) {
        run.now_ms += run.link.clock.timers_ms[PL_TIMER_HOLD] + 500;
        poll();
    }
}

static void take_step(input *from, uint8_t step, uint8_t argument) {
    if (step == STEP_WAIT) {
        run.now_ms += (uint32_t)(argument & 0x0F) << (argument >> 4) * 7 / 4;
        poll();
        return;
    }
    if (step == STEP_READING) {
        (void)pl_link_send(&run.link, run.now_ms, 0, run.frame, argument % RIG_MTU, argument < 128);
        return;
    }
    if (step == STEP_FORGERY) {
        run.frame_bytes = argument % (RIG_MTU + 1);
        next_bytes(from, run.frame, run.frame_bytes);
    } else if (step == STEP_SEALED && pl_phase_has_session(run.link.phase)) {
        uint16_t body_bytes = argument % (RIG_MTU - PL_HEADER_BYTES - TAG_BYTES + 1);
        run.next_down += (uint32_t)(int8_t)next_byte(from);
        next_bytes(from, run.frame + PL_HEADER_BYTES, body_bytes);
        seal((uint8_t)(PL_WELCOME + next_byte(from) % (PL_UPDATES ? 15 : 8)), body_bytes);
    } else if (step == STEP_ANSWER) {
        answer(argument);
    } else if (step == STEP_COMMAND && pl_phase_has_session(run.link.phase)) {
        command(argument);
    } else if (step == STEP_EXCHANGE) {
        pass_time_until_it_sends();
        if (argument < 128) {
            answer(argument);
        }
    }
    deliver();
}

static inline void init_port(void) {
    run = (struct session){.now_ms = UINT32_MAX - 5000};
    rig_init(&run.port);
    run.port.settings.on_command = on_command;
    run.port.settings.describe = describe;
}

/* Starts in any phase, since random steps would rarely get to the later ones. */
static inline void boot(uint8_t phases) {
    run.last_command = 0;
    memset(run.hello, 0, sizeof run.hello);
    require(pl_link_init(&run.link, &run.port.settings, run.now_ms) == PL_OK);
    for (; phases > 0; phases--) {
        take_step(NULL, STEP_EXCHANGE, 0);
    }
}

#endif
