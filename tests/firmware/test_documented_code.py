"""The code in the README and the docs compiles and runs."""

import re
import subprocess
import sys

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from pagelink_gateway.config import load_config
from pagelink_gateway.location import Location
from pagelink_tools import cmake, programs
from pagelink_tools.build import build_firmware
from pagelink_tools.paths import firmware_dir
from support.manual import code_in, page_text, run_in_shell
from support.nodes import LiveNode, add_node
from support.processes import ROOT, eventually, free_port

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return [(page.name, code) for page in PAGES for code in code_in(page.read_text(), language)]


@pytest.mark.parametrize(
    "code", [c for _, c in blocks("c") if "pl_main" in c], ids=lambda _: "node"
)
def test_a_whole_node(code, tmp_path):
    (tmp_path / "node.c").write_text(code)
    options = {
        "PAGELINK_WERROR": "ON",
        "PAGELINK_CHANNEL_KINDS": "ON" if "PL_TOTAL" in code else "OFF",
    }
    assert build_firmware("uno", tmp_path, options=options).overflows() == []


def test_the_sketch_is_the_one_that_is_tested():
    sketch = (firmware_dir() / "runtimes/arduino/examples/Sensor/Sensor.ino").read_text()
    assert {code for _, code in blocks("cpp")} == {sketch}


def test_the_porting_pages_project_builds_with_cmake(tmp_path):
    (listing,) = (code for page, code in blocks("cmake") if page == "porting.md")
    (program,) = (code for code in code_in(page_text("porting.md"), "c") if "pl_main" not in code)
    (tmp_path / "CMakeLists.txt").write_text(listing)
    (tmp_path / "radio_link.c").write_text(program)
    (tmp_path / "pagelink").symlink_to(ROOT)
    built = cmake.build(tmp_path, "porting", {"CMAKE_C_FLAGS": "-Wall -Wextra -Werror"})
    assert "pl_link_poll" in programs.run(["nm", built / "libradio_link.a"], "nm")


def test_cryptography_opens_what_the_gcm_example_seals(tmp_path):
    page = page_text("gcm.md")
    (tmp_path / "seal.c").write_text(*code_in(page, "c"))
    (tmp_path / "unseal.py").write_text(*code_in(page, "python"))
    (tmp_path / "pagelink").symlink_to(ROOT)
    seal, unseal = code_in(page, "sh")
    iv = bytes([1, 16, 17, 18, 19, 2, 20, 21, 22, 23, 3, 24])
    expected = AESGCM(bytes(range(16))).encrypt(iv, b"21.5", b"shed")
    assert run_in_shell(seal, tmp_path).strip() == expected.hex()
    assert run_in_shell(unseal, tmp_path) == "21.5\n"


def test_the_public_headers_are_cpp_too(tmp_path):
    folders = [
        firmware_dir() / part / "include"
        for part in ("crypto", "link", "payload/channels", "node", "chips", "storage")
    ]
    headers = [header for folder in folders for header in folder.glob("pagelink/*.h")]
    (tmp_path / "all.cpp").write_text("".join(f'#include "{header}"\n' for header in headers))
    flags = ["-std=c++11", "-Wall", "-Wextra", "-Werror", *(f"-I{folder}" for folder in folders)]
    assert programs.run(["g++", *flags, "-fsyntax-only", tmp_path / "all.cpp"], "g++") == ""
    assert len(headers) > 10


def test_the_python_example_runs_against_a_node(tmp_path):
    code, _ = code_in(page_text("python-api.md"), "python")
    port = free_port()
    (tmp_path / "example.py").write_text(code.replace("7700", str(port)))
    identity = add_node(Location(tmp_path / "pagelink-data"), "shed")
    command = [sys.executable, "-u", "example.py"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as program:
        try:
            with LiveNode(identity, ("127.0.0.1", port)) as node:
                node.report({0: 315})
                assert "31.5" in program.stdout.readline()
                assert eventually(lambda: node.commands) == [{1: True}]
        finally:
            program.kill()


def test_the_config_example_loads(tmp_path):
    (text,) = code_in(page_text("configuration.md"), "toml")
    (tmp_path / "pagelink.toml").write_text(text)
    (tmp_path / "mqtt-password").write_text("secret\n")
    assert load_config(tmp_path / "pagelink.toml", environment={}).mqtt.password


def test_the_performance_page_has_the_recorded_figures():
    programs.run([sys.executable, ROOT / "scripts/performance_page.py", "--check"], "The check")


def test_security_md_names_only_tests_that_exist():
    tests = "".join(file.read_text() for file in (ROOT / "tests").rglob("test_*.py"))
    named = re.findall(r"`(test_\w+)`", (ROOT / "SECURITY.md").read_text())
    assert len(named) > 20
    assert [name for name in named if f"def {name}(" not in tests] == []


def test_every_link_between_pages_leads_somewhere():
    for page in (*PAGES, ROOT / "SECURITY.md", ROOT / "protocol/SPEC.md"):
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_every_link_to_a_section_names_a_heading():
    for page in (*PAGES, ROOT / "SECURITY.md"):
        for target, anchor in re.findall(r"\]\(([^)#:]+\.md|)#([^)]+)\)", page.read_text()):
            text = (page.parent / (target or page.name)).read_text().lower()
            headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
            assert anchor in anchors, f"{page.name} links to {target}#{anchor}"
