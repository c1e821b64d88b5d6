#include "report.h"

#if PL_FIRMWARE_REPORT

#include "sealer.h"

/* An ACK bears only the low 24 bits of the flight's reference, so the part's length rides above. */
#define PART_BYTES_SHIFT 24

/* Readings wait behind the report, so its parts must pass a gateway whose MTU is below the node's.
 * Only one that takes batches has said that it is not. */
static uint8_t report_part_bytes(const pl_link *link) {
    uint16_t room = PL_LONGEST_FIXED_BODY_BYTES;
#if PL_ENTRIES
    if (link->session.takes_batches) {
        room = pl_sealer_room(&link->sealer, link->settings->transport);
    }
#endif
    room -= PL_FIRMWARE_PREFIX_BYTES;
    return link->session.report_left < room ? link->session.report_left : (uint8_t)room;
}

uint16_t pl_report_write_part(pl_link *link, uint8_t *body) {
    const pl_settings *settings = link->settings;
    uint8_t position = pl_flash_byte(settings->firmware_report) - link->session.report_left;
    uint8_t bytes = report_part_bytes(link);
    link->flight.reference = (uint32_t)bytes << PART_BYTES_SHIFT | position;
    body[0] = position;
    body[1] = settings->reset_cause;
    pl_flash_copy(body + PL_FIRMWARE_PREFIX_BYTES, settings->firmware_report + position, bytes);
    return PL_FIRMWARE_PREFIX_BYTES + bytes;
}

pl_outcome pl_report_part_delivered(pl_link *link, uint8_t ack_flags) {
    (void)ack_flags;
    link->session.report_left -= (uint8_t)(link->flight.reference >> PART_BYTES_SHIFT);
    return PL_STEP_DONE;
}

#endif
