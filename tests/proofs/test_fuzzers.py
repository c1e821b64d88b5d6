"""Each parser that we wrote, under libFuzzer: a fixed number of seeded runs, or ten CPU minutes."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from pagelink_protocol.channels import encode_values
from pagelink_protocol.framing import encode_frame
from support.host_build import fuzz_build

WITH_EXTENSIONS = ("extensions", "log", "updates")
C_FUZZERS = (
    "channels",
    "downlink",
    "identity",
    "journal",
    "keys",
    "kinds",
    "serial",
    "slots",
    *WITH_EXTENSIONS,
)
PYTHON_FUZZERS = ("wire", "files")
CAMPAIGN_CPU_S = 600
# An input of the log's fuzzer takes milliseconds, since it fills and drains a backlog.
SHORT_RUNS = dict.fromkeys(C_FUZZERS + PYTHON_FUZZERS, 10_000) | {"log": 2000, "keys": 2000}
SHORT_RUNS["slots"] = 500

# A run that finds nothing proves something only if it has been to the deep code.
MUST_REACH = {
    "channels": {
        *("a boolean", "a wide number", "long text", "every writable channel"),
        *("a read-only channel", "an unknown channel"),
    },
    "downlink": {
        *("a whole description", "two readings delivered", "a loss reported"),
        *("a second command", "a result delivered", "a second handshake", "the end of a stream"),
    },
    "extensions": {
        *("a timed command", "an expired command", "a challenge answered"),
        *("the session's token", "another token", "a back-off cut short"),
        *("a batch", "a batch from the log", "a backlog sent to an old gateway"),
        *("readings below the mark passed over", "a mark that has fallen"),
    },
    "log": {
        *("damage counted", "a damaged log drained", "a forged marker"),
        *("a setting among damage", "no room for a setting", "a kept channel restored"),
        *("an earlier boot drained", "a wide reading from the log", "a loss from the log reported"),
    },
    "identity": {
        *("a two-way node with a long key", "an initialiser"),
        *("a one-way node", "a search for a one-way counter"),
    },
    "journal": {
        *("a one-way counter in flash", "a two-way counter in EEPROM"),
        *("no counter", "the last number"),
    },
    "keys": {
        *("a later part", "a weak point", "a reading", "a day's end"),
        *("a new key", "older keys erased", "a forged record of three keys"),
    },
    "kinds": {"a choice", "a later option", "a refused command", "the widest row"},
    "serial": {"a frame out of the stream", "a full block", "a frame as long as the MTU"},
    "updates": {
        *("a later part of the report", "a refused offer", "an offer on trial", "a second chunk"),
        *("a stale chunk", "a whole transfer", "a trial ended", "a restart"),
    },
    "slots": {
        *("a truncated image", "an unsigned image", "an altered image", "a wrong signature"),
        *("other storage", "a revert", "a resumed fetch", "a second update", "a forged floor"),
    },
    "wire": {
        *("a frame out of the stream", "a description", "a stored reading"),
        *("a channel with options", "an unknown value", "a total past 32 bits"),
        *(f"values of content {content}" for content in (1, 2)),
        *(f"an ACK of {kind}" for kind in ("OPEN", "STATE", "DESCRIBE", "READING")),
        *(f"an ACK of {kind}" for kind in ("HEARTBEAT", "RESULT")),
        *(f"an ACK of {kind}" for kind in ("BATCH", "PART", "REOPEN", "BOOT", "CLOCK")),
        *("a batch after parts", "a range of time", "a one-way batch", "a one-way last part"),
        *("a whole exchange", "a part of one", "a part of a new key"),
        *("exchange_skipped", "exchange_gap", "weak_point", "a chunk"),
        *(f"a node that is {state}" for state in ("installing", "on trial", "done")),
        *(f"a node that is {state}" for state in ("refused", "reverted")),
    },
    "files": {
        *(f"a valid {name}" for name in ("key", "identity", "link", "time", "key log")),
        *(f"a valid {name}" for name in ("node list", "configuration", "command")),
        *(f"a valid {name}" for name in ("image", "version")),
        *("a decrypted reading", "an encoded command", "an overheard exchange"),
    },
}


def identity_seed(mode, key_bytes=16):
    """What differs from the rig's two-way identity, after the byte that has the CRC mended."""
    return b"\1" + bytes(5) + bytes([mode ^ 1, key_bytes ^ 16]) + bytes(46) + b"\x80"


JOINS = b"\7\0\x08\0\7\0\7\0"  # a forward-secret link, from HELLO to ready
CHUNK = b"\7\x80\x09\1\4four"  # an UPDATE is sent, and answered
INSTALLS = b"\3\3\2\1\0\0\0\7"  # the chunks of transfer 1, its second offer, and a reset
# Places that chance would take long to find. The Python fuzzers write their own seeds.
SEEDS = {
    "channels": [encode_values({1: True, 2: -5, 3: -(2**31), 4: "x" * 24})],
    "downlink": [
        b"\3\1\1\1\1\1\x3f\6\6\6\6" + b"\7\0" * 5,
        b"\3\6\6\7\0\6\6",
        b"\3" + b"\7\x80" * 8,
        b"\3\6\xf4" + b"\7\0" * 3,
        b"\2\7\2" + b"\7\0" * 3,
    ],
    "extensions": [
        b"\3\x08\x20\1\7\0\x08\0\x10\x09\x50\x09\xc0\7\x80\7\x80\x09\xf0\x0a\1\7\0\7\0",
        b"\2" + b"\7\4" * 2 + b"\1\2" * 3 + b"\7\4" * 3,
        b"\5" + b"\1\2" * 4 + b"\x0b\2" + b"\7\4" * 8 + b"\x0b\0\x0c\0" + b"\7\4" * 8,
        b"\5" + b"\1\2" * 2 + b"\7\0" * 4,
    ],
    "log": [
        b"\1\0\5\4\2\0\0\2\x90\1\x1f",
        b"\0\0\x1f\x20\2\0\1\x1f\3\xfd\1\3\xfe\1",
        b"\5\3\x10\1\0\6\4\5\1\x68\0\0\3\x10\1\1\x1f",
        b"\1\4\3" + encode_values({0: 5}) + b"\2\0\6\6\x1c" + b"\0\0\0\1" * 7,
    ],
    "identity": [identity_seed(1, 32), identity_seed(2), identity_seed(3)],
    "journal": [b"\0\2\xff\xff\xff\xfd"],
    "keys": [
        bytes(4) + JOINS + b"\1\2\7\x08\x09\4\x09\4\0\0" + JOINS + b"\0\0\7\x10\0\0\7\0\x0a\0",
        b"\3\2\1\3\0\0\0\7\0\0\7\0" + b"\x08\1" * 3 + b"\7\0",
    ],
    "kinds": [
        *(b"\4\4\6\x0b\7\7" + encode_values({1: option}) for option in range(3)),
        b"\1\xf8\6" + encode_values({0: 2**31 - 1}),
    ],
    "updates": [
        b"\2\x20\7\x60" + b"\7\0" * 4 + b"\7\x80\x08\x41\2\7\x80\x09\0\0" + CHUNK + CHUNK,
        b"\2\0\7\x40\7\x80\x08\x45\x09\7\x80\x08\x81\2\x0a\0\7\x80\x08\x81\2\7\0",
        b"\6\0\7\x40\7\x80\x08\x41\2\0\x8f\7\0\7\0",
    ],
    "serial": [b"\0" + encode_frame(bytes(range(20))), b"\xff" + encode_frame(b"\1" * 300)[1:]],
    "slots": [
        b"\0\1\1" + INSTALLS + b"\5\0\0\1\1\2\3\3\1\2\0\7\5\0\0\1",
        b"\1\1\1" + INSTALLS + b"\0\5\x08\0",
        b"\2\6\x0d\x0a\1\1\3\3\0\0\1\3\3",
        b"\0\1\1\3\1\0\1\3\3\7\x0f\xff" + bytes(9) + b"\0\1",
        # One byte is changed: of the program's length, or of the program, storage or signature.
        *(b"\0\1\x49" + bytes([at, 1]) + INSTALLS for at in (14, 40, 112, 188, 255)),
    ],
}


def fuzz(name, folder, *limits):
    """Returns the runs made, the edges covered, the places reached and the CPU time taken."""
    if name in C_FUZZERS:
        command = [fuzz_build(name in WITH_EXTENSIONS, name == "keys") / "fuzz" / f"fuzz_{name}"]
    else:
        command = [sys.executable, Path(__file__).with_name(f"fuzz_{name}.py")]
    (folder / "corpus").mkdir(exist_ok=True)
    for number, seed in enumerate(SEEDS.get(name, ())):
        (folder / "corpus" / f"seed{number}").write_bytes(seed)
    search_path = [str(Path(__file__).parents[1]), *sys.path]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(search_path)}
    before = sum(os.times()[2:4])
    done = subprocess.run(
        [*command, "corpus", "-timeout=60", "-max_len=1024", *limits],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert done.returncode == 0, f"see {folder}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    runs, edges = re.findall(r"#(\d+)\s+DONE\s+cov: (\d+)", done.stderr)[-1]
    reached = set(re.findall(r"^reached: (.*)$", done.stderr, re.MULTILINE))
    return int(runs), int(edges), reached, sum(os.times()[2:4]) - before


@pytest.mark.parametrize("name", C_FUZZERS + PYTHON_FUZZERS)
def test_a_short_seeded_run(name, tmp_path):
    runs, _, reached, _ = fuzz(name, tmp_path, "-seed=1", f"-runs={SHORT_RUNS[name]}")
    assert runs == SHORT_RUNS[name]
    assert MUST_REACH[name] - reached == set()


@pytest.mark.campaign
@pytest.mark.parametrize("name", C_FUZZERS + PYTHON_FUZZERS)
def test_ten_minutes(name, tmp_path):
    runs = cpu_s = 0
    while cpu_s < CAMPAIGN_CPU_S:
        more, edges, reached, taken_s = fuzz(name, tmp_path, "-max_total_time=61")
        runs, cpu_s = runs + more, cpu_s + taken_s
    print(f"\n{name}: {runs:,} runs in {cpu_s:.0f} CPU seconds, {edges} edges, no finding")
    assert MUST_REACH[name] - reached == set()
