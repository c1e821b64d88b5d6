#include "session.h"

#include <string.h>

#include <pagelink/secret.h>

#include "backlog.h"
#include "bytes.h"
#include "exchange.h"
#include "flight.h"
#include "handshake.h"
#include "heartbeat.h"
#include "keyring.h"
#include "readings.h"
#include "report.h"
#include "sealer.h"
#include "timers.h"
#include "timing.h"
#include "wire.h"

enum {
    STATE_EXTENSIONS = (PL_ENTRIES ? PL_STATE_BATCHES : 0) |
                       (PL_TIMED_COMMANDS ? PL_STATE_TIMED_COMMANDS : 0) |
                       (PL_FAST_RETURN ? PL_STATE_RESET : 0)
};

bool pl_session_needs_restart(const pl_link *link) {
#if PL_FORWARD_SECRET
    if (link->phase == PL_PHASE_EXCHANGE) {
        return pl_flight_exhausted(&link->flight);
    }
#endif
    if (!pl_phase_has_session(link->phase)) {
        return link->phase == PL_PHASE_STARTING;
    }
#if PL_FORWARD_SECRET
    if (link->clock.timers_ms[PL_TIMER_SESSION] == 0) {
        return true;
    }
#endif
    return pl_flight_exhausted(&link->flight) || pl_sealer_spent(&link->sealer) ||
           pl_readings_offset(link) > UINT16_MAX;
}

/* Not inlined, so that the stack of the journal does not add to that of a send. */
PL_NOINLINE void pl_session_restart(pl_link *link) {
    pl_flight_abandon(&link->flight);
    pl_sealer_forget(&link->sealer);
#if PL_FORWARD_SECRET
    pl_exchange_forget(link);
    pl_exchange_rest(link);
#endif
    link->error = pl_handshake_begin(link);
    link->phase = link->error == PL_OK ? PL_PHASE_HELLO : PL_PHASE_STOPPED;
}

PL_NOINLINE bool pl_session_derive(pl_link *link) {
    pl_readings *readings = &link->readings;
    pl_session_secret secret;
    if (!pl_handshake_resume(link, secret, readings->has_stream_id ? NULL : readings->stream_id)) {
        return false;
    }
    pl_sealer_install(&link->sealer, secret, secret + link->sealer.key_bytes);
    pl_wipe(secret, sizeof secret);
#if PL_FORWARD_SECRET
    pl_exchange_forget(link);
    link->clock.timers_ms[PL_TIMER_SESSION] = PL_SESSION_LIFETIME_MS;
#endif
#if PL_BACKLOG
    if (!readings->has_stream_id) {
        pl_backlog_name_stream(link);
    }
    memset(&link->backlog.drain, 0, sizeof link->backlog.drain);
#endif
    readings->has_stream_id = true;
    /* The session lies over the node's nonce, so no second WELCOME can install this key again. */
    memset(&link->session, 0, sizeof link->session);
    link->session.base = readings->oldest;
    link->flight.reference = 0; /* for both OPEN and STATE */
    link->clock.timers_ms[PL_TIMER_FRESH] = 0;
    return true;
}

uint16_t pl_session_write_open(pl_link *link, uint8_t *body) {
    memcpy(body, link->readings.stream_id, sizeof link->readings.stream_id);
    pl_put(body + 8, 4, link->session.base);
    return 12;
}

pl_outcome pl_session_open_delivered(pl_link *link, uint8_t ack_flags) {
#if PL_FORWARD_SECRET
    link->keyring.scalars = 0;
#else
    (void)link;
#endif
    (void)ack_flags;
    return PL_STEP_DONE;
}

uint16_t pl_session_write_state(pl_link *link, uint8_t *body) {
    const pl_settings *settings = link->settings;
    pl_put(body, 3, link->commands.highest_run);
    pl_put(body + 3, 4, link->description.hash);
    pl_put(body + 7, 2, pl_heartbeat_interval_s(settings));
    pl_put(body + 9, 2, settings->transport->mtu);
    body[11] = (settings->sleeps ? 0 : PL_STATE_LISTENING) |
               (link->description.bytes > 0 ? PL_STATE_DESCRIBED : 0) | STATE_EXTENSIONS;
#if PL_BACKLOG
    body[11] |= settings->backlog != NULL ? PL_STATE_BACKLOG : 0;
#endif
#if PL_FORWARD_SECRET
    body[11] |= pl_keyring_holds_older(link) ? PL_STATE_OLDER_KEY : 0;
#endif
#if PL_FIRMWARE_REPORT
    body[11] |= settings->firmware_report != NULL ? PL_STATE_REPORT : 0;
#endif
    return 12;
}

pl_outcome pl_session_state_delivered(pl_link *link, uint8_t ack_flags) {
#if PL_ENTRIES
    link->session.takes_batches = ack_flags & PL_ACK_TAKES_BATCHES;
#endif
#if PL_FIRMWARE_REPORT
    pl_report_note_flags(link, ack_flags);
#endif
    bool wanted = ack_flags & PL_ACK_DESCRIBE && link->description.bytes > 0;
    return wanted ? PL_STEP_MORE_TO_DESCRIBE : PL_STEP_DONE;
}
