"""`release`, `update` and `status`, with the real gateway, and built images in `pagelink sim`."""

import json
from collections import defaultdict
from contextlib import ExitStack, contextmanager

import pytest
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)

from support.processes import background, eventually, pagelink, pagelink_process, status, stored
from support.signed_images import BOARDS, KEY, PROGRAM, first_release, rereleased

campaign = pytest.mark.campaign
NRF52 = "nrf52840-dk"


class Desk:
    """One store, one signing key, and simulated boards that are each a process."""

    def __init__(self, folder, store, start_gateway, stack):
        self.folder, self.store, self._start_gateway, self._stack = (
            folder,
            store,
            start_gateway,
            stack,
        )
        self.signing_key, self.public_key = folder / "signing.pem", folder / "public.pem"
        self.signing_key.write_bytes(
            KEY.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        )
        self.public_key.write_bytes(
            KEY.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
        )
        self.boards = {}

    @contextmanager
    def running(self, name, *arguments):
        log = self.folder / f"{name}.log"
        places = "--node", name, "--pty", self.folder / name, "--data-dir", self.store.data_dir
        with background("sim", *places, *arguments, log=log) as process:
            eventually(lambda: "is on" in log.read_text() or process.poll(), 600)
            assert process.poll() is None, log.read_text()
            self.boards[name] = process
            yield log

    def simulate(self, name, *arguments):
        self._stack.enter_context(self.running(name, *arguments))

    def flashed_with(self, release):
        """The options of `sim` for it."""
        folder = self.written(release)
        return "--board", release.board, "--release", folder, "--public-key", self.public_key

    def written(self, release):
        release.write(self.folder / str(release.version))
        return self.folder / str(release.version)

    def release(self, version, *arguments):
        signing = "--signing-key", self.signing_key, "--version", version
        pagelink("release", *arguments, *signing, "--output", self.folder / version)
        return self.folder / version

    def start_gateway(self):
        links = (word for name in self.boards for word in ("--link", self.folder / name))
        return self._start_gateway(self.store, *links)

    def type(self, name, line):
        print(line, file=self.boards[name].stdin, flush=True)

    def update(self, folder, *names, status=0):
        return pagelink(
            "update", *names, "--release", folder, "--timeout", "3m", at=self.store, status=status
        )

    def node(self, name):
        return next(node for node in status(self.store)["nodes"] if node["name"] == name)

    def reports(self, name, version, cause=None):
        def does():
            firmware = self.node(name)["firmware"]
            is_it = firmware and firmware["version"] == version
            return is_it and cause in (None, firmware["reset_cause"])

        eventually(does, 180)

    def readings(self, name):
        return [row["values"] for row in stored(self.store, name)]

    def next_reading(self, name):
        before = len(self.readings(name))
        return eventually(lambda: self.readings(name)[before:], 120)[-1]


@pytest.fixture
def desk(tmp_path, sqlite, start_gateway):
    with ExitStack() as stack:
        yield Desk(tmp_path, sqlite, start_gateway, stack)


def counts_by_start(readings):
    counts = defaultdict(list)
    for reading in readings:
        counts[reading["start"]].append(reading["count"])
    return {start: sorted(each) for start, each in counts.items()}


def assert_none_is_missing(readings):
    for counts in counts_by_start(readings).values():
        assert counts == list(range(len(counts)))


@pytest.mark.parametrize(
    "board", ["microbit", *(pytest.param(b, marks=campaign) for b in BOARDS[1:])]
)
def test_the_demo_ends_on_the_new_version_despite_loss_and_power_cuts(board):
    choice = () if board == "microbit" else ("--board", board)
    said = pagelink_process("demo", "--update", "--loss", 0.1, "--power-cuts", 8, *choice)
    assert "running 1.1.0, confirmed" in said
    assert "Audit passed" in said
    assert "power cut 8 of 8" in said
    assert said.count("demo, while fetching") == 6
    assert "demo, on trial" in said


@campaign
def test_the_demo_updates_two_forward_secret_nodes_through_a_radio_bridge():
    options = "--board", NRF52, "--radio", "nrf52", "--nodes", 2, "--forward-secret"
    said = pagelink_process("demo", "--update", "--power-cuts", 3, *options)
    assert said.count("running 1.1.0, confirmed") == 2
    assert said.index("confirmed") < max(said.index(f"demo-{number}  [#") for number in (1, 2))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("demo", "--update", "--board", "uno"), "has an AVR"),
        (("demo", "--update", "--one-way"), "one-way node hears nothing"),
        (("sim", "--board", "mega", "--node", "a", "--signing-key", "PEM"), "has an AVR"),
    ],
)
def test_a_node_that_cannot_be_updated_says_so(arguments, cause, desk):
    words = [desk.signing_key if word == "PEM" else word for word in arguments]
    said = pagelink(*words, *["--pty", desk.folder / "port"] * ("sim" in words), status=1)
    assert cause in said
    assert "cannot be updated over the link" in said


def test_sim_says_what_the_releases_of_a_plain_node_need(desk):
    pagelink("node", "add", "shed", at=desk.store)
    options = PROGRAM, "--board", "microbit", "--signing-key", desk.signing_key
    with desk.running("shed", *options) as log:
        building, needs, *_ = log.read_text().splitlines()
    assert building.startswith("Building for the ")
    assert needs.startswith("shed takes later releases")
    assert needs.endswith("built with --no-forward-secret.")


def test_a_nucleo_with_a_bootloader_says_that_it_needs_renode(monkeypatch):
    monkeypatch.setattr("sys.prefix", "/nowhere")
    monkeypatch.setenv("PATH", "/nowhere")
    said = pagelink("demo", "--update", "--board", "nucleo-f4", status=1)
    assert "only Renode can simulate it" in said


@campaign
@pytest.mark.parametrize("board", BOARDS)
def test_two_updates_in_a_row_use_both_slots_and_outlast_the_gateway_and_the_simulator(board, desk):
    build = PROGRAM, "--board", board, "--mtu", 256
    options = *build, "--signing-key", desk.signing_key, "--version", "1.0.0"
    options += "--memories", desk.folder / "memories"
    second, third = desk.release("1.1.0", *build), desk.release("1.2.0", *build)
    with desk.running("shed", *options, "--loss", 0.05):
        gateway = desk.start_gateway()
        desk.next_reading("shed")
        assert "done" in pagelink("send", "shed", "target=42", at=desk.store)
        pagelink("update", "shed", "--release", second, "--no-wait", at=desk.store)
        eventually(lambda: desk.node("shed")["update"]["bytes_done"] > 4096)
        gateway.kill()
        assert desk.node("shed")["update"]["state"] == "fetching"
        gateway.start()
        assert "running 1.1.0, confirmed" in pagelink("update", "--watch", at=desk.store)
        assert "running 1.2.0, confirmed" in desk.update(third, "shed")
        assert "firmware update" in pagelink("status", "shed", at=desk.store)
        assert "(older)" in desk.update(second, "shed", status=1)
        rebuilt = "--signing-key", desk.signing_key, "--version", "1.2.0", "--profile", "fast"
        pagelink("release", *build, *rebuilt, "--output", desk.folder / "rebuilt")
        assert "(same_version)" in desk.update(desk.folder / "rebuilt", "shed", status=1)
        assert "already runs" in desk.update(third, "shed")
        assert (desk.node("shed")["lost"], desk.node("shed")["lost_is_exact"]) == (0, True)
    assert_none_is_missing(desk.readings("shed"))

    with desk.running("shed", *options) as log:
        eventually(lambda: desk.readings("shed")[-1]["start"] == 4, 120)
        assert desk.next_reading("shed")["target"] == 42
        assert desk.node("shed")["firmware"]["version"] == "1.2.0"
        assert "runs what it ran last" in log.read_text()
    (key,) = json.loads(pagelink("node", "show", "shed", "--json", at=desk.store))["keys"]
    assert key["forward_secret"]

    plainly = (
        "--node",
        "shed",
        "--pty",
        desk.folder / "port",
        "--memories",
        desk.folder / "memories",
    )
    assert "with a bootloader" in pagelink("sim", *build, *plainly, at=desk.store, status=1)
    with desk.running("shed", *options, "--version", "1.0.1"):
        desk.reports("shed", "1.0.1")
        assert desk.next_reading("shed")["target"] == 42


@campaign
@pytest.mark.parametrize("board", BOARDS)
def test_an_image_that_hears_no_gateway_is_reverted_and_its_readings_arrive(
    board, desk, monkeypatch
):
    monkeypatch.setenv("PAGELINK_SIMULATOR", "renode")
    release = first_release(board)
    desk.simulate("shed", *desk.flashed_with(release))
    gateway = desk.start_gateway()
    desk.reports("shed", "1.0.0", "power-on")
    desk.next_reading("shed")
    assert "done" in pagelink("send", "shed", "target=7", at=desk.store)
    deaf = desk.written(rereleased(release, fault="is deaf"))
    assert "reverted (unheard)" in desk.update(deaf, "shed", status=1)
    assert "new firmware timed out" in pagelink("status", "shed", at=desk.store)

    eventually(lambda: len(counts_by_start(desk.readings("shed")).get(2, ())) >= 15)
    gateway.stop()
    readings = desk.readings("shed")
    assert_none_is_missing(readings)
    assert {reading["target"] for reading in readings if reading["start"] > 1} == {7}
    assert desk.node("shed")["lost"] == 0


@pytest.mark.parametrize(
    ("board", "fault", "code", "cause"),
    [
        ("microbit", "crashes", "crashed", "crash"),
        pytest.param(
            "microbit", "spins after it starts the link", "hung", "watchdog", marks=campaign
        ),
        pytest.param(
            "nucleo-f4", "spins after it starts the link", "hung", "watchdog", marks=campaign
        ),
        pytest.param(NRF52, "spins before it starts the link", "hung", "watchdog", marks=campaign),
    ],
)
def test_an_update_of_a_fleet_halts_when_its_first_node_reverts(board, fault, code, cause, desk):
    release = first_release(board)
    for name in ("a", "b"):
        desk.simulate(name, *desk.flashed_with(release))
    desk.start_gateway()
    for name in ("a", "b"):
        desk.reports(name, "1.0.0")
    said = desk.update(desk.written(rereleased(release, fault=fault)), "a", "b", status=1)
    assert f"reverted ({code})" in said
    assert "halted" in said
    spared, tried = sorted(map(desk.node, "ab"), key=lambda node: node["update"]["state"])
    assert (spared["update"]["state"], spared["update"]["bytes_done"]) == ("cancelled", 0)
    desk.reports(tried["name"], "1.0.0", cause)
    assert desk.next_reading(tried["name"])["start"] > 1


@campaign
@pytest.mark.parametrize("board", BOARDS)
def test_a_sleeping_node_is_updated(board, desk):
    build = "--example", "sleeper", "--interval-ms", 15_000, "--board", board, "--mtu", 256
    build += ("--no-forward-secret",)
    desk.simulate("shed", *build, "--signing-key", desk.signing_key)
    desk.start_gateway()
    desk.reports("shed", "0.0.0")
    assert "running 0.1.0, confirmed" in desk.update(desk.release("0.1.0", *build), "shed")
    assert "voltage" in desk.next_reading("shed")


@campaign
def test_a_released_node_is_updated_through_a_radio_bridge(desk):
    build = "--board", NRF52, "--radio", "nrf52", "--mtu", 252
    first = "--release", desk.release("1.0.0", *build), "--public-key", desk.public_key
    desk.simulate("shed", "--board", NRF52, *first)
    desk.start_gateway()
    assert "running 1.1.0, confirmed" in desk.update(desk.release("1.1.0", *build), "shed")


@campaign
@pytest.mark.parametrize("board", BOARDS)
def test_status_names_the_last_reset_of_a_node_with_no_bootloader(board, desk, monkeypatch):
    monkeypatch.setenv("PAGELINK_SIMULATOR", "renode")
    desk.simulate("shed", "--board", board, "--version", "2.3.4")
    desk.start_gateway()
    desk.reports("shed", "2.3.4", "power-on")
    desk.type("shed", "reset")
    desk.reports("shed", "2.3.4", "reset pin")
    desk.type("shed", "cut")
    desk.reports("shed", "2.3.4", "power-on")
    assert not desk.node("shed")["firmware"]["updatable"]
