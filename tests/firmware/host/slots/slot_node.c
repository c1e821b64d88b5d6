#include "slot_node.h"

#include <stdlib.h>
#include <string.h>

#include <pagelink/ed25519.h>

#define VERDICTS 32
#define DIGEST_BYTES 64

pl_slots node_slots;
pl_updater node_updater;
uint32_t node_signs_of_life;

static bool on_trial;

void pl_boot_keep_alive(void) {
    node_signs_of_life++;
}

typedef struct question {
    uint8_t key[PL_ED25519_PUBLIC_KEY_BYTES];
    uint8_t signature[PL_ED25519_SIGNATURE_BYTES];
    uint8_t digest[DIGEST_BYTES];
} question;

bool __real_pl_ed25519_verify(const uint8_t *key, const uint8_t *signature, const void *message,
                              size_t bytes);

/* A search boots the same few images a million times, so the real verdicts are remembered. */
bool __wrap_pl_ed25519_verify(const uint8_t *key, const uint8_t *signature, const void *message,
                              size_t bytes) {
    static question questions[VERDICTS];
    static bool verdicts[VERDICTS];
    static size_t asked;
    question now;
    demand(bytes == DIGEST_BYTES, "what is verified is no digest");
    memcpy(now.key, key, sizeof now.key);
    memcpy(now.signature, signature, sizeof now.signature);
    memcpy(now.digest, message, sizeof now.digest);
    for (size_t i = 0; i < asked && i < VERDICTS; i++) {
        if (memcmp(&questions[i], &now, sizeof now) == 0) {
            return verdicts[i];
        }
    }
    size_t place = asked++ % VERDICTS;
    questions[place] = now;
    verdicts[place] = __real_pl_ed25519_verify(key, signature, message, bytes);
    return verdicts[place];
}

void node_init(uint32_t page_bytes, uint32_t slot_bytes, const uint32_t addresses[2],
               const char *board, const pl_signer_block *signer) {
    flash_init(page_bytes, slot_bytes);
    node_slots = (pl_slots){
        {&flash.regions[0], &flash.regions[1]}, {addresses[0], addresses[1]}, board, signer};
}

uint32_t node_from_hex(const char *text, uint8_t *out, uint32_t room) {
    size_t bytes = strlen(text) / 2;
    demand(bytes <= room, "too much hex");
    for (size_t i = 0; i < 2 * bytes; i++) {
        int digit = text[i] <= '9' ? text[i] - '0' : text[i] - 'a' + 10;
        out[i / 2] = (uint8_t)(i % 2 ? out[i / 2] | digit : digit << 4);
    }
    return (uint32_t)bytes;
}

void node_init_from(char **arguments) {
    static pl_signer_block signer;
    uint32_t numbers[4];
    for (int i = 0; i < 4; i++) {
        numbers[i] = (uint32_t)strtoul(arguments[i], NULL, 10);
    }
    (void)node_from_hex(arguments[5], (uint8_t *)&signer, sizeof signer);
    node_init(numbers[0], numbers[1], numbers + 2, arguments[4], &signer);
}

static void open_flash(flash_range first, flash_range second) {
    flash.open[0] = first;
    flash.open[1] = second;
}

static const flash_range NOTHING;

pl_boot_choice node_boot(uint8_t reset_cause) {
    open_flash(flash_trailer(0), flash_trailer(1));
    pl_boot_choice choice = pl_boot_choose(&node_slots, reset_cause);
    open_flash(NOTHING, NOTHING);
    if (choice.slot != PL_NO_SLOT) {
        memset(&node_updater, 0xA5, sizeof node_updater);
        pl_updater_open(&node_updater, &node_slots, choice.slot, choice.on_trial);
        demand(choice.on_trial == (node_updater.transfer.status == PL_UPDATE_ON_TRIAL),
               "the status hides a trial, or makes one up");
    }
    return choice;
}

static void open_other_slot(void) {
    on_trial = node_updater.transfer.status == PL_UPDATE_ON_TRIAL;
    open_flash(on_trial ? NOTHING : flash_slot(!node_updater.running), NOTHING);
}

static bool closing(bool result) {
    demand(on_trial == (node_updater.transfer.status == PL_UPDATE_ON_TRIAL),
           "a frame has begun or ended a trial");
    return result;
}

bool node_take_offer(const uint8_t id[PL_TRANSFER_ID_BYTES], uint32_t bytes) {
    open_other_slot();
    return closing(pl_updater_take_offer(&node_updater, id, bytes));
}

bool node_take_chunk(const uint8_t *data, uint16_t bytes) {
    open_other_slot();
    return closing(pl_updater_take_chunk(&node_updater, data, bytes));
}

void node_confirm(void) {
    open_flash(flash_trailer(node_updater.running), NOTHING);
    pl_updater_confirm(&node_updater);
}
