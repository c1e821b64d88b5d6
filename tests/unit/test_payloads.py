import struct
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pagelink_gateway.errors import UserError
from pagelink_gateway.formats.times_and_ids import format_time
from pagelink_gateway.mqtt.units import unit_and_class
from pagelink_gateway.payloads.channels import decode_reading
from pagelink_gateway.payloads.codec import codec_for
from pagelink_gateway.payloads.schemas import compile_schema
from pagelink_protocol.channels import Channel, Kind, encode_description, encode_values
from pagelink_protocol.errors import FormatError
from pagelink_protocol.framing import StreamDecoder, encode_frame
from pagelink_protocol.messages import Content
from support.desk import DESCRIPTION
from support.processes import pagelink

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=400)
SCHEMA = """syntax = "proto3";
package farm;
enum Mode { IDLE = 0; BUSY = 1; }
message Place { sint32 floor = 1; }
message Reading { float level = 1; Mode mode = 2; Place place = 3; repeated uint32 peaks = 4; }
message Command { Mode mode = 2; Place place = 3; repeated uint32 peaks = 4; }
"""


@seeded
@given(
    st.dictionaries(
        st.integers(0, 4), st.integers(-(2**32), 2**32) | st.booleans() | st.text(max_size=3)
    ),
    st.sampled_from([b"", b"", b"\0", b"\x01\xf5"]),
)
def test_the_quick_check_agrees_with_the_decoder(values, trailer):
    codec, payload = codec_for(DESCRIPTION, None), encode_values(values) + trailer
    try:
        decodes = bool(decode_reading(codec.channels, payload))
    except FormatError:
        decodes = False
    assert codec.can_decode(Content.CHANNELS, payload) == decodes


@seeded
@given(
    st.integers(-9, 9),
    st.fixed_dictionaries(
        {},
        optional={
            0: st.integers(-(2**31), 2**31 - 1),
            1: st.booleans(),
            2: st.integers(0, 2**48 - 1) | st.none(),
        },
    ),
)
def test_the_short_way_decodes_as_the_long_one(exponent, values):
    described = [
        Channel("level", "m", exponent=exponent),
        Channel("open", kind=Kind.BOOLEAN, exponent=exponent),
        Channel("energy", "Wh", Kind.TOTAL, exponent),
    ]
    codec = codec_for(encode_description(described), None)
    payload = encode_values(dict(sorted(values.items())))
    # Their texts tell 1 from 1.0 and from True.
    assert repr(codec.decode(Content.CHANNELS, payload)) == repr(decode_reading(described, payload))


@seeded
@given(st.floats(-1e9, 1e10) | st.floats(0.999, 1).map(lambda part: 1_800_000_000 + part))
def test_a_time_is_written_as_datetime_writes_it(seconds):
    moment = datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")
    assert format_time(seconds) == moment.replace("+00:00", "Z")


@seeded
@given(st.lists(st.binary(max_size=600), max_size=4), st.binary(), st.integers(1, 700))
def test_frames_survive_noise_before_them_and_any_cutting(frames, noise, step):
    wire, decoder = noise + b"".join(map(encode_frame, frames)), StreamDecoder()
    found = [
        each for at in range(0, len(wire), step) for each in decoder.feed(wire[at : at + step])
    ]
    assert found[len(found) - len(frames) :] == frames


@pytest.fixture
def proto(tmp_path):
    (tmp_path / "farm.proto").write_text(SCHEMA)
    return tmp_path / "farm.proto"


def test_protobuf_both_ways(proto):
    codec = codec_for(None, compile_schema(proto))
    content, payload = codec.encode_command(
        {"mode": "busy", "place.floor": "-2", "peaks": "[1, 2]"}
    )
    level = b"\x0d" + struct.pack("<f", 21.3)
    expected = {"level": 21.3, "mode": "BUSY", "place": {"floor": -2}, "peaks": [1, 2]}
    assert codec.decode(content, level + payload)[0] == expected
    with pytest.raises(UserError, match="no field"):
        codec.encode_command({"colour": 1})


@pytest.mark.parametrize("value", [float("nan"), float("inf")])
def test_no_nan_is_published(proto, value):
    codec = codec_for(None, compile_schema(proto))
    assert codec.decode(Content.PROTOBUF, b"\x0d" + struct.pack("<f", value))[0]["level"] is None


def test_a_schema_given_later_decodes_what_is_stored(desk, node, location, proto):
    node.queue(b"\x10\x01", desk.now, Content.PROTOBUF)
    desk.run(node)
    assert "no schema" in desk.readings()[0].problem
    pagelink("node", "schema", "shed", proto, at=location)
    assert desk.values()[0]["mode"] == "BUSY"
    proto.write_text(SCHEMA + "message {")
    assert "farm.proto:7" in pagelink("node", "schema", "shed", proto, at=location, status=1)


@pytest.mark.parametrize(
    ("written", "channel", "expected"),
    [
        ("C", "t", ("°C", "temperature")),
        ("Cel", "t", ("°C", "temperature")),
        ("%RH", "air", ("%", "humidity")),
        ("%", "Battery", ("%", "battery")),
        ("%", "valve", ("%", None)),
        ("lux", "light", ("lx", "illuminance")),
        ("furlongs", "distance", ("furlongs", None)),
    ],
)
def test_units_become_ones_that_home_assistant_accepts(written, channel, expected):
    assert unit_and_class(written, channel) == expected
