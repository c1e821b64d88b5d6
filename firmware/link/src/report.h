/* The firmware report (SPEC section 20), which the gateway asks for once in a stream. */
#ifndef PAGELINK_REPORT_H
#define PAGELINK_REPORT_H

#include <stdbool.h>
#include <stdint.h>

#include <pagelink/flash.h>
#include <pagelink/link.h>

#if PL_FIRMWARE_REPORT

#include "phases.h"
#include "wire.h"

/* Comes with the ACK of STATE. */
static inline void pl_report_note_flags(pl_link *link, uint8_t ack_flags) {
    const uint8_t *report = link->settings->firmware_report;
    link->session.report_left =
        ack_flags & PL_ACK_REPORT && report != NULL ? pl_flash_byte(report) : 0;
}

static inline bool pl_report_is_owed(const pl_link *link) {
    return link->phase >= PL_PHASE_DESCRIBE && link->session.report_left > 0;
}

uint16_t pl_report_write_part(pl_link *link, uint8_t *body);
pl_outcome pl_report_part_delivered(pl_link *link, uint8_t ack_flags);

#endif

#endif
