"""The gateway's own PUBLISH, PUBACK and reading text, against paho and `json`."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties, VariableByteIntegers

from pagelink_gateway.model import Reading
from pagelink_gateway.mqtt.limits import Limits
from pagelink_gateway.mqtt.packets import Batch, MalformedPacket, split
from pagelink_gateway.mqtt.reading_text import reading_text
from pagelink_gateway.mqtt.turn_size import TurnSize

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
names = st.text('a%s"\\{°\n\U0001f321', max_size=4)
numbers = st.integers() | st.floats(allow_nan=False, allow_infinity=False)


@seeded
@given(
    st.dictionaries(names, numbers | st.booleans() | st.none() | names | st.lists(numbers)),
    st.dictionaries(names, names),
    st.sampled_from([{}, {}, {}, {"problem": "%s"}, {"earliest": 1.5}, {"events": ("a",)}]),
)
def test_a_readings_text_is_its_json(values, units, rare):
    origin = "0a1b-7", 1, "shed", 0xBEEF, "0a1b", 7
    reading = Reading(*origin, 1.8e9 - 0.016, 1.8e9, 1, b"\xa0", values, units, **rare)
    assert reading_text(reading) == json.dumps(reading.to_json())


def packet(first, body):
    return bytes([first]) + VariableByteIntegers.encode(len(body)) + body


@pytest.mark.parametrize("step", [1, 2, 3, 7, 100_000])
def test_answers_are_found_however_the_stream_is_cut(step):
    explained = Properties(PacketTypes.PUBACK)
    explained.ReasonString = "x" * 200
    others = [packet(0x30, b"\0\1t" + b"\x40\2\0\x09" * 5000), packet(0xD0, b"")]
    stream = b"".join(
        [
            packet(0x40, b"\0\1"),
            others[0],
            packet(0x40, b"\1\0\x10"),
            packet(0x40, b"\0\3\x87" + explained.pack()),
            others[1],
            packet(0x40, b"\0\4\xee\0"),
        ]
    )
    received, verdicts, passed_on = bytearray(), {}, []
    for start in range(0, len(stream), step):
        received += stream[start : start + step]
        found, rest = split(received)
        verdicts |= found
        passed_on += rest
    assert verdicts == {1: "", 256: "", 3: "Not authorized", 4: "reason code 238"}
    assert (passed_on, received) == (others, b"")


@pytest.mark.parametrize("stream", [b"\x40\1\0", b"\x30\xff\xff\xff\xff\1"])
def test_what_is_not_mqtt_is_named(stream):
    with pytest.raises(MalformedPacket):
        split(bytearray(stream))


def test_only_an_answer_to_a_message_in_flight_opens_the_window():
    batch = Batch({1: b"a", 2: b"b", 3: b"c", 4: b"d"}, Limits(in_flight=2))
    assert (batch.take_due(), batch.take_due()) == ([b"a", b"b"], [])
    for _ in range(2):
        batch.note({2: ""})
    assert batch.take_due() == [b"c"]
    with pytest.raises(MalformedPacket):
        batch.note({4: ""})
    batch.note({1: "Quota exceeded", 3: ""})
    assert (batch.take_due(), batch.done) == ([b"d"], False)
    batch.note({4: ""})
    assert batch.done


def test_turns_grow_with_a_backlog_and_shrink_for_a_slow_broker():
    size, sizes = TurnSize(), []
    for per_second in [20_000] * 5 + [2000, 100]:
        size.note(size.readings, size.readings / per_second)
        sizes.append(size.readings)
    assert sizes == [2000, 4000, 8000, 10_000, 10_000, 6000, 1000]
