"""Spin searches all of each model in protocol/, and finds each fault that is put into it."""

import re
import shutil
import subprocess

import pytest

from support.processes import ROOT

FAULTS = ("USE_BEFORE_STORE", "ONE_COPY", "INSTALL_TWICE", "ACK_BEFORE_COMMIT", "NO_UNIQUE_KEY")

# For each model of an extension: its faults, and the invariant that must catch each one alone.
EXTENSIONS = {
    "parts": {
        "LATE_ACCEPTED": "ONE_PAYLOAD",
        "ANY_REFERENCE": "ONE_PAYLOAD",
        "PARTS_KEPT_AT_ZERO": "ONE_PAYLOAD",
        "ACK_WITHOUT_PARTS": "ACCOUNTED_FOR",
    },
    "one_way": {
        "ONE_RESERVATION_PER_BATCH": "FRESH_COUNTER",
        "LAST_PART_AFTER_GAP": "ONE_PAYLOAD",
        "PART_MOVES_MARK": "ACCOUNTED_FOR",
        "MARK_AT_FIRST_READING": "ONE_PAYLOAD",
    },
    "stream_ids": {
        "NEW_ID_IF_JOURNAL_BLANK": "ONE_PAYLOAD",
        "BOOT_RECORDED_WITH_READINGS": "ONE_PAYLOAD",
        "ID_USED_BEFORE_STORED": "ONE_PAYLOAD",
        "ID_FROM_COUNTER": "ONE_PAYLOAD",
    },
    "backlog": {
        "LATE_ACCEPTED": "ONE_PAYLOAD",
        "ANY_REFERENCE": "ACCOUNTED_FOR",
        "BASE_CHANGES_IN_RETRY": "ONE_PAYLOAD",
        "PRUNING_FORGETS": "ONE_PAYLOAD",
        "LIVE_BEFORE_LOG": "ACCOUNTED_FOR",
        "COUNT_LAST_RECORD_ONLY": "ACCOUNTED_FOR",
        "COUNT_AFTER_ERASE": "ACCOUNTED_FOR",
    },
    "dating": {
        "PRESENT_BOOT_TWICE": "TRUE_TIME",
        "LATEST_TAKEN_AS_KNOWN": "TRUE_TIME",
        "OLD_UPTIME_IN_RETRY": "TRUE_TIME",
    },
    "fast_return": {
        "ANY_GATEWAYS_TOKEN": "HARMLESS_REPLAY",
        "TOKENS_IN_BACKUP": "HARMLESS_REPLAY",
        "TOKEN_OF_THIS_RUN": "HARMLESS_REPLAY",
        "TOKEN_FROM_ROOT_ALONE": "HARMLESS_REPLAY",
        "LATE_STATE_ACCEPTED": "HARMLESS_REPLAY",
        "NONCE_KEPT_AFTER_RESET": "FRESH_COUNTER",
    },
    "commands": {
        "NO_MARGIN": "ONCE_IN_TIME",
        "LIFE_FROM_LATEST_UPLINK": "ONCE_IN_TIME",
        "LEAST_LIFE_IF_NONE_FITS": "ONCE_IN_TIME",
        "RESTORE_SENDS_AGAIN": "ONCE_IN_TIME",
        "SENT_IN_NEW_STREAM": "ONCE_IN_TIME",
        "UNKNOWN_AT_EXPIRY": "ONCE_IN_TIME",
    },
    "challenge": {
        "CHALLENGE_ONLY_IN_HELLO": "JOINS",
        "CHALLENGED_HELLO_NOT_SPARED": "JOINS",
        "CHALLENGED_DIGEST_FORGOTTEN": "JOINS",
        "NO_CHALLENGE_FOR_EVICTION": "JOINS",
    },
    "exchange": {
        "NODE_FALLS_BACK": "FORWARD_SECRET",
        "GATEWAY_ALLOWS_SKIPPING": "FORWARD_SECRET",
        "ZERO_SECRET_ACCEPTED": "FORWARD_SECRET",
        "KEY_MADE_AFTER_A_GAP": "FORWARD_SECRET",
        "SEED_STORED_AFTER_USE": "FORWARD_SECRET",
        "OLD_SEED_KEPT": "FORWARD_SECRET",
        "GATEWAY_DERIVES_AGAIN": "FRESH_COUNTER",
        "NODE_DERIVES_AGAIN": "FRESH_COUNTER",
    },
    "rotation": {
        "OLD_KEY_REFUSED_ONCE_SENT": "SHARED_KEY",
        "JOINS_BEFORE_STORING": "SHARED_KEY",
        "PRESENT_KEY_OVERWRITTEN": "SHARED_KEY",
        "OLDEST_KEY_OVERWRITTEN": "SHARED_KEY",
        "ERASED_WITHOUT_BACKUP": "SHARED_KEY",
        "FETCHES_BEFORE_ERASING": "SHARED_KEY",
        "RESTORED_KEYS_AWAIT_BACKUP": "SHARED_KEY",
        "ROTATION_DURING_BACKUP": "SHARED_KEY",
    },
    "update": {
        "SIGNATURE_UNCHECKED": "SIGNED_BOOT",
        "FLOOR_UNCHECKED": "SIGNED_BOOT",
        "FLOOR_RAISED_BY_TRIAL": "SIGNED_BOOT",
        "TRANSFER_ON_TRIAL": "SIGNED_BOOT",
        "LONE_CONFIRMED_TRUSTED": "SIGNED_BOOT",
        "ERASED_WITHOUT_ZEROING": "SIGNED_BOOT",
    },
}
# `make simulate` looks for these, to keep `make test` short.
IN_THE_CAMPAIGN = {
    *("KEY_MADE_AFTER_A_GAP", "SEED_STORED_AFTER_USE", "NODE_DERIVES_AGAIN", "NODE_FALLS_BACK"),
    *("JOINS_BEFORE_STORING", "OLDEST_KEY_OVERWRITTEN", "FETCHES_BEFORE_ERASING"),
    *("OLD_KEY_REFUSED_ONCE_SENT", "ERASED_WITHOUT_BACKUP", "ROTATION_DURING_BACKUP"),
    *("SIGNATURE_UNCHECKED", "FLOOR_UNCHECKED", "TRANSFER_ON_TRIAL"),
}


def verify(folder, *definitions, model="model", optimise="-O1"):
    for source in (ROOT / "protocol").glob("*.pml"):
        shutil.copy(source, folder)
    subprocess.run(["spin", *definitions, "-a", f"{model}.pml"], cwd=folder, check=True)
    subprocess.run(
        ["gcc", optimise, "-w", "-DSAFETY", "-o", "pan", "pan.c"], cwd=folder, check=True
    )
    return subprocess.run(["./pan", "-m100000"], cwd=folder, capture_output=True, text=True).stdout


def test_no_state_breaks_a_promise(tmp_path):
    report = verify(tmp_path)
    print(report)
    assert "errors: 0" in report
    assert not re.search("too small|not completed", report)
    assert re.search(r"unreached in proctype node\n(.*-end-.*\n)?\t\([01] of", report)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_found(fault, tmp_path):
    assert "assertion violated" in verify(tmp_path, f"-DFAULT={fault}")


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_no_state_of_an_extension_breaks_a_promise(extension, tmp_path):
    report = verify(tmp_path, model=f"model_{extension}")
    print(report)
    assert "errors: 0" in report
    assert not re.search("too small|not completed", report)
    assert re.search(r"unreached in proctype \w+\n.*-end-.*\n\t\(1 of", report)


@pytest.mark.campaign
def test_no_state_of_an_update_with_four_cuts_breaks_a_promise(tmp_path):
    report = verify(tmp_path, "-DCUTS=4", model="model_update")
    print(report)
    assert "errors: 0" in report
    assert not re.search("too small|not completed", report)


@pytest.mark.parametrize(
    ("extension", "fault", "invariant"),
    [
        pytest.param(
            name, fault, invariant, marks=[pytest.mark.campaign] * (fault in IN_THE_CAMPAIGN)
        )
        for name, faults in EXTENSIONS.items()
        for fault, invariant in faults.items()
    ],
)
def test_an_invariant_finds_a_fault_in_an_extension(extension, fault, invariant, tmp_path):
    # These searches stop early, so compiling takes longer than they do.
    definitions = (f"-DFAULT={fault}", f"-DONLY={invariant}")
    report = verify(tmp_path, *definitions, model=f"model_{extension}", optimise="-O0")
    assert "assertion violated" in report
    assert "invalid array index" not in report
