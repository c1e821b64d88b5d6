/* A sketch's firmware report (SPEC section 20), made by the compiler. None of this is API. */
#ifndef PAGELINK_ARDUINO_SKETCH_REPORT_H
#define PAGELINK_ARDUINO_SKETCH_REPORT_H

#include <pagelink/avr_drivers.h>
#include <pagelink/flash.h>
#include <pagelink/settings.h>

#if PAGELINK_FIRMWARE_REPORT

#ifndef PAGELINK_FIRMWARE_VERSION
#define PAGELINK_FIRMWARE_VERSION "0.0.0"
#endif

/* The first four are the names that `pagelink flash` has for them. */
#ifndef PAGELINK_BOARD_NAME
#if defined(ARDUINO_AVR_UNO)
#define PAGELINK_BOARD_NAME "uno"
#elif defined(ARDUINO_AVR_NANO)
#define PAGELINK_BOARD_NAME "nano"
#elif defined(ARDUINO_AVR_PRO)
#define PAGELINK_BOARD_NAME "pro-mini"
#elif defined(ARDUINO_AVR_MEGA2560)
#define PAGELINK_BOARD_NAME "mega"
#elif defined(ARDUINO_AVR_LEONARDO)
#define PAGELINK_BOARD_NAME "leonardo"
#elif defined(ARDUINO_AVR_MICRO)
#define PAGELINK_BOARD_NAME "micro"
#elif defined(ARDUINO_AVR_NANO_EVERY)
#define PAGELINK_BOARD_NAME "nano-every"
#elif defined(ARDUINO_ARCH_SAMD)
#define PAGELINK_BOARD_NAME "arduino-samd"
#else
#define PAGELINK_BOARD_NAME "arduino"
#endif
#endif

constexpr uint32_t pl_no_number = 100000;

/* Number `index` of three that dots separate, or else at least pl_no_number. */
constexpr uint32_t pl_version_number(const char *text, int index, uint32_t value = 0,
                                     bool has_digit = false, int field = 0) {
    return value >= pl_no_number ? pl_no_number
           : *text >= '0' && *text <= '9'
               ? pl_version_number(text + 1, index, value * 10 + (*text - '0'), true, field)
           : !has_digit || *text != (field == 2 ? '\0' : '.') ? pl_no_number
           : field == index                                   ? value
                            : pl_version_number(text + 1, index, 0, false, field + 1);
}

constexpr uint32_t pl_sketch_major = pl_version_number(PAGELINK_FIRMWARE_VERSION, 0);
constexpr uint32_t pl_sketch_minor = pl_version_number(PAGELINK_FIRMWARE_VERSION, 1);
constexpr uint32_t pl_sketch_patch = pl_version_number(PAGELINK_FIRMWARE_VERSION, 2);
static_assert(pl_sketch_major <= 0xFF && pl_sketch_minor <= 0xFF && pl_sketch_patch <= 0xFFFF,
              "PAGELINK_FIRMWARE_VERSION must be three numbers in quotes, such as 1.2.0, of at "
              "most 255.255.65535");

constexpr size_t pl_board_name_bytes = sizeof(PAGELINK_BOARD_NAME) - 1;
static_assert(pl_board_name_bytes >= 1 && pl_board_name_bytes <= 23,
              "PAGELINK_BOARD_NAME must have 1 to 23 bytes");

static const struct {
    uint8_t head[6];
    char name[pl_board_name_bytes + 1];
} pl_sketch_report PL_FLASH = {{uint8_t(6 + pl_board_name_bytes), uint8_t(pl_sketch_major),
                                uint8_t(pl_sketch_minor), uint8_t(pl_sketch_patch >> 8),
                                uint8_t(pl_sketch_patch), uint8_t(pl_board_name_bytes)},
                               PAGELINK_BOARD_NAME};

#if PL_AVR_DRIVERS
extern "C" void pl_avr_note_reset(void);
extern "C" uint8_t pl_board_reset_cause(void);
#endif

static inline void pl_sketch_add_report(pl_settings *settings) {
    settings->firmware_report = pl_sketch_report.head;
#if PL_AVR_DRIVERS
    if (settings->reset_cause == PL_RESET_UNKNOWN) {
        pl_avr_note_reset();
        settings->reset_cause = pl_board_reset_cause();
    }
#endif
}

#endif

#endif
