"""Writes protocol/vectors*.json from the text of SPEC.md and OpenSSL alone, sharing no code with
either implementation. The vectors are frozen: run this only to add some."""

import json
import struct
import sys
import zlib
from binascii import crc_hqx
from collections.abc import Iterator
from hashlib import sha512
from itertools import count, islice
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.ciphers.algorithms import AES
from cryptography.hazmat.primitives.cmac import CMAC
from cryptography.hazmat.primitives.kdf.kbkdf import KBKDFCMAC, CounterLocation, Mode

NODE_ID = bytes.fromhex("0a1b2c3d")
DESCRIPTION = bytes.fromhex("87 6174 6143 00 20 f4 00 00")  # ["t", "C", 0, -1, false, 0, 0]
# The tests' host node draws this entropy first.
NODE_NONCE = bytes.fromhex("00000102 a562cb808d10d632")
GATEWAY_NONCE = bytes(range(0xF0, 0xFC))
Fields = dict[str, object]


def cmac(key: bytes, message: bytes) -> bytes:
    mac = CMAC(AES(key))
    mac.update(message)
    return mac.finalize()


def kdf(root: bytes, label: bytes, context: bytes, length: int) -> bytes:
    where = CounterLocation.BeforeFixed
    return KBKDFCMAC(AES, Mode.CounterMode, length, 1, 2, where, label, context, None).derive(root)


def with_crc(data: bytes) -> bytes:
    return data + zlib.crc32(data).to_bytes(4)


def header(kind: int, number: int) -> bytes:
    return bytes([0x20 | kind]) + NODE_ID + number.to_bytes(3)


def framed(frame: bytes) -> Fields:
    runs = (frame + crc_hqx(frame, 0xFFFF).to_bytes(2)).split(b"\0")
    stream = b"\0" + b"".join(bytes([len(run) + 1]) + run for run in runs) + b"\0"
    return {"frame": frame, "stream": stream}


def sealed(secret: bytes, tag_length: int, kind: int, number: int, body: bytes) -> Fields:
    key, salt, n = secret[:-9], secret[-9:], number.to_bytes(3)
    iv = n[:1] + salt[:4] + n[1:2] + salt[4:8] + n[2:] + salt[8:]
    aad = header(kind, number)
    frame = aad + AESGCM(key).encrypt(iv, body, aad)[: len(body) + tag_length]
    return {"iv": iv, "body": body, **framed(frame)}


def identity(mode: int, tag_length: int, key: bytes, salt: bytes, binding: bytes) -> bytes:
    start = b"PLID" + bytes([1, mode, len(key), tag_length]) + NODE_ID
    return with_crc(start + key.ljust(32, b"\0") + salt + binding)


def handshake(
    auth: bytes, challenge: int = 0, nonces: bytes = NODE_NONCE + GATEWAY_NONCE
) -> list[Fields]:
    hello = header(0x01, challenge) + nonces[:12]
    hello += cmac(auth, hello)[:12]
    welcome = header(0x11, 0x800000) + nonces[12:]
    welcome += cmac(auth, hello + welcome)[:12]
    return [framed(hello), framed(welcome)]


def in_session(secret: bytes, tag_length: int, bodies: list[tuple[int, bytes]]) -> list[Fields]:
    frames, numbers = [], [0, 0x800000]
    for kind, body in bodies:
        down = kind > 0x10 and kind not in (0x18, 0x1A, 0x1C, 0x1D)
        frames.append(sealed(secret, tag_length, kind, numbers[down], body))
        numbers[down] += 1
    return frames


def two_way(root: bytes, tag_length: int, node_context: bytes) -> Fields:
    auth = kdf(root, b"auth", node_context, len(root))
    context = node_context + NODE_NONCE + GATEWAY_NONCE
    secret, stream = kdf(root, b"sess", context, len(root) + 9), kdf(root, b"strm", context, 8)
    state = bytes(3) + zlib.crc32(DESCRIPTION).to_bytes(4) + bytes.fromhex("003c004003")
    bodies = [
        (0x02, stream + bytes(4)),
        (0x12, bytes.fromhex("0002000000")),
        (0x03, state),
        (0x12, bytes.fromhex("0203000000")),
        (0x04, bytes(2) + len(DESCRIPTION).to_bytes(2) + DESCRIPTION),
        (0x12, bytes.fromhex("0004000000")),
        (0x05, bytes.fromhex("0000 01 003f a10018d7")),  # 215 on channel 0, aged 1,008 ms
        (0x12, bytes.fromhex("0105000000")),
        (0x13, bytes.fromhex("000001 000003 00 c0ffee")),
        (0x08, bytes.fromhex("000001 00")),
        (0x12, bytes.fromhex("0008000001")),
        (0x14, b""),
        (0x07, bytes(4)),
        (0x12, bytes.fromhex("0007000000")),
    ]
    return {
        "identity": identity(1, tag_length, root, bytes(9), bytes(7)),
        "journal_record": with_crc(b"\1" + bytes(7) + NODE_NONCE[:4]),
        "description": DESCRIPTION,
        "handshake_key": auth,
        "session_key_and_salt": secret,
        "stream_id": stream,
        "frames": handshake(auth) + in_session(secret, tag_length, bodies),
    }


def one_way(root: bytes, tag_length: int, node_context: bytes) -> Fields:
    secret = kdf(root, b"once", node_context, len(root) + 9)
    binding = (int.from_bytes(kdf(root, b"bind", node_context, 7)) | 1 << 55).to_bytes(7)
    return {
        "identity": identity(2, tag_length, secret[:-9], secret[-9:], binding),
        "journal_record": with_crc(b"\1" + binding + (0xFFFF).to_bytes(4)),
        "frames": [
            sealed(secret, tag_length, kind, number, bytes.fromhex("01 a10018d7"))
            for kind, number in ((0x0A, 0xFFFF), (0x09, 0x10000))
        ],
    }


def case(key_bytes: int, tag_length: int) -> Fields:
    root, node_context = bytes(range(1, key_bytes + 1)), b"\1" + NODE_ID + bytes([tag_length])
    return {
        "root_key": root,
        "node_id": NODE_ID,
        "tag_length": tag_length,
        "two_way": two_way(root, tag_length, node_context),
        "one_way": one_way(root, tag_length, node_context),
    }


def reading(at_ms: int, content: int, payload: bytes) -> Fields:
    return {"at_ms": at_ms, "content": content, "payload": payload}


# Readings are timed from the first of their group, whose frames are sent 40,960 ms after it.
NARROW = [
    reading(0, 1, bytes.fromhex("a10018d7")),
    reading(256, 1, bytes.fromhex("a10018d8")),
    reading(38_656, 0, bytes.fromhex("c0ffee")),
]
NARROW_ENTRIES = bytes.fromhex("01 11 a10018d7  04 a10018d8  d904 0c c0ffee")  # deltas 2 and 300
WIDE = [reading(0, 0, bytes(range(60)))]
WIDE_ENTRIES = bytes.fromhex("01 f001") + bytes(range(60))
AGE = (320).to_bytes(4)
CHALLENGE = 0x123456


def extended_case(key_bytes: int, tag_length: int) -> Fields:
    """For the nodes of `case`, at an MTU of 64. Each list is a conversation of its own."""
    root, node_context = bytes(range(1, key_bytes + 1)), b"\1" + NODE_ID + bytes([tag_length])
    auth = kdf(root, b"auth", node_context, key_bytes)
    once = kdf(root, b"once", node_context, key_bytes + 9)
    context = node_context + NODE_NONCE + GATEWAY_NONCE
    secret, stream = kdf(root, b"sess", context, key_bytes + 9), kdf(root, b"strm", context, 8)
    token, digest = kdf(root, b"rset", context, 12), zlib.crc32(DESCRIPTION).to_bytes(4)
    room = 64 - 8 - tag_length

    def opening(stream_id: bytes, flags: int) -> list[tuple[int, bytes]]:
        return [
            (0x02, stream_id + bytes(4)),
            (0x12, bytes.fromhex("00 02 000000")),
            (0x03, bytes(3) + digest + bytes.fromhex("003c 0040") + bytes([flags])),
            (0x12, bytes.fromhex("06 03 000000")),
            (0x04, bytes(2) + len(DESCRIPTION).to_bytes(2) + DESCRIPTION),
            (0x12, bytes.fromhex("00 04 000000")),
        ]

    batches = [
        *opening(stream, 0x1F),
        (0x0B, bytes.fromhex("00 0000") + AGE + NARROW_ENTRIES),
        (0x12, bytes.fromhex("01 0b 000003")),
        (0x15, bytes.fromhex("000001 000003 a4 c0ffee")),  # raw, with a life of 5 << 10 ms
        (0x08, bytes.fromhex("000001 00")),
        (0x12, bytes.fromhex("00 08 000001")),
        (0x0C, bytes(2) + WIDE_ENTRIES[: room - 2]),
        (0x12, bytes.fromhex("00 0c 000005")),
        (0x0B, bytes.fromhex("02 0003") + AGE + WIDE_ENTRIES[room - 2 :]),
        (0x12, bytes.fromhex("00 0b 000006")),
    ]
    # Boot 0x102 logged the narrow readings, from an uptime of 10 ticks on. Boot 0x103 drains them
    # at an uptime of 20 ticks, to a gateway that has the first already.
    log_id = stream[:4]
    backlog = [
        *opening(log_id + bytes.fromhex("00000103"), 0x3F),
        (0x0F, bytes.fromhex("00000014") + log_id + bytes(4)),
        (0x12, bytes.fromhex("00 0f 000003")),
        (0x0D, log_id + bytes.fromhex("00000102 00000000")),
        (0x12, bytes.fromhex("00 0d 000004 00000001")),
        (0x0E, digest + (312 + 20).to_bytes(4) + (312).to_bytes(4)),
        (0x12, bytes.fromhex("00 0e 000005")),
        (0x0B, bytes.fromhex("01 0001 0000000c  01 11 a10018d8  d904 0c c0ffee")),
        (0x12, bytes.fromhex("00 0b 000006")),
    ]
    one_way_bodies = [
        (0x0A, 0x10001, b"\x80" + AGE + NARROW_ENTRIES),
        (0x09, 0x10002, b"\x81" + bytes(2) + WIDE_ENTRIES[: room - 3]),
        (0x09, 0x10003, b"\x82" + AGE + WIDE_ENTRIES[room - 3 :]),
    ]
    return {
        "root_key": root,
        "reset_token": token,
        "two_way": [
            handshake(auth)[0],
            framed(header(0x17, 0x800000 + CHALLENGE) + bytes(12)),
            *handshake(auth, CHALLENGE),
            *in_session(secret, tag_length, batches),
            framed(header(0x16, 0x800000) + token),
        ],
        "backlog": handshake(auth) + in_session(secret, tag_length, backlog),
        "one_way": [sealed(once, tag_length, *frame) for frame in one_way_bodies],
    }


def x25519(scalar: bytes, point: bytes = b"\x09") -> bytes:
    """In affine coordinates on whole numbers, so that it owes nothing to OpenSSL or to a ladder."""
    p, a = 2**255 - 19, 486_662
    x = int.from_bytes(point, "little")
    square = (x**3 + a * x**2 + x) % p
    y = pow(square, (p + 3) // 8, p)
    y *= 1 if y * y % p == square else pow(2, (p - 1) // 4, p)

    def chord(slope: int, x1: int, y1: int, x2: int) -> tuple[int, int]:
        x3 = (slope * slope - a - x1 - x2) % p
        return x3, (slope * (x1 - x3) - y1) % p

    u, v = x, y  # Bit 254 of a clamped scalar is set.
    for bit in reversed(range(254)):
        u, v = chord((3 * u * u + 2 * a * u + 1) * pow(2 * v, -1, p), u, v, u)
        if bit > 2 and int.from_bytes(scalar, "little") >> bit & 1:
            u, v = chord((v - y) * pow(u - x, -1, p), u, v, x)
    return u.to_bytes(32, "little")


def host_entropy() -> Iterator[int]:
    """That of the tests' host node, from its first nonce on."""
    state = 1
    for index in count():
        state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
        if index >= 2:
            yield state >> 56


def forward_secret_case(key_bytes: int, tag_length: int) -> Fields:
    """One boot: a session that fetches a new key, and one under that key which erases the old."""
    mtu, entropy = 32 if tag_length == 12 else 64, host_entropy()
    old, new = bytes(range(1, key_bytes + 1)), bytes(range(0x81, 0x81 + key_bytes))
    seed, stir, stream = bytes(range(0x40, 0x50)), bytes(16), b""
    start = b"PLID" + bytes([2, 1, key_bytes, tag_length]) + NODE_ID
    flashed = with_crc(start + old.ljust(32, b"\0") + seed)
    node_context = b"\1" + NODE_ID + bytes([tag_length, 1])

    def state(flags: int, ack_flags: int) -> list[tuple[int, bytes]]:
        body = bytes(7) + (60).to_bytes(2) + mtu.to_bytes(2) + bytes([flags])
        return [(0x03, body), (0x12, bytes([ack_flags, 0x03, 0, 0, 0]))]

    fetching = state(0x01, 0x08)
    for at in range(0, key_bytes, 8):
        fetching += [(0x1A, bytes([at])), (0x1B, bytes([at]) + new[at : at + 8])]
    sessions = []
    for index, (root, bodies) in enumerate(
        ((old, fetching), (new, state(0x41, 0x10) + state(1, 0)))
    ):
        nonces = (0x102 + index).to_bytes(4) + bytes(islice(entropy, 8))
        nonces += bytes(range(0xF0 - 0x10 * index, 0xFC - 0x10 * index))
        context, fresh = node_context + nonces, bytes(islice(entropy, 16))
        drawn = kdf(cmac(seed, nonces + fresh + stir), b"seed", b"", 48)
        scalar, seed = drawn[:32], drawn[32:]
        gateway_scalar = bytes(range(0xA0 + index, 0xC0 + index))
        publics = x25519(scalar), x25519(gateway_scalar)
        shared = x25519(scalar, publics[1])
        extract = cmac(kdf(root, b"xtra", context, key_bytes), shared + b"".join(publics))
        blend = kdf(root, b"blnd", node_context + extract, key_bytes)
        exchange_secret = kdf(root, b"sess", context, key_bytes + 9)
        secret, stir = kdf(blend, b"sess", context, key_bytes + 9), kdf(blend, b"stir", context, 16)
        stream = stream or kdf(root, b"strm", context, 8)
        step = mtu - 9 - tag_length
        parts = [
            (kind, bytes([at]) + public[at : at + step])
            for at in range(0, 32, step)
            for kind, public in zip((0x18, 0x19), publics, strict=True)
        ]
        opening = [(0x02, stream + bytes(4)), (0x12, bytes.fromhex("00 02 000000"))]
        sessions.append(
            {
                "root_key": root,
                "fresh_entropy": fresh,
                "node_scalar": scalar,
                "next_seed": seed,
                "gateway_scalar": gateway_scalar,
                "shared_secret": shared,
                "extract": extract,
                "blend": blend,
                "stir": stir,
                "exchange_key_and_salt": exchange_secret,
                "session_key_and_salt": secret,
                "frames": handshake(kdf(root, b"auth", node_context, key_bytes), nonces=nonces)
                + in_session(exchange_secret, tag_length, parts)
                + in_session(secret, tag_length, opening + bodies),
            }
        )
    return {"identity": flashed, "mtu": mtu, "sessions": sessions}


def channel_kinds() -> Fields:
    """Section 8, for a total with a class, a choice, an event and a number with a class."""
    description = bytes.fromhex(
        "88 6177 614c 00 20 f4 00 00  a2 01 04  02 657761746572"
        "88 616d 60 00 00 f5 00 01  a2 01 03  03 82 636f6666 646175746f"
        "88 6162 60 00 00 f4 00 00  a3 01 05  02 66627574746f6e  03 81 657072657373"
        "88 6172 626d6d 00 00 f4 00 00  a1 02 6d70726563697069746174696f6e"
    )
    readings: dict[str, Fields] = {
        "a4 00 18d7  01 01  02 00  03 07": {"w": 21.5, "m": "auto", "b": "press", "r": 7},
        "a1 00 1b0000000100000000": {"w": 429_496_729.6},
        "a1 00 1b0000ffffffffffff": {"w": 28_147_497_671_065.5},
        "a3 00 f6  01 f6  03 f6": {"w": None, "m": None, "r": None},
    }
    undecodable = "a1 00 1b0001000000000000", "a1 00 20", "a1 01 02", "a1 03 1a80000000", "a1 03 f7"
    return {
        "description": description,
        "readings": [{"payload": bytes.fromhex(k), "values": v} for k, v in readings.items()],
        "undecodable": [{"payload": bytes.fromhex(payload)} for payload in undecodable],
        "commands": [{"payload": bytes.fromhex("a1 01 01"), "values": {"m": "auto"}}],
    }


SIGNING_KEY = Ed25519PrivateKey.from_private_bytes(bytes(range(0x60, 0x80)))
PUBLIC_KEY = SIGNING_KEY.public_key().public_bytes_raw()
KEY_HASH = sha512(bytes.fromhex("302a300506032b6570032100") + PUBLIC_KEY).digest()
STORAGE = bytes.fromhex("01 01 10 0badcafe")


def image(address: int, minor: int, program: bytes) -> bytes:
    """Of version 1.minor.0, for the board `host`, as IMAGES.md gives it."""

    def fields(magic: int, values: dict[int, bytes]) -> bytes:
        each = b"".join(struct.pack("<HH", kind, len(v)) + v for kind, v in values.items())
        return struct.pack("<HH", magic, 4 + len(each)) + each

    protected = fields(0x6908, {0x50: bytes([0, 0, minor, 1]), 0xA0: b"host", 0xA1: STORAGE})
    lengths = 512, len(protected), len(program)
    head = struct.pack("<IIHHIIBBHI", 0x96F3B83D, address, *lengths, 0x100, 1, minor, 0, 0)
    covered = head.ljust(512, b"\xff") + program + protected
    digest = sha512(covered).digest()
    return covered + fields(0x6907, {0x12: digest, 0x01: KEY_HASH, 0x24: SIGNING_KEY.sign(digest)})


def after_state(
    tag_length: int, mtu: int, ack_flags: int, bodies: list[tuple[int, bytes]]
) -> Fields:
    """A session of a node that has every extension but a backlog, and no description."""
    root, node_context = bytes(range(1, 17)), b"\1" + NODE_ID + bytes([tag_length])
    context = node_context + NODE_NONCE + GATEWAY_NONCE
    secret = kdf(root, b"sess", context, 16 + 9)
    opening = [
        (0x02, kdf(root, b"strm", context, 8) + bytes(4)),
        (0x12, bytes.fromhex("00 02 000000")),
        (0x03, bytes(7) + (60).to_bytes(2) + mtu.to_bytes(2) + b"\x9d"),
        (0x12, bytes([ack_flags, 0x03, 0, 0, 0])),
    ]
    return {
        "identity": identity(1, tag_length, root, bytes(9), bytes(7)),
        "journal_record": with_crc(b"\1" + bytes(7) + NODE_NONCE[:4]),
        "mtu": mtu,
        "session_key_and_salt": secret,
        "frames": handshake(kdf(root, b"auth", node_context, 16))
        + in_session(secret, tag_length, opening + bodies),
    }


def reporting() -> Fields:
    """Version 1.2.772 after a watchdog's reset, at the smallest MTU."""
    report = bytes.fromhex("0e 01 02 0304 08") + b"pro-mini"
    bodies = [
        (0x1C, bytes.fromhex("00 04") + report[:10]),
        (0x12, bytes.fromhex("00 1c 000000")),
        (0x1C, bytes.fromhex("0a 04") + report[10:]),
        (0x12, bytes.fromhex("00 1c 00000a")),
    ]
    return {"report": report} | after_state(12, 32, 0x24, bodies)


def updating() -> Fields:
    """From a power-on in slot 0, at 0x4000, to the word to install in slot 1, at 0xD000."""
    old, new = image(0x4000, 0, bytes(range(8))), image(0xD000, 1, bytes(range(11)))
    transfer, length = sha512(bytes(range(16)) + new).digest()[:6], len(new).to_bytes(3)
    report = bytes.fromhex("1d 01 00 0000 04") + b"host" + bytes.fromhex("00 008000")
    report += KEY_HASH[:4] + STORAGE + bytes(4)
    exchanges = [(bytes(10), 0x1E, transfer + length)]
    for offset, rest in zip(range(0, len(new), 228), (0, 2, 0, 0), strict=True):
        chunk = bytes([rest]) + new[offset : offset + 228]
        exchanges.append((transfer + b"\1" + offset.to_bytes(3), 0x1F, chunk))
    exchanges.append((transfer + b"\2" + length, 0x1E, transfer + length))
    bodies = [(0x1C, bytes.fromhex("00 01") + report), (0x12, bytes.fromhex("00 1c 000000"))]
    for sequence, (update, kind, answer) in enumerate(exchanges, start=3):
        bodies += [(0x1D, update), (kind, sequence.to_bytes(3) + answer)]
    bodies += [(0x1D, transfer + b"\3" + length), (0x12, bytes.fromhex("00 1d 000009"))]
    return {
        "signer_block": b"PLPK\1" + bytes(3) + KEY_HASH[:4] + PUBLIC_KEY,
        "running_image": old,
        "new_image": new,
        "transfer_id": transfer,
        "report": report,
    } | after_state(16, 256, 0x64, bodies)


def write(path: Path, vectors: Fields) -> None:
    path.write_text(json.dumps({"format": 1} | vectors, indent=1, default=bytes.hex) + "\n")


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "protocol"
    sizes = (16, 16), (24, 12), (32, 16)
    write(folder / "vectors.json", {"cases": [case(*each) for each in sizes]})
    write(folder / "vectors-channels.json", channel_kinds())
    write(folder / "vectors-firmware.json", {"reporting": reporting(), "updating": updating()})
    write(folder / "vectors-keys.json", {"cases": [forward_secret_case(*each) for each in sizes]})
    write(
        folder / "vectors-extensions.json",
        {
            "narrow_readings": NARROW,
            "wide_readings": WIDE,
            "sent_at_ms": 40_960,
            "announcement": framed(bytes.fromhex("36 ffffffff 800000") + bytes(12)),
            "cases": [extended_case(*each) for each in sizes],
        },
    )
