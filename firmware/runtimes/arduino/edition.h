/* Which edition of the link a file is compiled for.
 *
 * A sketch's #define does not reach a library's files, and the extensions change the link's
 * structures. So the library holds the link eight times, each under names of its own: in four
 * editions, each with and without forward secrecy. The sketch's defines choose the names that it
 * calls, and the linker drops the rest. */
#ifndef PAGELINK_ARDUINO_EDITION_H
#define PAGELINK_ARDUINO_EDITION_H

#define PL_EDITION_BASIC 1    /* no extensions */
#define PL_EDITION_STANDARD 2 /* all but the backlog, under the usual names */
#define PL_EDITION_BACKLOG 3
#define PL_EDITION_UNREPORTED 4 /* the standard one without the firmware report */

/* A chip has only one of the last two, so that the library compiles sooner: a backlog does not fit
 * in 32 KB, and elsewhere the report's few bytes do not matter. */
#ifdef __AVR__
#include <avr/io.h>
#endif
#if defined(__AVR__) && defined(FLASHEND) && FLASHEND < 0x8000
#define PL_SMALL_CHIP 1
#else
#define PL_SMALL_CHIP 0
#endif

#define PL_PASTE(first, second) first##second
#define PL_JOIN(first, second) PL_PASTE(first, second)

/* The values of PAGELINK_BACKLOG and PAGELINK_BACKLOG_DROPS. A misspelt one gives 0. */
#define PL_CHOICE_off 1
#define PL_CHOICE_internal 2
#define PL_CHOICE_spi 3
#define PL_CHOICE_oldest 4
#define PL_CHOICE_newest 5

#ifdef PAGELINK_BACKLOG
#define PL_BACKLOG_CHOICE PL_JOIN(PL_CHOICE_, PAGELINK_BACKLOG)
#else
#define PL_BACKLOG_CHOICE PL_CHOICE_off
#endif
#if PL_BACKLOG_CHOICE < PL_CHOICE_off || PL_BACKLOG_CHOICE > PL_CHOICE_spi
#error "PAGELINK_BACKLOG must be off, internal or spi"
#endif

#ifndef PAGELINK_EXTENSIONS
#define PAGELINK_EXTENSIONS 1
#elif PAGELINK_EXTENSIONS != 1 && PL_BACKLOG_CHOICE != PL_CHOICE_off
#error "A backlog needs the extensions, so leave out PAGELINK_EXTENSIONS"
#endif

#ifndef PAGELINK_FORWARD_SECRET
#define PAGELINK_FORWARD_SECRET 0
#elif PAGELINK_FORWARD_SECRET != 0 && PAGELINK_FORWARD_SECRET != 1
#error "PAGELINK_FORWARD_SECRET must be 0 or 1"
#endif

/* Beside forward secrecy or settings, a small chip with a large bootloader has no room for it. */
#ifndef PAGELINK_FIRMWARE_REPORT
#if PL_SMALL_CHIP && !defined(ARDUINO_AVR_UNO) && \
    (PAGELINK_FORWARD_SECRET || (defined(PAGELINK_SETTINGS) && PAGELINK_SETTINGS))
#define PAGELINK_FIRMWARE_REPORT 0
#else
#define PAGELINK_FIRMWARE_REPORT PAGELINK_EXTENSIONS
#endif
#elif PAGELINK_FIRMWARE_REPORT && !PAGELINK_EXTENSIONS
#error "The firmware report needs the extensions, so leave out PAGELINK_EXTENSIONS"
#endif

/* The link's own files name their edition. */
#ifndef PL_FORWARD_SECRET
#define PL_FORWARD_SECRET PAGELINK_FORWARD_SECRET
#endif
#ifndef PL_EDITION
#if PL_BACKLOG_CHOICE != PL_CHOICE_off
#define PL_EDITION PL_EDITION_BACKLOG
#elif PAGELINK_EXTENSIONS && !PAGELINK_FIRMWARE_REPORT && PL_SMALL_CHIP
#define PL_EDITION PL_EDITION_UNREPORTED
#elif PAGELINK_EXTENSIONS
#define PL_EDITION PL_EDITION_STANDARD
#else
#define PL_EDITION PL_EDITION_BASIC
#endif
#endif

#if PL_EDITION != PL_EDITION_BASIC
#define PL_BATCHES 1
#define PL_GATHERING 1
#define PL_WIDE_READINGS 1
#define PL_FAST_RETURN 1
#define PL_TIMED_COMMANDS 1
#define PL_CHALLENGES 1
#endif

#if PL_EDITION == PL_EDITION_STANDARD || PL_EDITION == PL_EDITION_BACKLOG
#define PL_FIRMWARE_REPORT 1
#endif

#define PL_CHIP_HAS_EDITION \
    (PL_EDITION != (PL_SMALL_CHIP ? PL_EDITION_BACKLOG : PL_EDITION_UNREPORTED))

#if PL_EDITION == PL_EDITION_BACKLOG
#define PL_BACKLOG 1
#endif

#if PL_EDITION == PL_EDITION_BASIC && PL_FORWARD_SECRET
#define PL_IN_EDITION(name) name##_basic_secret
#elif PL_EDITION == PL_EDITION_BASIC
#define PL_IN_EDITION(name) name##_basic
#elif PL_EDITION == PL_EDITION_BACKLOG && PL_FORWARD_SECRET
#define PL_IN_EDITION(name) name##_with_backlog_secret
#elif PL_EDITION == PL_EDITION_BACKLOG
#define PL_IN_EDITION(name) name##_with_backlog
#elif PL_EDITION == PL_EDITION_UNREPORTED && PL_FORWARD_SECRET
#define PL_IN_EDITION(name) name##_unreported_secret
#elif PL_EDITION == PL_EDITION_UNREPORTED
#define PL_IN_EDITION(name) name##_unreported
#elif PL_FORWARD_SECRET
#define PL_IN_EDITION(name) name##_secret
#endif

#ifdef PL_IN_EDITION
#include <pagelink/edition_names.h>
#endif

#endif
