"""The generated library and its sketches, built by Arduino's own builder and run in simavr."""

import json
import subprocess
import zipfile

import pytest

from pagelink_gateway.errors import UserError
from pagelink_protocol.firmware_messages import FirmwareReport, ResetCause
from pagelink_protocol.frames import FrameType
from pagelink_protocol.messages import Status
from pagelink_protocol.versions import Version
from pagelink_tools import boards
from pagelink_tools.build import measure
from pagelink_tools.sim import SimulatedBoard
from support.desk_node import kind_of
from support.keyed_gateway import KeyedGateway, key_records, secret_identity
from support.manual import code_in, page_text
from support.processes import eventually, pagelink, status, stored
from support.scripted_gateway import ScriptedGateway, Wire, identity_for
from support.sketches import DeskWire, Sketchbook, chip_with
from support.updatable_node import UpdatingGateway

BEGIN = "node.begin(Serial, 115200);"
NO_EXTENSIONS = "#define PAGELINK_EXTENSIONS 0\n"
FORWARD_SECRET = "#define PAGELINK_FORWARD_SECRET 1\n"
RELEASED_FLASH_BYTES = 21_154  # the Sensor sketch for an Uno, with the library of release 0.1


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    return Sketchbook(tmp_path_factory.mktemp("sketchbook"))


def export_identity(book, location):
    header = book.sketch / "pagelink_identity.h"
    header.unlink(missing_ok=True)
    pagelink("node", "add", "shed", at=location)
    pagelink("node", "export", "shed", "--header", "-o", header, at=location)


@pytest.mark.parametrize(("board", "profile"), [("uno", "page"), ("mega", "fast")])
def test_the_sketch_reports_and_obeys(board, profile, book, sqlite, start_gateway, tmp_path):
    if profile != "page":
        book = Sketchbook(tmp_path, profile)
    export_identity(book, sqlite)
    preset, elf = boards.load(board), book.build(book.example("Sensor"), board)
    assert measure(elf)[1] < preset.ram_bytes - 900
    machine = chip_with(elf, board)
    machine.set_voltage(0, 2500)
    with SimulatedBoard(machine, tmp_path / "port") as simulated:
        start_gateway(sqlite, "--link", simulated.port)
        assert eventually(lambda: stored(sqlite))[0]["values"] == {"voltage": 2500, "led": False}
        assert "done" in pagelink("send", "shed", "led=on", at=sqlite)
        assert simulated.pin(preset.pins["led"])


@pytest.mark.parametrize(("defines", "too_long"), [("", 55), (NO_EXTENSIONS, 35)])
def test_every_refused_reading_shows_as_lost(
    defines, too_long, book, sqlite, start_gateway, tmp_path
):
    export_identity(book, sqlite)
    setup = f"""static char text[60];
        node.report(pl_number(0, 1));                  // before the start
        {BEGIN}
        node.report(pl_text(0, text, {too_long}));     // too long for the queue, or the frame
        node.report(pl_text(0, text, 60));             // too long to encode
        node.report(pl_number(0, 1), pl_number(0, 2)); // one channel twice
        while (!pl_link_drained(node.link())) node.poll();
        node.report(pl_number(0, 7));
        for (;;) node.poll();"""
    elf = book.build(defines + book.example("Sensor").replace(BEGIN, setup))
    with SimulatedBoard(chip_with(elf), tmp_path / "port") as simulated:
        start_gateway(sqlite, "--link", simulated.port)
        assert [row["values"] for row in eventually(lambda: stored(sqlite))] == [{"voltage": 7}]
        assert status(sqlite)["nodes"][0]["lost"] == 4


def test_a_voltage_on_aref_is_never_shorted_even_before_the_sketch_declares_it(book):
    gateway = ScriptedGateway(identity_for())
    source = book.example("Sensor").replace(BEGIN, f"{BEGIN} analogReference(EXTERNAL);")
    machine = chip_with(book.build(source, identity=gateway.identity))
    machine.set_aref(2000)
    machine.set_voltage(0, 1000)
    with Wire(machine, gateway) as wire:
        assert wire.next_readings(2)[-1][0] == 2500  # half of the sketch's scale
        assert machine.stats().reference_changes == 0


def test_a_sketch_pays_for_nothing_that_it_has_not_chosen(book):
    elf = book.build(book.example("Sensor"), identity=identity_for())
    symbols = subprocess.check_output(["nm", elf], text=True)
    assert "pl_uplink" in symbols
    assert [
        w for w in ("pl_log", "pl_kept", "_with_backlog", "_basic", "spi") if w in symbols
    ] == []
    assert measure(book.build(NO_EXTENSIONS + book.example("Sensor")))[0] <= RELEASED_FLASH_BYTES


def test_a_sketch_reports_its_version_its_board_and_its_reset(book):
    gateway = UpdatingGateway(identity_for())
    source = '#define PAGELINK_FIRMWARE_VERSION "1.20.300"\n' + book.example("Sensor")
    with Wire(chip_with(book.build(source, identity=gateway.identity)), gateway) as wire:
        wire.next_readings(1)
        wire.machine.reset()
        wire.next_readings(1)
    assert gateway.report == FirmwareReport(Version(1, 20, 300), "uno")
    causes = [part.reset_cause for part in gateway.parts]
    assert causes == [ResetCause.POWER_ON, ResetCause.RESET_PIN]


def test_it_returns_at_once_to_a_restarted_gateway_and_takes_timed_commands(book, sqlite):
    wire = DeskWire(sqlite)
    source = book.example("Sensor").replace("wait(1000)", "wait(3600000)")
    with chip_with(book.build(source, identity=wire.identity)) as machine:
        wire.run_until(machine, wire.desk.readings)
        wire.run_unplugged(machine, 2)
        sent, deliver = [], wire.desk.send
        wire.desk.send = lambda frame, address: (sent.append(frame), deliver(frame, address))
        wire.desk.restart()
        wire.desk.call_nodes_back()
        wire.desk.queue({"led": True})
        wire.run_until(machine, lambda: machine.pin("PB5"), within_s=5)
    assert FrameType.TIMED_COMMAND in map(kind_of, sent)


WIDE_SKETCH = """
#include <Pagelink.h>
#include "pagelink_identity.h"

const uint8_t identity[] PL_FLASH = PAGELINK_IDENTITY;
const pl_channel channels[] PL_FLASH = {CHANNELS};
PagelinkNode<64, 208> node(identity, channels);

void drain() {
    while (!pl_link_drained(node.link())) node.poll();
}

__attribute__((noinline)) void reportEveryChannel() {
    pl_value values[32];
    for (uint8_t channel = 0; channel < 32; channel++) {
        values[channel] = pl_number(channel, -2147483647L + channel);
    }
    node.reportAll(values, 32);
}

void setup() {
    Serial.begin(115200);
    node.settings.gather_readings = 4;
    node.begin(Serial, 115200);
    reportEveryChannel();
    node.flush();
    drain();
}

void loop() {
    static long count;
    node.report(pl_number(0, count++));
    node.wait(1000);
}
""".replace("CHANNELS", ", ".join(f'PL_NUMBER("c{n}", "", 0)' for n in range(32)))


def test_a_wide_reading_arrives_whole_and_gathered_ones_share_a_frame(book, sqlite):
    wire = DeskWire(sqlite)
    with chip_with(book.build(WIDE_SKETCH, identity=wire.identity)) as machine:
        wire.run_until(machine, wire.desk.readings)
        wire.frames.clear()
        wire.run_until(machine, lambda: len(wire.desk.readings()) >= 9)
    wide = {f"c{n}": n + 1 - 2**31 for n in range(32)}
    assert wire.desk.values() == [wide, *({"c0": count} for count in range(8))]
    assert list(map(kind_of, wire.frames)) == [FrameType.BATCH] * 2


def test_settings_and_kept_channels_outlast_a_cut_and_a_new_sketch(book):
    gateway, source = ScriptedGateway(identity_for()), book.example("Thermostat")
    assert code_in(page_text("arduino.md"), "cpp Thermostat.ino") == [source]
    elf = book.build(source, identity=gateway.identity)
    with Wire(chip_with(elf), gateway) as wire:
        assert wire.next_readings(1) == [{0: 1, 1: 200}]
        assert wire.obey({1: 215}) == Status.DONE
        wire.machine.power_cycle()
        assert wire.next_readings(1) == [{0: 2, 1: 215}]
        assert measure(elf)[1] + wire.machine.stats().stack_bytes < 2048 - 256
        eeprom = wire.machine.eeprom
    moved = source.replace('"starts", "", 0),', '"starts", "", 0), PL_BOOLEAN("new"),')
    with Wire(chip_with(book.build(NO_EXTENSIONS + moved), journal=eeprom), gateway) as wire:
        assert wire.next_readings(1) == [{0: 3, 1: 215}]


def test_settings_that_are_not_claimed_do_not_build_and_the_error_names_the_define(book):
    source = book.example("Thermostat").replace("#define PAGELINK_SETTINGS 1", "")
    with pytest.raises(UserError, match="need #define PAGELINK_SETTINGS 1"):
        book.build(source, identity=identity_for())


def test_the_zip_serves_platformio_too_and_nothing_is_overwritten(tmp_path):
    pagelink("library", tmp_path / "Pagelink.zip")
    with zipfile.ZipFile(tmp_path / "Pagelink.zip") as archive:
        assert json.loads(archive.read("Pagelink/library.json"))["frameworks"] == "arduino"
        assert b"name=Pagelink\n" in archive.read("Pagelink/library.properties")
    assert "--force" in pagelink("library", tmp_path / "Pagelink.zip", status=1)
    (tmp_path / "Pagelink").mkdir()
    assert "left alone" in pagelink("library", tmp_path, "--force", status=1)


@pytest.fixture
def counting_logger(book):
    """The Logger example, with a count in place of its voltage, ten times a second."""
    source = book.example("Logger").replace("wait(60000)", "wait(100)")
    return source.replace("analogRead(A0) * 5000L / 1024", "count++").replace(
        "void loop", "long count;\nvoid loop"
    )


@pytest.mark.parametrize("backlog", ["spi", "internal"])
def test_a_backlog_outlasts_an_outage_and_a_power_cut(backlog, counting_logger, book, sqlite):
    wire = DeskWire(sqlite)
    source = counting_logger.replace("BACKLOG spi", f"BACKLOG {backlog}")
    source = source.replace(BEGIN, f"{BEGIN} node.wait(1500);")  # nothing is written at first
    elf = book.build("#define PAGELINK_BACKLOG_ALL 1\n" + source, "mega", wire.identity)
    with chip_with(elf, "mega", spi_flash_pin="PH5") as machine:
        wire.run_unplugged(machine, 7)
        machine.power_cycle()
        wire.run_unplugged(machine, 3)
        written = [
            memory.strip(b"\xff") != b"" for memory in (machine.spi_flash, machine.eeprom[:3584])
        ]
        assert written == [backlog == "spi", backlog == "internal"]
        wire.run_until(machine, lambda: len(wire.desk.readings()) >= 60, within_s=20)
    counts = [values["voltage"] for values in wire.desk.values()]
    first_boot = counts.index(0, 1)
    assert first_boot > 20
    assert counts == [*range(first_boot), *range(len(counts) - first_boot)]
    assert wire.desk.status.lost == 0


def test_a_full_backlog_can_drop_the_newest_and_shares_the_eeprom_with_settings(book, sqlite):
    wire = DeskWire(sqlite)
    defines = "#define PAGELINK_BACKLOG internal\n#define PAGELINK_BACKLOG_DROPS newest\n"
    source = book.example("Thermostat").replace("pl_number(0, starts)", "pl_number(0, starts++)")
    source = source.replace("node.wait(1000);\n}", "node.wait(100);\n}")
    with chip_with(book.build(defines + source, "mega", wire.identity), "mega") as machine:
        wire.run_until(machine, wire.desk.readings)
        command = wire.desk.queue({"target": 21.5})
        wire.run_until(machine, lambda: wire.desk.command(command).state == "done")
        wire.run_unplugged(machine, 30)
        wire.run_until(machine, lambda: wire.desk.status.lost and len(wire.desk.values()) > 100)
        counts = [values["starts"] for values in wire.desk.values()]
        assert counts[:100] == list(range(1, 101))
        machine.power_cycle()

        def second_starts():
            return [values for values in wire.desk.values() if values["starts"] == 2][1:]

        wire.run_until(machine, second_starts)
        assert second_starts() == [{"starts": 2, "target": 21.5}]


@pytest.mark.parametrize(
    ("define", "said"),
    [
        ("BACKLOG spi", "more than 32 KB of flash"),
        ("BACKLOG eeprom", "must be off, internal or spi"),
        ("BACKLOG_DROPS latest", "must be oldest or newest"),
    ],
)
def test_a_choice_that_cannot_work_is_named(define, said, book):
    with pytest.raises(UserError, match=said):
        book.build(f"#define PAGELINK_{define}\n" + book.example("Sensor"), identity=identity_for())


def test_a_forward_secret_sketch_exchanges_and_rotates_on_an_uno(book):
    gateway = KeyedGateway(secret_identity())
    elf = book.build(FORWARD_SECRET + book.example("Sensor"), identity=gateway.identity)
    assert measure(elf)[0] <= boards.load("uno").flash_bytes
    with Wire(chip_with(elf), gateway) as wire:
        wire.next_readings(1)
        new_key = gateway.rotate()
        wire.run_until(lambda: gateway.has_settled)
        eeprom = wire.machine.eeprom
        assert [record.keys for record in key_records(eeprom, gateway.identity)] == [[new_key]]
        assert eeprom[:256] == b"\xff" * 256
        assert measure(elf)[1] + wire.machine.stats().stack_bytes < 2048 - 256


def test_an_identity_of_the_other_policy_does_not_build(book):
    with pytest.raises(UserError, match="needs #define PAGELINK_FORWARD_SECRET 1"):
        book.build(book.example("Sensor"), identity=secret_identity())
    with pytest.raises(UserError, match="this identity is not forward-secret"):
        book.build(FORWARD_SECRET + book.example("Sensor"), identity=identity_for())


KINDS_SKETCH = """
#define PAGELINK_CHANNEL_KINDS 1
#define PAGELINK_SETTINGS 1
#include <Pagelink.h>
#include "pagelink_identity.h"

const uint8_t identity[] PL_FLASH = PAGELINK_IDENTITY;
const pl_channel channels[] PL_FLASH = {
    PL_TOTAL("water", "m³", -3), PL_CLASS("water"),
    PL_EVENT("button"), PL_OPTION("press"), PL_OPTION("hold"),
    PL_KEPT_CHOICE_SETTING("mode"), PL_OPTION("off"), PL_OPTION("auto"),
    PL_NUMBER("rain", "mm", -1), PL_CLASS("precipitation")};
uint8_t mode;

uint8_t onSet(const pl_value *value) {
    mode = value->number;
    return PL_RESULT_DONE;
}

Pagelink node(identity, channels, onSet);

void setup() {
    Serial.begin(115200);
    node.begin(Serial, 115200);
}

void loop() {
    node.report(pl_total(0, PL_MAX_TOTAL), pl_event(1, 1), pl_choice(2, mode), pl_unknown(3));
    node.wait(1000);
}
"""


def test_a_sketch_has_choices_totals_events_and_unknown_values(book, sqlite):
    wire = DeskWire(sqlite)
    desk = wire.desk
    with chip_with(book.build(KINDS_SKETCH, "mega", identity=wire.identity), "mega") as machine:
        wire.run_until(machine, desk.readings)
        desk.queue({"mode": "auto"})
        wire.run_until(machine, lambda: desk.values()[-1]["mode"] == "auto", within_s=5)
    first = {"water": 281_474_976_710.655, "button": "hold", "mode": "off", "rain": None}
    assert desk.values()[0] == first
