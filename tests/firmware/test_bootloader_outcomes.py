"""What a real node and its bootloader do with images from a gateway that checks nothing."""

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from pagelink_protocol.firmware_messages import FIRST_REFUSAL, ResetCause, UpdateStatus
from pagelink_protocol.images import HEADER_LENGTH
from pagelink_protocol.versions import Version
from pagelink_tools.sim.nodes import node_machine
from support.scripted_gateway import Wire, identity_for
from support.signed_images import (
    BOARDS,
    FIRST,
    KEY,
    SECOND,
    CarelessGateway,
    first_release,
    remade,
)

REVERTS = {
    "crashes": (UpdateStatus.CRASHED, ResetCause.CRASH),
    "restarts": (UpdateStatus.RESTARTED, ResetCause.SOFTWARE),
    "spins before it starts the link": (UpdateStatus.HUNG, ResetCause.WATCHDOG),
    "spins after it starts the link": (UpdateStatus.HUNG, ResetCause.WATCHDOG),
    "spins with interrupts off": (UpdateStatus.HUNG, ResetCause.WATCHDOG),
    "never starts the link": (UpdateStatus.UNHEARD, ResetCause.TRIAL),
}


def on(board, *rest, in_ci):
    return pytest.param(board, *rest, marks=() if in_ci else pytest.mark.campaign)


@pytest.fixture
def wire(board, monkeypatch):
    monkeypatch.setenv("PAGELINK_SIMULATOR", "renode")
    gateway = CarelessGateway(identity_for())
    with Wire(node_machine(first_release(board), gateway.identity), gateway) as wire:
        wire.run_until(lambda: gateway.report)
        assert (gateway.report.version, gateway.reset_cause) == (FIRST, ResetCause.POWER_ON)
        yield wire
    assert not gateway.drops


def outcome(wire, image):
    gateway = wire.gateway
    gateway.serve(image)
    wire.run_until(lambda: (gateway.status or 0) >= UpdateStatus.COMPLETE, step_s=0.01)
    wire.run_until(
        lambda: gateway.status == UpdateStatus.CONFIRMED or gateway.status >= FIRST_REFUSAL
    )
    wire.next_readings(1)
    return gateway.status


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


@pytest.mark.parametrize("board", [on(board, in_ci=board == "microbit") for board in BOARDS])
def test_whoever_holds_the_gateway_cannot_run_code_on_a_node(board, wire):
    for_slot_0, image = first_release(board).images
    good = remade(image).signed(KEY)
    forged = remade(image, fault="crashes").signed(Ed25519PrivateKey.generate()).data
    spoilt = [
        (UpdateStatus.NOT_AN_IMAGE, bytes(600)),
        (UpdateStatus.UNSIGNED, remade(image).data),
        (UpdateStatus.ALTERED, flipped(good.data, HEADER_LENGTH + 5000)),
        (UpdateStatus.TRUNCATED, good.data[:2000]),
        (UpdateStatus.OLDER, remade(image, Version(0, 9, 0)).signed(KEY).data),
        (UpdateStatus.OTHER_BOARD, remade(image, board="another").signed(KEY).data),
        (UpdateStatus.OTHER_SLOT, remade(for_slot_0).signed(KEY).data),
        (UpdateStatus.OTHER_SIGNER, forged),
        # Its digest is right, and its signature is the owner's, of another image.
        (UpdateStatus.OTHER_SIGNER, forged[:-64] + good.signature),
    ]
    for reason, data in spoilt:
        assert outcome(wire, data) == reason
        assert wire.gateway.report.version == FIRST

    assert outcome(wire, good.data) == UpdateStatus.CONFIRMED
    assert (wire.gateway.report.version, wire.gateway.reset_cause) == (SECOND, ResetCause.UPDATE)
    assert outcome(wire, for_slot_0.data) == UpdateStatus.OLDER


@pytest.mark.parametrize(
    ("board", "fault"),
    [
        on(board, fault, in_ci=board == "nucleo-f4" and fault.startswith(("crashes", "spins a")))
        for board in BOARDS
        for fault in REVERTS
    ],
)
def test_a_faulty_image_is_reverted_with_its_reason(board, fault, wire):
    image = remade(first_release(board).images[1], fault=fault).signed(KEY)
    assert (outcome(wire, image.data), wire.gateway.reset_cause) == REVERTS[fault]
    assert wire.gateway.report.version == FIRST
