#include "rotation.h"

#if PL_FORWARD_SECRET

#include <string.h>

#include <pagelink/secret.h>

#include "bytes.h"
#include "exchange.h"
#include "flight.h"
#include "keyring.h"
#include "updating.h"
#include "uplink.h"

static bool must_erase(const pl_link *link) {
    return link->session.key_orders & PL_ACK_ERASE_KEYS && pl_keyring_holds_older(link);
}

PL_NOINLINE bool pl_rotation_is_due(const pl_link *link) {
#if PL_UPDATES
    /* An image that may yet be reverted is not trusted with the keys. The orders are kept. */
    if (pl_updating_is_on_trial(link)) {
        return false;
    }
#endif
    return link->phase == PL_PHASE_READY && !link->commands.result_pending &&
           (must_erase(link) || link->session.key_orders & PL_ACK_NEW_KEY);
}

bool pl_rotation_work(pl_link *link) {
    if (!pl_rotation_is_due(link) || !pl_flight_idle(&link->flight)) {
        return false;
    }
    /* The phase is set first, since a failure to store ends in STOPPED. */
    if (must_erase(link)) {
        link->session.described_bytes = 0;
        link->flight.reference = 0;
        link->phase = PL_PHASE_STATE;
        pl_keyring_erase_older(link);
        return true;
    }
    if (link->exchange.position < link->sealer.key_bytes) {
        return false;
    }
    link->phase = PL_PHASE_STARTING;
    pl_keyring_add(link, link->exchange.new_key);
    pl_exchange_forget(link);
    return true;
}

uint16_t pl_rotation_write_request(pl_link *link, uint8_t *body) {
    body[0] = link->exchange.position;
    return PL_POSITION_BYTES;
}

pl_outcome pl_rotation_part_delivered(pl_link *link, uint8_t ack_flags) {
    (void)ack_flags;
    link->exchange.position += PL_KEY_PART_BYTES;
    return PL_STEP_DONE;
}

void pl_rotation_on_part(pl_link *link, uint8_t *body, uint16_t bytes) {
    pl_exchange *exchange = pl_near(&link->exchange);
    if (link->flight.type == PL_KEY_REQUEST && body[0] == exchange->position) {
        memcpy(exchange->new_key + exchange->position, body + PL_POSITION_BYTES, PL_KEY_PART_BYTES);
        pl_uplink_confirm(link, 0);
    }
    pl_wipe(body, bytes);
}

#endif
