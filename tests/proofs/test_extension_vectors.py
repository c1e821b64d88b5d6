"""The C, the Python and the tools all speak protocol/vectors-extensions.json."""

import ctypes
import json
import subprocess
import sys
import zlib
from fractions import Fraction
from types import SimpleNamespace

import pytest

from pagelink_gateway.core.receiver import Core
from pagelink_gateway.model import NewNode
from pagelink_gateway.store import nodes
from pagelink_protocol import notices
from pagelink_protocol.frames import UP, FrameType, direction_of
from pagelink_protocol.identity import Identity
from pagelink_protocol.keys import RootKey
from pagelink_protocol.node import Log, Node, Phase
from pagelink_protocol.one_way import OneWayNode
from pagelink_protocol.sealing import Sealer
from support import kinds
from support.backlog_node import SMALL_FLASH, Chip
from support.captures import capture_of
from support.desk import Desk
from support.desk_node import kind_of
from support.host_node import COMMAND, EXTENSIONS, SENT, HostNode, Status
from support.processes import ROOT, pagelink
from support.vectors import load_vectors

PLAIN_CASES, VECTORS = load_vectors("vectors.json").cases, load_vectors("vectors-extensions.json")
each_case = pytest.mark.parametrize(
    ("plain", "case"), list(zip(PLAIN_CASES, VECTORS.cases, strict=True)), ids=[128, 192, 256]
)


def test_the_script_makes_every_file(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts/make_vectors.py", tmp_path], check=True)
    for name in (
        "vectors.json",
        "vectors-extensions.json",
        "vectors-keys.json",
        "vectors-channels.json",
        "vectors-firmware.json",
    ):
        assert (tmp_path / name).read_text() == (ROOT / "protocol" / name).read_text()


class PythonNode:
    """Times are in milliseconds, as the C node's."""

    def __init__(self, plain, **options):
        self.obeyed = []
        entropy = plain.two_way.frames[0].frame[12:20]
        self.node = Node(
            Identity.decode(plain.two_way.identity),
            description=plain.two_way.description,
            on_command=lambda content, payload: self.obeyed.append(bytes([content]) + payload) or 0,
            random=SimpleNamespace(randbytes=lambda _: entropy, random=lambda: 0),
            batch_size=255,
            longest_payload=100,
            fast_return=True,
            timed_commands=True,
            challenges=True,
            counter=0x102,
            **options,
        )

    @property
    def connected(self):
        return self.node.phase is Phase.READY

    def queue(self, now, reading):
        assert self.node.queue(reading.payload, Fraction(now, 1000), reading.content)

    def hear(self, now, vector):
        self.node.receive(vector.frame, Fraction(now, 1000))

    def says(self, now, vector):
        while (frame := self.node.poll(Fraction(now, 1000))) is None:
            now += 50
        assert frame == vector.frame
        return now


class CNode:
    def __init__(self, vectors, description, serial, chip=None):
        self.obeyed, self._wire = [], "stream" if serial else "frame"
        extensions = EXTENSIONS if chip is None else EXTENSIONS | {"BACKLOG"}
        self.node = HostNode(
            vectors.identity, description=description, serial=serial, extensions=extensions
        )
        if chip is not None:
            self.node._library.host_fit_chip(ctypes.c_void_p(self.node._node), ctypes.byref(chip))
        self.node.memory[:32] = 2 * vectors.journal_record
        assert self.node.boot(0) is Status.OK

    @property
    def connected(self):
        return self.node.connected

    def queue(self, now, reading):
        assert self.node.send(now, reading.payload, reading.content) == Status.OK

    def hear(self, now, vector):
        self.node.poll(now, getattr(vector, self._wire))
        self.obeyed += [data for kind, data in self.node.events() if kind == COMMAND]

    def says(self, now, vector):
        while True:
            wait_ms = self.node.poll(now)
            if sent := [data for kind, data in self.node.events() if kind == SENT]:
                assert sent == [getattr(vector, self._wire)]
                return now
            now += wait_ms


def converse(node, frames, queued_before, now=0):
    """`queued_before` maps a frame's index to the readings that are queued just ahead of it."""
    for index, vector in enumerate(frames):
        if index in queued_before:
            for reading in queued_before[index]:
                node.queue(now + reading.at_ms, reading)
            now += VECTORS.sent_at_ms
        if direction_of(vector.frame):
            node.hear(now, vector)
        else:
            now = node.says(now, vector)


def check_two_way(node, case):
    converse(node, case.two_way, {10: VECTORS.narrow_readings, 15: VECTORS.wide_readings})
    assert (node.obeyed, node.connected) == ([b"\0\xc0\xff\xee"], False)


@each_case
@pytest.mark.parametrize("serial", [False, True], ids=["datagrams", "serial"])
def test_the_c_nodes(plain, case, serial):
    check_two_way(CNode(plain.two_way, plain.two_way.description, serial), case)
    sender = CNode(plain.one_way, b"", serial)
    converse(sender, case.one_way, {0: VECTORS.narrow_readings, 1: VECTORS.wide_readings})


@each_case
def test_the_c_backlog(plain, case):
    cells = ctypes.create_string_buffer(b"\xff" * SMALL_FLASH[0])
    chip = Chip(ctypes.addressof(cells), *SMALL_FLASH, -1, writes_all=True)
    record = plain.two_way.journal_record[:8] + (0x101).to_bytes(4)
    record += zlib.crc32(record).to_bytes(4)
    before = SimpleNamespace(identity=plain.two_way.identity, journal_record=record)
    earlier = CNode(before, plain.two_way.description, False, chip)
    for reading in VECTORS.narrow_readings:
        earlier.queue(10 * 128 + reading.at_ms, reading)
        earlier.node.poll(10 * 128 + reading.at_ms)
    later = CNode(plain.two_way, plain.two_way.description, False, chip)
    converse(later, case.backlog[:7], {})
    converse(later, case.backlog[7:], {}, now=20 * 128)


@each_case
def test_the_python_nodes(plain, case):
    check_two_way(PythonNode(plain), case)

    log = Log()
    earlier = PythonNode(plain, log=log)
    earlier.node.poll(0)
    for reading in VECTORS.narrow_readings:
        earlier.queue(10 * 128 + reading.at_ms, reading)
    later = PythonNode(plain, log=log)
    later.node.poll(0)
    converse(later, case.backlog, {}, now=20 * 128)

    identity, frames = Identity.decode(plain.one_way.identity), []
    sender = OneWayNode(identity, 0xFFFF, batch_size=255, longest_payload=100)
    for group in (VECTORS.narrow_readings, VECTORS.wide_readings):
        for reading in group:
            sender.queue(reading.payload, Fraction(reading.at_ms, 1000), reading.content)
        frames += sender.flush(Fraction(VECTORS.sent_at_ms, 1000))
    assert frames == [each.frame for each in case.one_way]


@each_case
def test_the_gateway(plain, case, sqlite):
    """It cannot know the vectors' command, so only its ACK of the first batch differs."""
    desk = Desk(sqlite)
    node_id = int.from_bytes(plain.node_id)
    new = NewNode("shed", plain.root_key, node_id, tag_length=plain.tag_length)
    desk.write(nodes.add_all, [new], desk.now)
    drawn = SimpleNamespace(randbytes=lambda _: plain.two_way.frames[1].frame[8:20])
    desk.core = Core(desk.intake.directory(desk.moment), "test", random=drawn)
    root = Identity.decode(plain.two_way.identity).root_key()
    key = root.session_key(case.two_way[2].frame, case.two_way[3].frame)
    uplinks = [each.frame for each in case.two_way[2:] if not direction_of(each.frame)]
    welcome, *acks = (answer for frame in uplinks for answer in desk.deliver(frame))
    assert welcome == case.two_way[3].frame
    wanted = [each.body for each in case.two_way if kind_of(each.frame) is FrameType.ACK]
    assert list(map(key.open, acks)) == [bytes([body[0] & ~1]) + body[1:] for body in wanted]
    assert [(each.content, each.payload, each.time) for each in desk.readings()] == [
        (each.content, each.payload, desk.now - (VECTORS.sent_at_ms - each.at_ms) / 1000)
        for each in VECTORS.narrow_readings + VECTORS.wide_readings
    ]
    desk.restart()
    desk.call_nodes_back()
    assert desk.commit() == [VECTORS.announcement.frame, case.two_way[-1].frame]
    assert notices.challenge(node_id, 0x123456) == case.two_way[1].frame


def decoded(frames, tmp_path):
    plain = PLAIN_CASES[0]
    once = Identity.decode(plain.one_way.identity).frame_key()
    secrets = plain.two_way.session_key_and_salt, once.key + once.salt
    lines = (f"{plain.node_id.hex()} {each[:-9].hex()} {each[-9:].hex()} 16\n" for each in secrets)
    (tmp_path / "keys").write_text("".join(lines))
    arguments = "decode", capture_of(frames, tmp_path / "pcap"), "--keylog", tmp_path / "keys"
    assert len(pagelink(*arguments).splitlines()) == len(frames)
    return [json.loads(line) for line in pagelink(*arguments, "--json").splitlines()]


def frames_of(*conversations):
    return [vector.frame for conversation in conversations for vector in conversation]


def test_decode_shows_choices_totals_events_and_unknown_values(tmp_path):
    plain, described = PLAIN_CASES[0], kinds.DESCRIPTION
    key = RootKey(int.from_bytes(plain.node_id), plain.root_key, plain.tag_length).session_key(
        *frames_of(plain.two_way.frames[:2])
    )
    sealer = Sealer(key, int.from_bytes(plain.node_id), UP)
    bodies = [
        (FrameType.STATE, bytes(3) + zlib.crc32(described).to_bytes(4) + b"\0\x3c\2\0\3"),
        (FrameType.DESCRIBE, bytes(2) + len(described).to_bytes(2) + described),
        *((FrameType.READING, b"\0\0\1\0\0" + each) for each in kinds.payloads("readings")),
    ]
    lines = decoded([sealer.seal(*each) for each in bodies], tmp_path)
    assert [line["values"] for line in lines[2:]] == [
        r["values"] for r in kinds.VECTORS["readings"]
    ]


def test_decode_shows_every_frame_and_its_readings(tmp_path):
    case = VECTORS.cases[0]
    frames = frames_of(case.two_way, case.backlog, case.one_way, [VECTORS.announcement])
    shown = decoded(frames, tmp_path)
    assert [each for each in shown if "problem" in each] == []
    narrow = [
        {"ticks": 0, "content": 1, "payload": "a10018d7", "values": {"t": 21.5}},
        {"ticks": 2, "content": 1, "payload": "a10018d8", "values": {"t": 21.6}},
        {"ticks": 302, "content": 0, "payload": "c0ffee"},
    ]
    logged = [each | {"ticks": each["ticks"] - 2} for each in narrow[1:]]
    wide = [{"ticks": 0, "content": 0, "payload": bytes(range(60)).hex()}]
    readings = [each["readings"] for each in shown if "readings" in each]
    assert readings == [narrow, wide, logged, narrow, wide]
    for wanted in (
        {"type": "CHALLENGE", "challenge": 0x123456},
        {"type": "HELLO", "challenge": 0x123456},
        {"type": "STATE", "extensions": ["BATCHES", "TIMED_COMMANDS", "RESET", "BACKLOG"]},
        {"type": "TIMED_COMMAND", "life_ms": 5120, "content": 0, "payload": "c0ffee"},
        {"type": "PART", "position": 0},
        {"type": "RESET", "token": case.reset_token.hex()},
        {"type": "RESET", "announcement": True},
        {"type": "CLOCK", "uptime": 20, "lost_from_log": 0},
        {"type": "REOPEN", "base": 0},
        {"type": "ACK", "kind": "REOPEN", "high_water_mark": 1},
        {"type": "BOOT", "elapsed": 332, "length": 312},
        {"type": "ONE_WAY_FIRST", "ticks": 320},
    ):
        assert any(each.items() >= wanted.items() for each in shown), wanted


def test_decode_bears_repeated_and_missing_parts(tmp_path):
    case = VECTORS.cases[0]
    for part, last in (frames_of(case.two_way[15:18:2]), frames_of(case.one_way[1:])):
        shown = decoded([last, part, part, last, last], tmp_path)
        assert shown[0]["problem"] == "its earlier parts are missing"
        assert ["readings" in each for each in shown] == [False, False, False, True, True]
    assert decoded([case.two_way[-1].frame + b"\0"], tmp_path)[0]["problem"] == "malformed"


def test_wireshark_names_every_frame(tmp_path):
    case = VECTORS.cases[0]
    frames = frames_of(case.two_way, case.backlog, [VECTORS.announcement])
    columns = "_ws.col.Info", "pagelink.challenge", "pagelink.token", "_ws.expert.message"
    tshark = ["tshark", "-X", f"lua_script:{ROOT / 'protocol/pagelink.lua'}", "-r-", "-Tfields"]
    capture = capture_of([*frames, frames[-1] + b"\0"], tmp_path / "pcap").read_bytes()
    output = subprocess.check_output([*tshark, *(f"-e{name}" for name in columns)], input=capture)
    *rows, too_long = (line.split("\t") for line in output.decode().splitlines())
    infos, challenges, tokens, complaints = zip(*rows, strict=True)
    assert [info.split()[0] for info in infos] == [kind_of(frame).name for frame in frames]
    assert list(filter(None, challenges)) == [str(0x123456)] * 2
    assert list(filter(None, tokens)) == [case.reset_token.hex(), "00" * 12]
    assert (any(complaints), too_long[-1]) == (False, "Not a whole frame of version 1")
