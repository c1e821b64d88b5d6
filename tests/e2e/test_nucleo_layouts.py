"""`pagelink flash` takes a Nucleo from one layout to the other. Renode runs what it wrote."""

import re
from types import SimpleNamespace

import pytest

from pagelink_protocol.framing import StreamDecoder, encode_frame
from pagelink_tools import boards
from pagelink_tools.flash import programmers
from pagelink_tools.flash.moving import log_pages, plan, records
from pagelink_tools.flash.programmers import OpenOcd
from pagelink_tools.flash.steps import Erase, Write
from pagelink_tools.sim.renode.machine import RenodeMachine
from support.desk import Desk
from support.flash_chips import STM32_SECTORS, Flash, Stm32Chip
from support.probes import stm32
from support.processes import pagelink
from support.signing import keygen

PROGRAM = """
#include <pagelink/kept.h>
#include <pagelink/node.h>

PL_NODE_CHANNELS(PL_NUMBER("serial", "", 0));

/* The count of boots is a setting, so each reading shows that the settings have lasted. */
void pl_main(void) {
    int32_t boots = 0;
    pl_recall("boots", &boots, sizeof boots);
    boots++;
    pl_keep("boots", &boots, sizeof boots);
    pl_node_start(pl_node_channels(NULL));
    for (int32_t serial = 1; serial <= 3; serial++) {
        pl_value value = pl_number(0, 100 * boots + serial);
        pl_node_report(&value, 1);
    }
    for (;;) {
        pl_node_wait(60000);
    }
}
"""


def bypass_openocd(monkeypatch, cells):
    def carry_out(_, steps, *__, **___):
        for step in steps:
            cells.take(step)

    monkeypatch.setattr(OpenOcd, "probe", lambda _: None)
    monkeypatch.setattr(OpenOcd, "read", lambda _, places: [cells[place] for place in places])
    monkeypatch.setattr(OpenOcd, "carry_out", carry_out)


def bypass_plain_writes(monkeypatch, cells):
    """OpenOCD fills their sectors up, which takes minutes over the modelled debug port."""

    def write(_, image, __):
        for place in image.places():
            cells.take(Erase(place))
            cells.take(Write(place.start, image.data[place.start - image.address :][: len(place)]))

    monkeypatch.setattr(programmers.Programmer, "write", write)


@pytest.fixture(params=["bare", pytest.param("openocd", marks=pytest.mark.campaign)])
def nucleo(request, plug, wire, sqlite, monkeypatch, tmp_path_factory):
    cells, app = Flash(STM32_SECTORS), tmp_path_factory.getbasetemp() / "counting"
    if not app.exists():
        app.mkdir()
        (app / "counting.c").write_text(PROGRAM)
    bypass_plain_writes(monkeypatch, cells)
    if request.param == "bare":
        bypass_openocd(monkeypatch, cells)
    else:
        for patience in ("_SILENCE_LIMIT_S", "_ERASE_LIMIT_S"):
            monkeypatch.setattr(programmers, patience, 1000)
        wire(A1=Stm32Chip(stm32(0x433), cells))
    where = "--board", "nucleo-f4", "--port", plug("nucleo-f4", "A1"), "--wait", 0

    def flash(*options, **checks):
        return pagelink("flash", "shed", app, *where, *options, at=sqlite, errors=True, **checks)

    return SimpleNamespace(cells=cells, flash=flash, is_quick=request.param == "bare")


def run(cells, desk=None, *, until):
    """Switches the board on. With no `desk` the gateway is away."""
    image = SimpleNamespace(address=cells.addresses.start, data=bytes(cells.cells))
    image.journal = image.log = image.keys = range(0)
    with RenodeMachine(boards.load("nucleo-f4"), image) as machine:
        decoder = StreamDecoder()
        while not until(machine):
            assert machine.time < 30
            for frame in decoder.feed(machine.advance(0.1)):
                for answer in desk.deliver(frame) if desk else ():
                    machine.receive(encode_frame(answer))
        cells.cells[:] = machine.read(cells.addresses.start, len(cells.addresses))


def counter(cells):
    return plan.Move(plan.Contents({cells.addresses: bytes(cells.cells)}), plan.PLAIN).counter


def test_counter_settings_and_backlog_leave_the_bootloaders_layout_and_return(
    nucleo, sqlite, tmp_path
):
    signed = "--signing-key", keygen(tmp_path / "signing.pem"), "--version", "1.0.0"
    limits = []
    for undelivered, options in ((0, signed), (3, ()), (6, signed)):
        said = nucleo.flash(*options)
        if undelivered:
            assert f"the counter, the settings, {undelivered} undelivered readings" in said
        if undelivered < 6:
            run(nucleo.cells, until=lambda machine: machine.time > 7)
            limits.append(counter(nucleo.cells))
    desk = Desk(sqlite)
    run(nucleo.cells, desk, until=lambda _: len(desk.readings()) >= 9 and desk.status.firmware)
    limits.append(counter(nucleo.cells))

    serials = [100 * boot + serial for boot in (1, 2, 3) for serial in (1, 2, 3)]
    assert [values["serial"] for values in desk.values()] == serials
    assert desk.status.lost == 0
    assert limits == sorted(set(limits))
    assert (desk.status.firmware.version, desk.status.firmware.updatable) == ("1.0.0", True)

    if nucleo.is_quick:
        kept = [nucleo.cells[sector] for sector in (*plan.SECTORS[1:5], plan.SECTORS[7])]
        assert "Carried over" not in nucleo.flash(*signed)
        assert [nucleo.cells[sector] for sector in (*plan.SECTORS[1:5], plan.SECTORS[7])] == kept
        assert "loses that with this flash" in nucleo.flash()


@pytest.mark.parametrize("nucleo", ["bare"], indirect=True)
def test_readings_that_do_not_fit_stop_the_flash_unless_they_are_given_up(nucleo, sqlite):
    first = log_pages.Position(1, 0, 0, 0, 0, 0, 0)
    readings = [log_pages.Reading(first.moved(n), 0, bytes(992)) for n in range(60)]
    pages = log_pages.pack_log(log_pages.Log(1, {}, readings, first.moved(60)), 2, 32768)
    for place, page in zip(plan.WITH_BOOTLOADER.log, pages, strict=True):
        nucleo.cells.put(place.start, page)
    nucleo.cells.put(plan.SECTORS[2].start, records.counter_record(5))
    before = bytes(nucleo.cells.cells)
    assert re.search(r"holds 1\d undelivered.*--discard-readings", nucleo.flash(status=1))
    assert nucleo.cells.cells == before
    assert "no nodes" in pagelink("node", "list", at=sqlite)
    said = nucleo.flash("--discard-readings")
    assert "Warning: The board holds" in said
    assert "are those of node 00000001" in said
    assert nucleo.cells[plan.SECTORS[5][:16]] == records.counter_record(5)
