/* The part of an image's check that only the bootloader links. */
#include <string.h>

#include <pagelink/boot.h>
#include <pagelink/ed25519.h>
#include <pagelink/sha512.h>

#include "bytes.h"
#include "image.h"

#define PIECE_BYTES 128U
#define BYTES_PER_SIGN_OF_LIFE 4096U

/* Its stack is free again when the signature is checked. */
static PL_NOINLINE void hash(const pl_region *slot, uint32_t bytes,
                             uint8_t digest[PL_DIGEST_BYTES]) {
    pl_sha512 state;
    pl_sha512_init(&state);
    for (uint32_t at = 0; at < bytes; at += PIECE_BYTES) {
        uint8_t piece[PIECE_BYTES];
        uint16_t count = (uint16_t)(bytes - at < PIECE_BYTES ? bytes - at : PIECE_BYTES);
        if (at % BYTES_PER_SIGN_OF_LIFE == 0) {
            pl_boot_keep_alive();
        }
        slot->read(slot->context, at, piece, count);
        pl_sha512_update(&state, piece, count);
    }
    pl_sha512_finish(&state, digest);
}

uint8_t pl_image_verify(const pl_image *image, const pl_slots *slots, uint8_t slot) {
    const pl_region *region = slots->regions[slot];
    uint8_t digest[PL_DIGEST_BYTES];
    uint8_t claimed[PL_SIGNATURE_BYTES];
    hash(region, image->covered_bytes, digest);
    region->read(region->context, image->digest_at, claimed, PL_DIGEST_BYTES);
    if (memcmp(claimed, digest, PL_DIGEST_BYTES) != 0) {
        return PL_REFUSED_ALTERED;
    }
    region->read(region->context, image->signature_at, claimed, PL_SIGNATURE_BYTES);
    pl_boot_keep_alive();
    return pl_ed25519_verify(slots->signer->public_key, claimed, digest, sizeof digest)
               ? PL_IMAGE_PASSES
               : PL_REFUSED_OTHER_SIGNER;
}
