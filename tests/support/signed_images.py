"""Releases for the tests of updates on real images, and a gateway that would serve anything."""

from dataclasses import replace
from functools import cache
from hashlib import sha512
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from pagelink_protocol import messages
from pagelink_protocol.firmware_messages import (
    Chunk,
    Firmware,
    FirmwareReport,
    Offer,
    Update,
    UpdateStatus,
)
from pagelink_protocol.frames import HEADER_LENGTH as FRAME_HEADER_LENGTH
from pagelink_protocol.frames import UP, FrameType, parse_header
from pagelink_protocol.images import HEADER_LENGTH, FirmwareImage
from pagelink_protocol.versions import Version
from pagelink_tools.release import build_release
from support.scripted_gateway import ScriptedGateway

BOARDS = ("microbit", "nucleo-f4", "nrf52840-dk")
PROGRAM = Path(__file__).with_name("updated_program")
KEY = Ed25519PrivateKey.from_private_bytes(bytes(range(32)))
FIRST, SECOND = Version(1, 0, 0), Version(1, 1, 0)
MTU, TRIAL_LIMIT_S = 256, 20
FAULTS = {
    "crashes": b"c",
    "restarts": b"r",
    "spins before it starts the link": b"b",
    "spins after it starts the link": b"a",
    "spins with interrupts off": b"i",
    "never starts the link": b"u",
    "is deaf": b"d",
}


@cache
def first_release(board, app=PROGRAM, forward_secret=False):
    options = {"TRIAL_LIMIT_S": TRIAL_LIMIT_S} if app == PROGRAM else {}
    settings = {"forward_secret": forward_secret, "mtu": MTU, "options": options}
    return build_release(board, app, FIRST, **settings).signed(KEY)


def program_of(image):
    return image.data[HEADER_LENGTH:][: int.from_bytes(image.data[12:16], "little")]


def remade(image, version=SECOND, *, fault=None, growth=0, **changes):
    """The same program in a new, unsigned image."""
    program = program_of(image)
    program = program.ljust(len(program) + growth)[: len(program) + growth]
    if fault:
        assert program.count(b"fault=-") == 1
        program = program.replace(b"fault=-", b"fault=" + FAULTS[fault])
    facts = {"address": image.address, "board": image.board, "storage": image.storage} | changes
    return FirmwareImage.unsigned(program, version=version, build_id=image.build_id, **facts)


def rereleased(release, version=SECOND, fault=None):
    images = tuple(remade(image, version, fault=fault) for image in release.images)
    manifest = replace(release.manifest, version=version)
    return replace(release, images=images, manifest=manifest).signed(KEY)


class CarelessGateway(ScriptedGateway):
    """Holds the node's key, and serves whatever bytes it is given as an image."""

    def __init__(self, identity):
        super().__init__(identity)
        self.report = self.reset_cause = self.said = None
        self._image, self._transfer_id = None, b""
        self._report = b""

    def serve(self, image):
        self._image, self._transfer_id = image, sha512(self._transfer_id + image).digest()[:6]
        self.said = None

    @property
    def status(self):
        """Of the transfer that is being served."""
        return self.said and self.said.status

    def _answers(self, frame, now):
        kind, _, sequence = parse_header(frame, UP)
        if kind is not FrameType.UPDATE:
            return super()._answers(frame, now)
        said = Update.decode(self._sessions.open(frame, sequence, now)[1])
        return [self._sessions.live.sealer.seal(*self._answer_to(said, sequence))]

    def _answer_to(self, said, sequence):
        is_ours = said.transfer_id == self._transfer_id
        self.said = said if is_ours else self.said
        if not is_ours or said.status == UpdateStatus.COMPLETE:
            return FrameType.OFFER, Offer(sequence, self._transfer_id, len(self._image)).encode()
        if said.status == UpdateStatus.FETCHING:
            overhead = (
                FRAME_HEADER_LENGTH + self.identity.tag_length + len(Chunk(0, 0, b"").encode())
            )
            part = self._image[said.offset :][: (self.state.mtu - overhead) // 4 * 4]
            return FrameType.CHUNK, Chunk(sequence, 0, part).encode()
        return FrameType.ACK, messages.pack_ack(0, FrameType.UPDATE, sequence)

    def _note(self, message):
        if isinstance(message, Firmware):
            self._report = self._report[: message.position] + message.part
            if len(self._report) == self._report[0]:
                self.report = FirmwareReport.decode(self._report)
                self.reset_cause = message.reset_cause
            return 0, message.position
        flags, reference = super()._note(message)
        if isinstance(message, messages.State):
            flags |= messages.SEND_REPORT
        asks = self._image and (self.said is None or isinstance(message, messages.State))
        return flags | (messages.SEND_UPDATE if asks else 0), reference
