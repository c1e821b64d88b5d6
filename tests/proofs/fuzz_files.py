"""All that is parsed from a user: each parser gives a result or a `UserError`, and nothing else."""

import io
import sys
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(
    include=["pagelink_protocol", "pagelink_gateway", "pagelink_tools"]
):
    from pagelink_gateway.config import load_config
    from pagelink_gateway.errors import UserError
    from pagelink_gateway.formats.json_form import CommandRequest, from_json
    from pagelink_gateway.formats.keys import parse_identity, parse_key
    from pagelink_gateway.formats.node_list import read_node_list
    from pagelink_gateway.formats.times_and_ids import parse_time
    from pagelink_gateway.links import parse_link
    from pagelink_gateway.payloads.codec import codec_for
    from pagelink_protocol.errors import FormatError
    from pagelink_protocol.identity import Identity
    from pagelink_protocol.images import FirmwareImage
    from pagelink_protocol.versions import Version
    from pagelink_tools.decode.explain import Explainer
    from pagelink_tools.decode.files import parse_key_log, read_capture
    from support.desk import DESCRIPTION
    from support.fuzz_depth import reached
    from support.vectors import load_vectors

FROZEN = Path(__file__).with_name("frozen") / "1"
KEYS = parse_key_log((FROZEN / "keys.log").read_text())
SECRET = load_vectors("vectors-keys.json").cases[1]


def from_text(parse):
    return lambda data: parse(data.decode(errors="replace"))


def from_file(parse):
    def run(data):
        Path("input").write_bytes(data)
        parse(Path("input"))

    return run


def capture(data):
    explainer = Explainer(KEYS)
    for _, frame in read_capture(io.BytesIO(data)):
        if "values" in explainer.explain(frame):
            reached("a decrypted reading")


def overheard(data):
    """Frames, each after its length, with the identity of a forward-secret node."""
    explainer = Explainer({}, Identity.decode(SECRET.identity))
    while data:
        if "part" in explainer.explain(data[1 : 1 + data[0]]):
            reached("an overheard exchange")
        data = data[1 + data[0] :]


def command(data):
    values = from_json(CommandRequest, data).content
    if isinstance(values, dict):
        codec_for(DESCRIPTION, None).encode_command(values)
        reached("an encoded command")


def as_a_command_would(parse):
    """The protocol's own parsers raise `FormatError`, which their callers explain."""

    def run(data):
        try:
            parse(data)
        except FormatError as error:
            raise UserError(str(error)) from None

    return run


def image(data):
    """The header's padding is put in, so that an input is mostly structure."""
    FirmwareImage.decode(data[:32] + b"\xff" * 480 + data[32:] if len(data) > 32 else data)


IMAGE = FirmwareImage.unsigned(bytes(8), 0x4000, Version(1), "microbit", bytes(7)).data
PARSERS_AND_SEEDS = [
    ("key", from_text(parse_key), b"K34VFiiu0qar9xWICc9PPA=="),
    ("key", from_text(parse_key), b"{" + b"0x2b, 21, " * 8 + b"}"),
    ("identity", from_text(parse_identity), (FROZEN / "identity.txt").read_bytes()),
    ("identity", from_text(parse_identity), SECRET.identity.hex().encode()),
    (
        "frames",
        overheard,
        b"".join(bytes([len(v.frame)]) + v.frame for v in SECRET.sessions[0].frames),
    ),
    ("link", from_text(parse_link), b"serial:///dev/tty?baud=9600&shared=1"),
    ("link", from_text(parse_link), b"udp://[::1]:7"),
    ("time", from_text(parse_time), b"2026-03-01T12:00Z"),
    ("key log", from_text(parse_key_log), (FROZEN / "keys.log").read_bytes()),
    ("node list", from_file(read_node_list), b'sep=;\nName;key;id;tag_length\n"shed";;1f;12\n'),
    (
        "configuration",
        from_file(lambda path: load_config(path, environment={})),
        b'links = ["/dev/a"]\n[mqtt]\nurl = "mqtts://a:b@c:1"\n[http]\nlisten = 80\n',
    ),
    ("capture", capture, (FROZEN / "capture.pcap").read_bytes()[:1000]),
    ("command", command, b'{"values": {"led": "on", "level": 1e1, "label": "x"}, "token": "t"}'),
    ("image", as_a_command_would(image), IMAGE[:32] + IMAGE[512:]),
    ("version", as_a_command_would(from_text(Version.parse)), b"v1.2.3"),
]


def one_input(data):
    if data:
        name, parse, _ = PARSERS_AND_SEEDS[data[0] % len(PARSERS_AND_SEEDS)]
        with suppress(UserError):
            parse(data[1:])
            reached(f"a valid {name}")


if __name__ == "__main__":
    for number, (*_, seed) in enumerate(PARSERS_AND_SEEDS):
        Path(sys.argv[1], f"seed{number}").write_bytes(bytes([number]) + seed)
    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()
