/* The journal uses the first 16 KB of each of its sectors, and the key records the next 16 KB. In
 * the small sectors that a node with slots gives them, each has 8 KB.
 *
 * An erase clears both, so each side's erase is left undone while the sector holds the other's
 * newest record. Both write only to blank slots, and go on to the next sector if they find none.
 * Of three sectors, one always holds the newest record of neither. */
#ifndef PAGELINK_STM32F4_SHARED_SECTORS_H
#define PAGELINK_STM32F4_SHARED_SECTORS_H

#include <stdbool.h>
#include <stdint.h>

/* `offset` is that of a sector within the journal's partition. */
bool pl_stm_sector_holds_keys(uint32_t offset);

/* The erase itself, with no such check. */
void pl_stm_erase_sector(uint32_t address);

#endif
