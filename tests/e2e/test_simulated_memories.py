"""`pagelink sim --memories`, and `pagelink sim` with an Arduino sketch."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from pagelink_protocol.slots import SIGNER_BLOCK_AT
from pagelink_tools import boards
from pagelink_tools.build import build_firmware
from pagelink_tools.paths import firmware_dir
from pagelink_tools.provision.identity import personalise
from pagelink_tools.release import first_image
from pagelink_tools.sim.machines import avr_machine
from pagelink_tools.sim.memories import MemoriesFile
from pagelink_tools.sim.nodes import node_machine
from support.processes import ROOT, background, eventually, pagelink, status, stored
from support.scripted_gateway import ScriptedGateway, Wire, identity_for
from support.signed_images import KEY, SECOND, CarelessGateway, first_release, remade

FROZEN = ROOT / "tests/proofs/frozen-memories/1/uno.memories"
UNO = boards.load("uno")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "board.memories"


@pytest.fixture
def command(sqlite, file, tmp_path):
    places = "--pty", tmp_path / "port", "--memories", file, "--data-dir", sqlite.data_dir
    return "sim", "--speed", 10, *places


@pytest.fixture
def running(command, tmp_path):
    @contextmanager
    def running(*arguments):
        log = tmp_path / "sim.log"
        with background(*command, "--board", "uno", *arguments, log=log) as process:
            eventually(lambda: "is on" in log.read_text() or process.poll(), 300)
            yield process

    return running


def kept_in(file, board=UNO):
    with MemoriesFile(file, board) as memories:
        return memories.contents()


def test_a_sketch_runs_as_a_node_and_finds_what_its_last_run_kept(
    running, command, file, sqlite, start_gateway, tmp_path
):
    def reported():
        return [row["values"] for row in stored(sqlite)]

    sketch = firmware_dir() / "runtimes/arduino/examples/Thermostat"
    with running(sketch, "--node", "shed"):
        start_gateway(sqlite, "--link", tmp_path / "port")
        assert eventually(reported)[0] == {"starts": 1, "target": 20.0}
        assert "done" in pagelink("send", "shed", "target=22.5", at=sqlite)
        count = len(reported())
        eventually(lambda: len(reported()) > count + 10)  # a kept value is written after a while
        assert "Another simulator" in pagelink(*command, "--board", "uno", status=1)
    assert file.stat().st_mode & 0o777 == 0o600
    with running(sketch / "Thermostat.ino", "--node", "shed"):
        eventually(lambda: reported()[-1] == {"starts": 2, "target": 22.5})


def test_a_one_way_node_gets_a_new_key_for_each_run_of_one_file(
    running, file, sqlite, start_gateway, tmp_path
):
    start_gateway(sqlite, "--link", tmp_path / "port")
    journals = set()
    for _ in range(2):
        shutil.copy(FROZEN, file)  # as if from a backup
        count = len(stored(sqlite))
        with running("--node", "shed", "--one-way"):
            eventually(lambda count=count: len(stored(sqlite)) > count + 2)
        kept = kept_in(file)
        assert "program" not in kept
        assert kept["eeprom"][:6] == b"EEPROM"
        assert kept["spi_flash"] == kept_in(shutil.copy(FROZEN, tmp_path / "copy"))["spi_flash"]
        journals.add(kept["eeprom"][512:])
    assert len(journals) == 2
    assert "replay" not in status(sqlite)["nodes"][0]["drops"]


def test_a_blank_board_keeps_the_memories_of_the_frozen_sample(running, file):
    shutil.copy(FROZEN, file)
    with running("--backlog", "spi", "-D", "BACKLOG_PIN=D7"):
        pass
    starts = {name: content[:7] for name, content in kept_in(file).items()}
    assert starts == {
        "eeprom": b"EEPROM\xff",
        "spi_flash": b"SPI\xff\xff\xff\xff",
        "program": b"\xff\xcfLOOP\xff",
    }


@pytest.mark.parametrize("one_way", [False, True])
def test_a_flashed_program_is_kept_unless_its_key_is_one_way(file, one_way):
    identity = identity_for(one_way=one_way)
    image = personalise(build_firmware("uno", one_way=one_way), identity)
    with MemoriesFile(file, UNO) as memories, avr_machine(UNO, image, bootloader=True) as machine:
        assert memories.save(machine, with_program=True) is not one_way
    with avr_machine(UNO, None, bootloader=True, kept=kept_in(file)) as machine:
        assert (identity.key in machine.flash) is not one_way


def test_a_cortex_m_boards_partitions_outlast_the_run(file):
    firmware, gateway = build_firmware("microbit"), ScriptedGateway(identity_for())
    with (
        MemoriesFile(file, firmware.board) as memories,
        Wire(node_machine(firmware, gateway.identity), gateway) as wire,
    ):
        memories.fit(personalise(firmware, gateway.identity))
        gateway.answering = False
        wire.run_until(lambda: set(wire.machine.log) != {0xFF} and gateway.frames)
        memories.save(wire.machine, with_program=False)
        left = wire.machine.journal, wire.machine.log
    kept = kept_in(file, firmware.board)
    assert (kept["journal"], kept["log"]) == left
    with node_machine(firmware, gateway.identity, kept=kept) as machine:
        machine.halt()
        assert machine.log.startswith(left[1][:8])


@pytest.mark.parametrize(
    ("spoil", "board", "error"),
    [
        (lambda data: data, "nano", "is for the board uno, not nano"),
        (lambda data: data[:-1], "uno", "is damaged"),
        (lambda data: data[:60] + bytes([data[60] ^ 1]) + data[61:], "uno", "is damaged"),
        (lambda data: data[:10] + b"\x02" + data[11:], "uno", "has format 2"),
        (lambda data: b"my notes", "uno", "is not a file of"),
    ],
)
def test_a_wrong_file_is_refused_and_nothing_changes(command, file, sqlite, spoil, board, error):
    file.write_bytes(content := spoil(FROZEN.read_bytes()))
    assert error in pagelink(*command, "--board", board, "--node", "shed", status=1)
    assert file.read_bytes() == content
    assert list(file.parent.glob("*.lock")) == []
    assert "shed" not in pagelink("node", "list", at=sqlite)


def test_a_file_that_its_last_run_did_not_save_is_refused(command, file):
    shutil.copy(FROZEN, file)
    with MemoriesFile(file, UNO) as memories:
        memories.fall_behind()
    assert "did not save" in pagelink(*command, "--board", "uno", status=1)
    file.unlink()
    assert kept_in(file) == {}


def test_qemu_outlives_the_thread_that_cut_its_power_so_that_memories_can_be_saved():
    with node_machine(first_release("microbit"), identity_for()) as machine:
        with ThreadPoolExecutor(1) as thread:
            thread.submit(machine.power_cycle).result()
        machine.advance(0.02)
        assert machine.read(0x3F80, 4) == b"PLPK"


def test_a_frozen_board_with_a_bootloader_runs_the_image_that_it_was_updated_to(file):
    """The sample's programs are erased, since they held third-party code. Fresh builds fill in."""
    shutil.copy(FROZEN.with_name("updated-microbit.memories"), file)
    release, gateway = first_release("microbit"), CarelessGateway(identity_for())
    with MemoriesFile(file, boards.load("microbit")) as memories:
        memories.fit_layout(release.manifest.layout)
        kept = memories.contents()
    flash = bytearray(kept["flash"])
    flash[:SIGNER_BLOCK_AT] = first_image(release, gateway.identity).data[:SIGNER_BLOCK_AT]
    for image in release.images[0], remade(release.images[1]).signed(KEY):
        flash[image.address : image.address + len(image.data)] = image.data
    kept["flash"] = bytes(flash)
    with Wire(node_machine(release, gateway.identity, kept=kept), gateway) as wire:
        wire.run_until(lambda: gateway.report and gateway.readings)
    assert (gateway.report.version, gateway.report.update_facts.running_slot) == (SECOND, 1)
    assert gateway.readings[0] == {0: 3, 1: 0, 2: 42}
