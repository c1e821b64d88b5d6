#include "endpoint.h"

#include <pagelink/link.h>

#include "radio_link.h"
#if PL_UPDATES
#include "updates.h"
#endif

static pl_link link;

pl_status pl_endpoint_init(const pl_node_setup *setup, uint32_t now_ms) {
    uint32_t refused_early = link.losses.counted - link.losses.reported;
    pl_status status = pl_link_init(&link, pl_endpoint_settings(setup), now_ms);
    link.losses.counted = refused_early;
    return status;
}

pl_status pl_endpoint_send(uint32_t now_ms, uint8_t content, const uint8_t *payload, uint16_t bytes,
                           bool confirmed) {
    return pl_link_send(&link, now_ms, content, payload, bytes, confirmed);
}

#if PL_WIDE_READINGS
uint8_t *pl_endpoint_draft(uint16_t *room) {
    return pl_link_draft(&link, room);
}
#endif

void pl_endpoint_flush(void) {
    pl_link_flush(&link);
}

uint32_t pl_endpoint_poll(uint32_t now_ms) {
    return pl_radio_link_polled(pl_link_poll(&link, now_ms));
}

void pl_endpoint_count_lost(uint32_t readings) {
    pl_link_count_lost(&link, readings);
}

void pl_endpoint_space_tries(uint32_t ms) {
    pl_link_space_tries(&link, ms);
}

void pl_endpoint_hold(uint32_t ms) {
    pl_link_hold(&link, ms);
}

void pl_endpoint_slept(uint32_t slept_ms) {
    pl_radio_link_slept(slept_ms);
    pl_link_slept(&link, slept_ms);
}

void pl_endpoint_missed_time(void) {
    pl_link_missed_time(&link);
}

bool pl_endpoint_listening(void) {
    return pl_link_listening(&link);
}

bool pl_endpoint_connected(void) {
    return pl_link_connected(&link);
}

bool pl_endpoint_drained(void) {
    return pl_link_drained(&link);
}

#if PL_UPDATES
bool pl_endpoint_awaits_restart(void) {
    return pl_link_awaits_restart(&link);
}

void pl_endpoint_save_readings(void) {
    pl_link_save_readings(&link);
}

uint32_t pl_endpoint_losses_at_restart(void) {
    return pl_link_losses_at_restart(&link);
}
#endif

#if PL_BACKLOG
/* One byte that the link's task writes, so no lock is needed. */
pl_status pl_node_backlog_error(void) {
    return pl_link_backlog_error(&link);
}
#endif

pl_status pl_endpoint_error(void) {
    return pl_link_error(&link);
}
