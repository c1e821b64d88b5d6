/* The bootloader and the updater on the modelled flash. Each call opens only the flash that it has
 * a right to change. */
#ifndef SLOT_NODE_H
#define SLOT_NODE_H

#include <pagelink/boot.h>
#include <pagelink/updater.h>

#include "slot_flash.h"

enum {
    NODE_ARGUMENTS = 6
};

extern pl_slots node_slots;
extern pl_updater node_updater;
extern uint32_t node_signs_of_life;

void node_init(uint32_t page_bytes, uint32_t slot_bytes, const uint32_t addresses[2],
               const char *board, const pl_signer_block *signer);
/* The page's size, the slot's size, two addresses, the board, and the signer block in hex. */
void node_init_from(char **arguments);
uint32_t node_from_hex(const char *text, uint8_t *out, uint32_t room);

/* Runs the bootloader, and opens the updater if it starts an image. */
pl_boot_choice node_boot(uint8_t reset_cause);
bool node_take_offer(const uint8_t id[PL_TRANSFER_ID_BYTES], uint32_t bytes);
bool node_take_chunk(const uint8_t *data, uint16_t bytes);
void node_confirm(void);

#endif
