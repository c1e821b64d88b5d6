"""The host's C node with two modelled slots, and a gateway scripted from SPEC section 21."""

import ctypes
from ctypes import c_bool, c_char_p, c_uint8, c_uint16, c_uint32, c_void_p
from hashlib import sha512
from random import Random

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from pagelink_protocol import messages, slots
from pagelink_protocol.batches import Batch, decode_entries
from pagelink_protocol.firmware_messages import (
    CHUNK_PREFIX_LENGTH,
    Chunk,
    Firmware,
    FirmwareReport,
    Offer,
    ResetCause,
    Update,
    UpdateStatus,
)
from pagelink_protocol.frames import HEADER_LENGTH, UP, FrameType, parse_header
from pagelink_protocol.images import FirmwareImage
from pagelink_protocol.versions import Version
from support.backlog_node import Chip
from support.desk_node import kind_of
from support.host_node import EXTENSIONS, SENT, HostNode, Status
from support.keyed_gateway import KeyedGateway
from support.scripted_gateway import identity_for

UPDATABLE = EXTENSIONS | {"BACKLOG", "UPDATES"}
BOARD, STORAGE, ADDRESSES = "host", bytes.fromhex("01011000000007"), (0x4000, 0xD000)
SLOT_BYTES, PAGE_BYTES = 0x9000, 1024
SIGNING_KEY = Ed25519PrivateKey.from_private_bytes(bytes(range(32)))


def image_for(slot, version, program_bytes=1001, board=BOARD):
    program = Random(version).randbytes(program_bytes)
    unsigned = FirmwareImage.unsigned(
        program, ADDRESSES[slot], Version.parse(version), board, STORAGE
    )
    return unsigned.signed(SIGNING_KEY).data


class _Slots(ctypes.Structure):
    _fields_ = (
        ("chips", ctypes.POINTER(Chip) * 2),
        ("addresses", c_uint32 * 2),
        ("board", c_char_p),
        ("signer", c_char_p),
    )


class _Transfer(ctypes.Structure):
    _fields_ = (("id", c_uint8 * 6), ("status", c_uint8), ("offset", c_uint32))


class Flash:
    """Two slots as a wired flash leaves them, and the bootloader that starts a `HostNode`."""

    def __init__(self, node, first_image=None, board=BOARD, signer=None, trial_s=0):
        self._node, self._trial_s = node, trial_s
        self.slots = [bytearray(b"\xff" * SLOT_BYTES) for _ in ADDRESSES]
        first_image = first_image or image_for(0, "1.0.0", board=board)
        trailer = slots.confirmed_trailer(FirmwareImage.decode(first_image).security_counter)
        trailer_at = SLOT_BYTES - slots.TRAILER_LENGTH
        self.slots[0][: len(first_image)] = first_image
        self.slots[0][trailer_at : trailer_at + len(trailer)] = trailer
        self._cells = [(c_uint8 * SLOT_BYTES).from_buffer(slot) for slot in self.slots]
        self.chips = [
            Chip(ctypes.addressof(cells), SLOT_BYTES, PAGE_BYTES, 4, -1) for cells in self._cells
        ]
        signer = signer or slots.signer_block(SIGNING_KEY.public_key())
        self._slots = _Slots(
            tuple(map(ctypes.pointer, self.chips)), ADDRESSES, board.encode(), signer
        )
        self._program = c_void_p(self._call("host_program_new", c_void_p))

    def __del__(self):
        self._call("host_program_free", None, self._program)

    def _call(self, name, result, *arguments):
        function = getattr(self._node._library, name)
        function.restype = result
        return function(*arguments)

    def start_image(self, cause=ResetCause.POWER_ON):
        """Boot the node after this."""
        start = self._program, ctypes.byref(self._slots), c_uint8(cause)
        updater = self._call("host_program_start", c_void_p, *start)
        assert updater, "no image is sound"
        node = c_void_p(self._node._node)
        self._call("host_fit_report", None, node, self._program, c_uint8(cause))
        self._call("host_fit_updater", None, node, c_void_p(updater), c_uint16(self._trial_s))

    @property
    def transfer(self):
        found = _Transfer.from_address(self._call("host_program_transfer", c_void_p, self._program))
        return Update(bytes(found.id), found.status, found.offset)

    @property
    def awaits_restart(self):
        return self._call("host_awaits_restart", c_bool, c_void_p(self._node._node))

    @property
    def losses_at_restart(self):
        return self._call("host_losses_at_restart", c_uint32, c_void_p(self._node._node))

    def save_readings(self):
        self._call("host_save_readings", None, c_void_p(self._node._node))


class UpdatingGateway(KeyedGateway):
    """It answers every try of an UPDATE, even one that has been overtaken."""

    def __init__(self, identity, mtu=4088):
        super().__init__(identity)
        self.mtu, self.rest = mtu, 0
        self.asks_for_report, self.says_wait, self.says_install = True, False, True
        self.image = self.transfer_id = None
        self.parts, self.updates = [], []
        self._report, self._reported_stream, self._sequence = b"", None, 0

    @property
    def report(self):
        return FirmwareReport.decode(self._report)

    @property
    def status(self):
        """What the node has last said of this gateway's transfer."""
        if self.updates and self.updates[-1].transfer_id == self.transfer_id:
            return self.updates[-1].status
        return None

    def offer(self, image):
        self.image = image
        self.transfer_id = sha512(self._random.randbytes(16) + image).digest()[:6]

    def seal(self, kind, body):
        return self._sessions.live.sealer.seal(kind, body)

    def _answers(self, frame, now):
        kind, _, self._sequence = parse_header(frame, UP)
        if kind is not FrameType.UPDATE:
            answers = super()._answers(frame, now)
            return [] if kind is FrameType.READING_UNCONFIRMED else answers
        self.updates.append(Update.decode(self._sessions.open(frame, self._sequence, now)[1]))
        kind, answer = self._answer_to(self.updates[-1])
        return [self.seal(kind, answer.encode())]

    def _answer_to(self, update):
        is_ours = update.transfer_id == self.transfer_id
        if self.image and not self.says_wait:
            if not is_ours or (update.status == UpdateStatus.COMPLETE and self.says_install):
                return FrameType.OFFER, Offer(self._sequence, self.transfer_id, len(self.image))
            if update.status == UpdateStatus.FETCHING:
                overhead = HEADER_LENGTH + self.identity.tag_length + CHUNK_PREFIX_LENGTH
                room = (min(self.mtu, self.state.mtu) - overhead) // 4 * 4
                part = self.image[update.offset :][:room]
                return FrameType.CHUNK, Chunk(self._sequence, self.rest, part)
        return FrameType.ACK, messages.Ack(messages.SEND_UPDATE, FrameType.UPDATE, self._sequence)

    def _note(self, message):
        state = self.state
        flags, reference = super()._note(message)
        match message:
            case messages.Open():
                self.state = state  # this may be a late copy
                return flags, reference
            case messages.State():
                is_known = self._reported_stream == self._open.stream_id
                flags |= messages.SEND_REPORT * (self.asks_for_report and not is_known)
                flags |= messages.KNOWS_BATCHES * (self.mtu >= message.mtu)
            case Firmware(reference, _, part):
                self.parts.append(message)
                self._report = self._report[:reference] + part
                if len(self._report) == self._report[0]:
                    self._reported_stream = self._open.stream_id
            case Batch(_, offset, _, entries):
                for at, entry in enumerate(decode_entries(entries)):
                    super()._note(messages.Reading(offset + at, entry.content, 0, entry.payload))
                reference = self._sequence
        is_over = self.status is not None and self.status >= UpdateStatus.CONFIRMED
        return flags | messages.SEND_UPDATE * bool(self.image and not is_over), reference


class Line:
    """Joins a C node to that gateway. Times are in milliseconds.

    `delays(frame)` gives the delay of each copy of a frame that arrives, whichever way it goes.
    """

    def __init__(self, identity=None, *, gateway_mtu=4088, extensions=UPDATABLE, **options):
        identity = identity or identity_for()
        self.node = HostNode(identity.encode(), extensions=extensions, **options)
        self.gateway = UpdatingGateway(identity, gateway_mtu)
        self.now, self.up, self.sent_at = 0, [], []
        self.delays = lambda frame: [1]
        self._on_the_way = []

    def boot(self):
        assert self.node.boot(self.now) is Status.OK
        return self

    def send(self, payload, **options):
        return Status(self.node.send(self.now, payload, **options))

    def step(self, most_ms=1000):
        due = sorted((e for e in self._on_the_way if e[0] <= self.now), key=lambda each: each[0])
        for each in due:
            self._on_the_way.remove(each)
            _, goes_up, frame = each
            if goes_up and len(frame) <= self.gateway.mtu:
                self._carry(self.gateway.answers(frame, self.now / 1000), goes_up=False)
            elif not goes_up and self.node.listening:
                self.node.poll(self.now, frame)
        wait_ms = self.node.poll(self.now)
        sent = [data for kind, data in self.node.events() if kind == SENT]
        self.up += sent
        self.sent_at += [self.now] * len(sent)
        self._carry(sent, goes_up=True)
        return min(wait_ms, most_ms, *(at - self.now for at, _, _ in self._on_the_way))

    def _carry(self, frames, goes_up):
        for frame in frames:
            self._on_the_way += [(self.now + ms, goes_up, frame) for ms in self.delays(frame)]

    def run(self, ms):
        end = self.now + ms
        while self.now < end:
            self.now += self.step(end - self.now)

    def run_until(self, condition, within_ms=600_000):
        """The clock moves only as far as the node's poll and the frames on their way allow."""
        end = self.now + within_ms
        while wait_ms := (self.step(end - self.now + 1) or 1):
            if condition():
                return
            self.now += wait_ms
            assert self.now <= end, f"not within {within_ms} ms"

    def kinds(self, since=0):
        return [kind_of(frame) for frame in self.up[since:]]

    def times_of(self, kind):
        return [at for at, each in zip(self.sent_at, self.kinds(), strict=True) if each is kind]


class UpdatableLine(Line):
    """Its node runs 1.0.0 from slot 0."""

    def __init__(self, identity=None, *, board=BOARD, trial_s=0, **options):
        super().__init__(identity, **options)
        self.flash = Flash(self.node, board=board, trial_s=trial_s)
        self.restart(ResetCause.POWER_ON)

    def restart(self, cause=ResetCause.UPDATE):
        self.flash.start_image(cause)
        self.boot()

    @property
    def status(self):
        return self.flash.transfer.status

    def holds(self, image):
        return self.flash.slots[1][: len(image)] == image

    def fetch(self, image):
        self.gateway.offer(image)
        self.run_until(lambda: self.flash.awaits_restart)
