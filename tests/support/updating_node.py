"""A scripted node for SPEC sections 20 and 21, and releases for it. Its flash is a few fields."""

import math
from collections import deque
from random import Random

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from pagelink_gateway.model import ImageFile
from pagelink_protocol import messages
from pagelink_protocol.firmware_messages import (
    Chunk,
    Firmware,
    FirmwareReport,
    Offer,
    ResetCause,
    Update,
    UpdateFacts,
)
from pagelink_protocol.firmware_messages import UpdateStatus as Status
from pagelink_protocol.frames import DOWN, UP, FrameType, parse_header
from pagelink_protocol.images import FirmwareImage, signer_id_of
from pagelink_protocol.room import body_room
from pagelink_protocol.sealing import Sealer
from pagelink_protocol.versions import Version

KEY = Ed25519PrivateKey.from_private_bytes(bytes(range(32)))
BOARD, STORAGE, SLOTS = "microbit", b"\1\1\x10LAYO", (0x4000, 0x1C000)
_NO_TRANSFER = bytes(6)


def release(version="2.0.0", *, size=600, board=BOARD, storage=STORAGE, key=KEY, build_id=None):
    files = []
    for slot, address in enumerate(SLOTS):
        program = Random(f"{version}/{slot}").randbytes(size + slot)
        image = FirmwareImage.unsigned(
            program, address, Version.parse(version), board, storage, build_id
        )
        files.append(ImageFile(f"slot{slot}.bin", (image.signed(key) if key else image).data))
    return files


class UpdatingNode:
    """Send what `poll` gives, and pass frames to `receive`.

    `fate` is the status with which a transfer ends: a refusal, a revert, or CONFIRMED.
    """

    def __init__(self, identity, *, mtu=256, listens=True, heartbeat_s=60, **firmware):
        self.node_id, self._root = identity.node_id, identity.root_key()
        self.mtu, self.listens, self.heartbeat_s = mtu, listens, heartbeat_s
        self.fate, self.trial_s, self.reply_timeout_s = Status.CONFIRMED, 2.0, 1.0
        self.readings, self.obeyed, self.chunks, self.offers = deque(), [], [], []
        self.reports_sent = self.installs = self._counter = 0
        self.flash(**firmware)

    def flash(
        self,
        version="1.0.0",
        board=BOARD,
        slot=0,
        has_slots=True,
        reports=True,
        build_id=bytes(4),
        key=KEY,
        storage=STORAGE,
    ):
        """By wire."""
        self.version, self.board, self.slot = Version.parse(version), board, slot
        self.has_slots, self.reports, self.build_id = has_slots, reports, build_id
        self.key, self.storage = key, storage
        self.transfer_id, self.status, self.image = _NO_TRANSFER, Status.IDLE, b""
        self.restart(ResetCause.RESET_PIN)

    def restart(self, cause=ResetCause.POWER_ON):
        if self.status == Status.FETCHING:
            self.image = self.image[: len(self.image) // 256 * 256]
        self._cause, self._stream = cause, None
        self._message = self._last_command = 0
        self._trial_began = None
        self._begin_handshake()

    def revert(self, status):
        self.version, self.slot, self.status = self._earlier_version, 1 - self.slot, status
        self.restart(ResetCause.CRASH)

    @property
    def report(self):
        facts = UpdateFacts(
            self.slot, 90_000, signer_id_of(self.key.public_key()), self.storage, self.build_id
        )
        return FirmwareReport(self.version, self.board, facts if self.has_slots else None).encode()

    @property
    def has_reported(self):
        return self.reports_sent > 0 and not self._script and self._flight is None

    def poll(self, now):
        if now < self._retry_at:
            return None
        if self._tries >= 6:
            self._begin_handshake()
        if self._sealer is None:
            self._counter += 1
            self._hello = self._root.hello(self._counter, bytes(8))
            self._retry_at = now + self.reply_timeout_s
            return self._hello
        if self._flight is None:
            self._first_try = self._sealer.next_sequence
            self._flight = self._choose(now)
            if self._flight is None:
                return None
        self._tries, self._retry_at = self._tries + 1, now + self.reply_timeout_s
        kind, message = self._flight
        return self._sealer.seal(kind, message.encode())

    def receive(self, frame, now):
        kind, node_id, _ = parse_header(frame, DOWN)
        assert len(frame) <= self.mtu
        if node_id != self.node_id:
            return
        if self._sealer is None:
            if kind is FrameType.WELCOME and self._root.verifies_welcome(self._hello, frame):
                self._begin_session(frame)
        elif kind is not FrameType.WELCOME and (body := self._key.open(frame)) is not None:
            if kind is FrameType.POLL:
                assert self.listens
                self._heartbeat_at = now
            else:
                self._take(messages.BODIES[kind].decode(body), now)

    def _begin_handshake(self):
        self._sealer, self._hello, self._result = None, b"", None
        self._asked = self._was_asked = False
        self._rest_until = self._heartbeat_at = -math.inf
        self._answered()

    def _begin_session(self, welcome):
        self._key = self._root.session_key(self._hello, welcome)
        self._sealer = Sealer(self._key, self.node_id, UP)
        self._stream = self._stream or self._root.stream_id(self._hello, welcome)
        extensions = messages.Extension(messages.Extension.REPORT * self.reports)
        state = self._last_command, None, self.heartbeat_s, self.mtu, self.listens, extensions
        self._script = deque([(FrameType.OPEN, messages.Open(self._stream, 0))])
        self._script.append((FrameType.STATE, messages.State(*state)))
        self._answered()

    def _answered(self):
        self._flight, self._tries, self._retry_at = None, 0, -math.inf

    def _choose(self, now):
        if self._script:
            return self._script.popleft()
        if self._result is not None:
            return FrameType.RESULT, self._result
        if self.readings:
            return FrameType.READING, messages.Reading(self._message, *self.readings[0])
        if self.status == Status.ON_TRIAL:
            self._trial_began = self._trial_began or now
            if now >= self._trial_began + self.trial_s:
                if self.fate != Status.CONFIRMED:
                    return self.revert(self.fate)
                self._heartbeat_at = now
        if now >= self._heartbeat_at:
            return FrameType.HEARTBEAT, messages.Heartbeat(0)
        if self._asked and now >= self._rest_until:
            self._asked = False
            return FrameType.UPDATE, Update(self.transfer_id, self.status, len(self.image))
        if self.status == Status.INSTALLING:
            self.start_trial()
        return None

    def _take(self, answer, now):
        if isinstance(answer, messages.Command):
            if answer.number > self._last_command:
                self._last_command, self._result = answer.number, messages.Result(answer.number, 0)
                self.obeyed.append(answer.payload)
        elif self._flight is None:
            return
        elif self._flight[0] is FrameType.UPDATE:
            is_for_update = getattr(answer, "kind", FrameType.UPDATE) == FrameType.UPDATE
            if is_for_update and answer.reference >= self._first_try:
                self._answered()
                self._take_answer_to_update(answer, now)
        elif getattr(answer, "kind", None) == self._flight[0]:
            self._take_ack(answer, now)

    def _take_ack(self, ack, now):
        kind, message = self._flight
        if kind is FrameType.FIRMWARE and ack.reference != message.position:
            return
        if kind is FrameType.READING:
            if ack.reference != message.offset:
                return
            self._message += 1
            self.readings.popleft()
        elif kind is FrameType.RESULT:
            self._result = None
        elif kind is FrameType.STATE and ack.flags & messages.SEND_REPORT:
            assert self.reports
            self.reports_sent += 1
            room, report = body_room(self.mtu, self._root.tag_length) - 2, self.report
            for at in range(0, len(report), room):
                part = Firmware(at, self._cause, report[at : at + room])
                self._script.append((FrameType.FIRMWARE, part))
        self._answered()
        self._heartbeat_at = now + self.heartbeat_s
        if ack.flags & messages.SEND_UPDATE:
            assert self.has_slots
            self._asked = self._was_asked = True
        has_run_long_enough = self._trial_began and now >= self._trial_began + self.trial_s
        if self.status == Status.ON_TRIAL and has_run_long_enough and self.fate == Status.CONFIRMED:
            self.status, self._asked = Status.CONFIRMED, self._was_asked

    def _take_answer_to_update(self, answer, now):
        self._asked = not isinstance(answer, messages.Ack)
        if isinstance(answer, Offer):
            assert self.status not in (Status.INSTALLING, Status.ON_TRIAL)
            if answer.transfer_id == self.transfer_id:
                assert self.status == Status.COMPLETE
                self.status = Status.INSTALLING
            else:
                self.offers.append(answer.transfer_id)
                self.transfer_id, self._length = answer.transfer_id, answer.length
                self.status, self.image = Status.FETCHING, b""
        elif isinstance(answer, Chunk):
            assert self.status == Status.FETCHING
            self.chunks.append((now, answer))
            self.image += answer.part
            self._rest_until = now + answer.rest**2
            if len(self.image) == self._length:
                refuses = Status.NOT_AN_IMAGE <= self.fate < Status.CRASHED
                self.status = self.fate if refuses else Status.COMPLETE
            else:
                assert len(self.image) < self._length
                assert len(answer.part) % 4 == 0

    def start_trial(self):
        image = FirmwareImage.decode(self.image)
        assert image.is_signed_by(KEY.public_key())
        assert image.address == SLOTS[1 - self.slot]
        self.installs += 1
        self._earlier_version, self.version = self.version, image.version
        self.slot, self.status = 1 - self.slot, Status.ON_TRIAL
        self.restart(ResetCause.UPDATE)
