/* The flash's partitions. Erasing a large sector stalls the CPU for a second or two. */
#include "mapped_flash.h"
#include "shared_sectors.h"
#if PL_UPDATES
#include "waits.h"
#endif

#define FLASH_ACR 0x40023C00U
#define FLASH_KEYR 0x40023C04U
#define FLASH_SR 0x40023C0CU
#define FLASH_CR 0x40023C10U
#define KEY_1 0x45670123U
#define KEY_2 0xCDEF89ABU
#define DATA_CACHE_ON (1U << 10)
#define DATA_CACHE_RESET (1U << 12)
#define ERROR_FLAGS 0x1F3U
#define BUSY (1U << 16)
#define PROGRAM 1U
#define ERASE_SECTOR (1U << 1)
#define SECTOR(number) ((number) << 3)
#define BY_WORDS (2U << 8) /* needs a supply of 2.7 V or more */
#define START (1U << 16)
#define LOCKED (1U << 31)

/* The flash is aligned to 1 MB. It has four sectors of 16 KB, one of 64 KB, and then 128 KB ones.
 */
static inline uint32_t sector_at(uint32_t address) {
    uint32_t kilobytes = address / 1024 % 1024;
    return kilobytes < 64 ? kilobytes / 16 : 4 + kilobytes / 128;
}

static void wait_until_idle(void) {
    while (REGISTER(FLASH_SR) & BUSY) {
    }
}

static void begin(uint32_t operation) {
    wait_until_idle();
    if (REGISTER(FLASH_CR) & LOCKED) {
        REGISTER(FLASH_KEYR) = KEY_1;
        REGISTER(FLASH_KEYR) = KEY_2;
    }
    REGISTER(FLASH_SR) = ERROR_FLAGS; /* one left over would block the operation */
    REGISTER(FLASH_CR) = BY_WORDS | operation;
}

/* The read-back must see the cells, not what the application's data cache remembers of them. */
static void end(void) {
    wait_until_idle();
    REGISTER(FLASH_CR) = LOCKED;
    uint32_t access = REGISTER(FLASH_ACR);
    REGISTER(FLASH_ACR) = access & ~DATA_CACHE_ON;
    REGISTER(FLASH_ACR) = (access & ~DATA_CACHE_ON) | DATA_CACHE_RESET;
    REGISTER(FLASH_ACR) = access & ~DATA_CACHE_ON;
    REGISTER(FLASH_ACR) = access;
}

static inline void write_flash(void *start, uint32_t offset, const uint8_t *data, uint16_t count) {
    begin(PROGRAM);
    for (uint32_t at = 0; at < count; at += 4) {
        uint32_t word = 0;
        memcpy(&word, &data[at], sizeof word);
        REGISTER((uint32_t)start + offset + at) = word;
        __sync_synchronize(); /* or BUSY could be read before the write has left the core */
        wait_until_idle();
    }
    end();
}

static inline __attribute__((always_inline)) void erase_sector(uint32_t address) {
#if PL_UPDATES
    pl_watchdog_reload(); /* no tick is counted meanwhile, so two erases could put a feed off */
#endif
    uint32_t operation = ERASE_SECTOR | SECTOR(sector_at(address));
    begin(operation);
    REGISTER(FLASH_CR) = BY_WORDS | operation | START;
    end();
}

#ifdef PL_SHARED_SECTORS
void pl_stm_erase_sector(uint32_t address) {
    erase_sector(address);
}
#endif

static inline void erase_flash(void *start, uint32_t offset) {
#ifdef PL_SHARED_SECTORS
    if (start == pl_partition_journal.context && pl_stm_sector_holds_keys(offset)) {
        return;
    }
#endif
    erase_sector((uint32_t)start + offset);
}

PL_FLASH_PARTITIONS(FLASH_REGION)
PL_DEFINE_BOARD_STORAGE();
DEFINE_ZERO_FLASH()
