/* A model of the NOR flash that holds two slots. It tears, and it aborts if a rule is broken. */
#ifndef SLOT_FLASH_H
#define SLOT_FLASH_H

#include <setjmp.h>

#include <pagelink/slots.h>

enum {
    FLASH_MOST_WORDS = 2 * 512 * 1024 / 4,
    FLASH_NO_CUT = -1
};

/* What becomes of the bits that a cut write or erase was to change. A weak bit reads at random
 * until it is written to 0 or erased. */
typedef enum flash_tear {
    NONE_CHANGED,
    FEW_CHANGED,
    HALF_CHANGED,
    MOST_CHANGED,
    ONE_WEAK_OF_NONE,
    ONE_WEAK_OF_ALL,
    HALF_WEAK,
    STRETCHES_CHANGED, /* an erase spares some records whole; a write is done */
    FLASH_TEARS
} flash_tear;

typedef struct flash_word {
    uint32_t bits;
    uint32_t weak;
    uint8_t writes; /* whole ones, since the last erase */
    bool torn;
} flash_word;

/* Offsets run through slot 0 and on through slot 1. */
typedef struct flash_range {
    uint32_t from;
    uint32_t to;
} flash_range;

typedef struct slot_flash {
    uint32_t slot_bytes;
    uint32_t page_bytes;
    flash_range open[2];  /* where the code that runs now may write and erase */
    flash_range worn;     /* takes no write and no erase */
    bool takes_any_value; /* for a gateway that changes its bytes, or a forged trailer */
    int32_t operations_to_cut;
    bool counts_trailers_only;
    flash_tear tear;
    jmp_buf on_cut;
    bool cut_in_trailer;
    bool cut_in_erase;
    uint32_t operations;
    uint32_t erases;
    uint64_t noise;
    pl_region regions[2];
    flash_word words[FLASH_MOST_WORDS];
} slot_flash;

extern slot_flash flash;

void flash_init(uint32_t page_bytes, uint32_t slot_bytes);
/* As a debugger would: past every rule. */
void flash_put(uint32_t offset, const uint8_t *data, uint32_t bytes);
void flash_get(uint32_t offset, uint8_t *out, uint32_t bytes);
flash_range flash_slot(uint8_t slot);
flash_range flash_trailer(uint8_t slot);
uint32_t flash_random(void);
void demand(bool holds, const char *complaint);

#endif
