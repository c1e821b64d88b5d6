/* A two-way pagelink node on any Arduino Stream, or on a radio. examples/Sensor shows its use.
 *
 * Call everything from setup() and loop(), never from an interrupt. Call poll() often enough that
 * the stream's receive buffer does not overflow: each 5 ms at 115200 baud on a line that others
 * share.
 *
 * A sketch chooses forward secrecy, settings, a backlog and the extensions with defines before it
 * includes this. docs/arduino.md lists them. */
#ifndef PAGELINK_ARDUINO_H
#define PAGELINK_ARDUINO_H

#include <Arduino.h>

#include <pagelink/avr_drivers.h>
#include <pagelink/channels.h>
#include <pagelink/link.h>
#include <pagelink/sketch_report.h>
#include <pagelink/sketch_storage.h>
#include <pagelink/sketch_transport.h>

#if PL_AVR_DRIVERS
/* The last 512 bytes of the EEPROM, and the watchdog's jitter with the ADC's noise. */
extern "C" const pl_storage pl_board_storage;
extern "C" const pl_entropy pl_board_entropy;
#endif

/* Never defined. A call that the compiler cannot remove ends the build with these words. */
#if PL_FORWARD_SECRET
void pl_identity_has_the_other_policy() __attribute__((
    error("this identity is not forward-secret: use pagelink node add --forward-secret")));
#else
void pl_identity_has_the_other_policy()
    __attribute__((error("this identity needs #define PAGELINK_FORWARD_SECRET 1 at the top")));
#endif

/* `Mtu` is the longest frame, and `QueueBytes` holds readings until they are acknowledged. */
template <uint16_t Mtu = PL_SKETCH_MTU, uint16_t QueueBytes = Mtu> class PagelinkNode {
  public:
    typedef uint8_t (*SetHandler)(const pl_value *value);

    /* The identity and the channels must be in PL_FLASH. `onSet` is as in pl_channels. */
    template <size_t Count>
    __attribute__((always_inline))
    PagelinkNode(const uint8_t (&identity)[PL_IDENTITY_BYTES], const pl_channel (&channels)[Count],
                 SetHandler onSet = nullptr)
        : channels_{channels, Count, onSet} {
#if PL_CHANNEL_KINDS
        static_assert(Count <= UINT8_MAX, "a table of channels has at most 255 rows");
#else
        static_assert(Count <= PL_MAX_CHANNELS, "a node has at most 32 channels");
#endif
#if defined(__AVR__) && defined(FLASHEND) && FLASHEND < 0x2000
        static_assert(Count == 0, "a node takes about 20 KB of flash, more than this chip has");
#elif defined(__AVR__) && defined(FLASHEND) && FLASHEND < 0x8000 && PL_BACKLOG
        static_assert(Count == 0, "a sketch with a backlog needs more than 32 KB of flash; "
                                  "use a Mega, or build with pagelink flash --backlog");
#endif
        const uint8_t formatAt = 4, otherFormat = PL_FORWARD_SECRET ? 1 : 2;
        if (__builtin_constant_p(identity[formatAt]) && identity[formatAt] == otherFormat) {
            pl_identity_has_the_other_policy();
        }
        settings.identity = identity;
#ifdef PL_RADIO_HEARTBEAT_S
        settings.heartbeat_s = PL_RADIO_HEARTBEAT_S;
#endif
#if PL_AVR_DRIVERS && PL_FORWARD_SECRET
        settings.keys = &pl_partition_keys;
#endif
#if PL_AVR_DRIVERS
        settings.storage = &pl_board_storage;
        settings.entropy = &pl_board_entropy;
#endif
#if PL_SKETCH_CLAIMS_LOG
        pl_sketch_identity = identity;
#endif
    }

    /* A copy would use frame numbers again. */
    PagelinkNode(const PagelinkNode &) = delete;
    PagelinkNode &operator=(const PagelinkNode &) = delete;

    /* May be changed before begin(). Without PL_AVR_DRIVERS, `storage` and `entropy` must be, and
     * with forward secrecy `keys`. */
    pl_settings settings = {};

#ifdef PAGELINK_RADIO
    /* The values of kept channels reach `onSet` before this returns. */
    pl_status begin() {
        if (settings.storage == nullptr || settings.entropy == nullptr) {
            return PL_BAD_ARGUMENT;
        }
        return start(transport_.start());
    }

    bool radioAnswers() const {
        return transport_.answers;
    }
#else
    /* Start the stream first. An RS-485 transceiver's `driverEnablePin` is high while sending.
     * The values of kept channels reach `onSet` before this returns. */
    pl_status begin(Stream &stream, uint32_t baud, int8_t driverEnablePin = -1) {
        if (settings.storage == nullptr || settings.entropy == nullptr) {
            return PL_BAD_ARGUMENT;
        }
        return start(transport_.start(stream, baud, driverEnablePin));
    }
#endif

    /* Queues one confirmed reading: report(pl_number(0, 215), pl_boolean(1, true)). */
    template <typename... Values> __attribute__((noinline)) pl_status report(Values... values) {
        const pl_value all[] = {values...};
        return reportAll(all, sizeof...(values));
    }

    /* The same, from an array. */
    __attribute__((noinline)) pl_status reportAll(const pl_value *values, uint8_t count) {
#if PL_WIDE_READINGS
        uint16_t room = 0;
        uint8_t *payload = pl_link_draft(&link_, &room);
        /* A byte too long: the link refuses that, counts it, and says if waiting can help. */
        uint16_t unsendable = room + 1;
#else
        uint8_t payload[Mtu - 25];
        const uint16_t room = sizeof payload;
        const uint16_t unsendable = UINT16_MAX;
#endif
        uint16_t bytes = pl_channels_encode(values, count, payload, room);
        return pl_link_send(&link_, millis(), PL_CONTENT_CHANNELS, payload,
                            bytes != 0 ? bytes : unsendable, true);
    }

    /* Ends the wait of the readings that `settings.gather_readings` holds back. */
    void flush() {
        pl_link_flush(&link_);
    }

    /* Does the link's work, and runs commands. Returns the milliseconds until more is due. */
    uint32_t poll() {
        uint32_t waitMs = pl_link_poll(&link_, millis());
#ifdef PAGELINK_RADIO
        pl_link_space_tries(&link_, PL_RADIO_REPLY_HELD_MS);
        uint32_t restMs = pl_radio_rest_ms(Mtu);
        if (restMs > 0) {
            pl_link_hold(&link_, restMs);
        }
        waitMs = transport_.tend(pl_link_listening(&link_), waitMs);
#endif
        return waitMs;
    }

    /* In place of delay(), which would stop the link. */
    void wait(uint32_t ms) {
        uint32_t began = millis();
        do {
            poll();
            yield();
        } while (millis() - began < ms);
    }

    /* For the rest of <pagelink/link.h>: pl_link_connected, pl_link_slept and so on. */
    pl_link *link() {
        return &link_;
    }

  private:
    pl_status start(const pl_transport *transport) {
        settings.transport = transport;
        settings.queue = queue_;
        settings.queue_bytes = QueueBytes;
        settings.context = &channels_;
        settings.describe = pl_channels_describe;
#if PAGELINK_SETTINGS
        settings.on_command = pl_kept_channels_command;
#else
        settings.on_command = pl_channels_command;
#endif
#if PL_BACKLOG
        settings.backlog = pl_sketch_backlog(settings.identity);
        settings.backlog_drops_newest = PL_DROPS_CHOICE == PL_CHOICE_newest;
        settings.backlog_all = PAGELINK_BACKLOG_ALL;
#endif
#if PAGELINK_FIRMWARE_REPORT
        pl_sketch_add_report(&settings);
#endif
        uint32_t refusedEarly = link_.losses.counted - link_.losses.reported;
        pl_status status = pl_link_init(&link_, &settings, millis());
        link_.losses.counted = refusedEarly;
#if PAGELINK_SETTINGS
        pl_kept_channels_restore(&channels_);
#endif
        return status;
    }

    pl_channels channels_;
    PagelinkTransport<Mtu> transport_;
    pl_link link_ = {};
    uint8_t queue_[QueueBytes];
};

typedef PagelinkNode<> Pagelink;

#endif
