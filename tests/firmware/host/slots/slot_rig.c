/* Lets support/slot_rig.py drive the bootloader and the updater under the sanitizers. A line of
 * input is a command, two numbers and some hex. A line of output is the result, the operations and
 * erases so far, what UPDATE would say, and some hex. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "image.h"
#include "slot_node.h"

#define WAS_CUT 0xFFFFU

static uint8_t data[4 * FLASH_MOST_WORDS];
static uint32_t answer_bytes;

static uint32_t check(uint8_t slot, uint32_t bytes) {
    pl_image image;
    uint8_t refusal = pl_image_read(&image, &node_slots, slot, bytes);
    return refusal != PL_IMAGE_PASSES ? refusal : pl_image_verify(&image, &node_slots, slot);
}

static uint32_t obey(const char *command, uint32_t first, uint32_t second, uint32_t bytes) {
    if (setjmp(flash.on_cut)) {
        return WAS_CUT;
    }
    if (strcmp(command, "boot") == 0) {
        pl_boot_choice choice = node_boot((uint8_t)first);
        return choice.slot << 1 | choice.on_trial;
    }
    if (strcmp(command, "offer") == 0) {
        return node_take_offer(data, first);
    }
    if (strcmp(command, "chunk") == 0) {
        /* At the buffer's end, where ASan sees a read past it. */
        return node_take_chunk(memmove(data + sizeof data - bytes, data, bytes), (uint16_t)bytes);
    }
    if (strcmp(command, "check") == 0) {
        return check((uint8_t)first, second);
    }
    if (strcmp(command, "confirm") == 0) {
        node_confirm();
    } else if (strcmp(command, "report") == 0) {
        uint8_t report[PL_MAX_REPORT_BYTES];
        pl_updater_write_report(&node_updater, report);
        answer_bytes = report[0];
        memcpy(data, report, answer_bytes);
    } else if (strcmp(command, "put") == 0) {
        flash_put(first, data, bytes);
    } else if (strcmp(command, "get") == 0) {
        answer_bytes = second;
        flash_get(first, data, second);
    } else if (strcmp(command, "wear") == 0) {
        flash.worn = (flash_range){first, second};
    } else if (strcmp(command, "cut") == 0) {
        flash.operations_to_cut = (int32_t)first;
        flash.tear = (flash_tear)second;
    } else {
        demand(strcmp(command, "signs_of_life") == 0, "unknown command");
        return node_signs_of_life;
    }
    return 0;
}

static void print_hex(const uint8_t *bytes, uint32_t count) {
    static char text[2 * sizeof data + 1];
    for (uint32_t i = 0; i < 2 * count; i++) {
        text[i] = "0123456789abcdef"[bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
    }
    printf(" %.*s", (int)(2 * count), text);
}

int main(int count, char **arguments) {
    static char line[2 * sizeof data + 64];
    demand(count == 1 + NODE_ARGUMENTS, "see node_init_from for the arguments");
    node_init_from(arguments + 1);
    while (fgets(line, sizeof line, stdin)) {
        char *rest = line + strcspn(line, " ");
        *rest++ = '\0';
        uint32_t first = (uint32_t)strtoul(rest, &rest, 10);
        uint32_t second = (uint32_t)strtoul(rest, &rest, 10);
        rest[strcspn(rest, "\n")] = '\0';
        answer_bytes = 0;
        uint32_t result = obey(line, first, second, node_from_hex(rest + 1, data, sizeof data));
        const pl_transfer *transfer = &node_updater.transfer;
        printf("%u %u %u %u %u", result, flash.operations, flash.erases, transfer->status,
               transfer->offset);
        print_hex(transfer->id, PL_TRANSFER_ID_BYTES);
        print_hex(data, answer_bytes);
        putchar('\n');
        fflush(stdout);
    }
    return 0;
}
