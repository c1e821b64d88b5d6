/* Reads the image in a slot (protocol/IMAGES.md). Every byte of it may be hostile. */
#ifndef PAGELINK_BOOT_IMAGE_H
#define PAGELINK_BOOT_IMAGE_H

#include <pagelink/slots.h>

#define PL_IMAGE_PASSES 0U
#define PL_STORAGE_BYTES 7
#define PL_BUILD_ID_BYTES 4
#define PL_DIGEST_BYTES 64
#define PL_SIGNATURE_BYTES 64

/* Places are offsets in the slot. What the image lacks is 0. */
typedef struct pl_image {
    uint32_t version; /* major, minor and patch, from the top byte down */
    uint32_t counter;
    uint32_t covered_bytes;
    uint32_t digest_at;
    uint32_t signature_at;
    uint8_t storage[PL_STORAGE_BYTES];
    uint8_t build_id[PL_BUILD_ID_BYTES];
    bool has_counter;
} pl_image;

/* The length of the longest image. */
static inline uint32_t pl_slot_room(const pl_region *slot) {
    return slot->bytes - PL_TRAILER_BYTES;
}

static inline bool pl_image_reaches(const pl_image *image, uint32_t floor) {
    return image->has_counter && image->counter >= floor;
}

/* Makes the first six checks on the slot's first `bytes`, which must be within its room. Returns
 * PL_IMAGE_PASSES or a refusal. */
uint8_t pl_image_read(pl_image *image, const pl_slots *slots, uint8_t slot, uint32_t bytes);

/* Checks the digest and the signature of an image that has passed pl_image_read. */
uint8_t pl_image_verify(const pl_image *image, const pl_slots *slots, uint8_t slot);

#endif
