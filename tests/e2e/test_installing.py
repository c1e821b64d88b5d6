"""The product outside the checkout: from a wheel, from a git URL, and as a container."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from pagelink_gateway.config.loading import SETTINGS, variable_name
from pagelink_gateway.formats.keys import parse_identity
from support.manual import code_in, page_text
from support.nodes import LiveNode
from support.processes import ROOT, eventually, free_port

pytestmark = pytest.mark.timeout(1200)
CERTIFICATES = Path("/etc/ssl/certs/ca-certificates.crt")
AS_ROOT = [] if os.geteuid() == 0 else ["sudo", "--preserve-env"]
UPLOT = {"uPlot.js", "uPlot.css", "uPlot.d.ts", "uPlot.LICENSE"}
VENDOR = "lib/python*/site-packages/pagelink_gateway/http/page/vendor"


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """A repository of what would be committed now."""
    for name in run("git", "ls-files", "-coz", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, tmp_path / "source" / name)
    git = (
        "git",
        "-C",
        tmp_path / "source",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@localhost",
    )
    for command in (["init"], ["add", "."], ["commit", "-m", "test"]):
        run(*git, *command)
    return tmp_path / "source"


def make_sdist(pip, source, folder):
    run(pip, "install", "--no-compile", "--target", folder / "hatch", "hatchling")
    build = pip.with_name("python"), "-m", "hatchling", "build", "-t", "sdist", "-d", folder
    run(*build, cwd=source, env=os.environ | {"PYTHONPATH": str(folder / "hatch")})
    (sdist,) = folder.glob("*.tar.gz")
    return sdist


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_demo_passes_with_no_extras(origin, source, tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    pip, wanted = tmp_path / "venv/bin/pip", f"git+file://{source}"
    if origin == "wheel":
        # The sdist carries uPlot, so the wheel's build has no need to look for it.
        nowhere = os.environ | {"UPLOT_TARBALL": str(tmp_path / "absent")}
        sdist = make_sdist(pip, source, tmp_path)
        run(pip, "wheel", "--no-deps", "-w", tmp_path, sdist, env=nowhere)
        (wanted,) = tmp_path.glob("*.whl")
        boot = (path for path in (source / "firmware/boot").rglob("*") if path.is_file())
        needed = {f"pagelink_tools/{path.relative_to(source)}" for path in boot}
        assert set() < needed <= set(zipfile.ZipFile(wanted).namelist())
    run(pip, "install", "--no-compile", wanted)
    shutil.rmtree(source)
    assert {file.name for file in tmp_path.glob(f"venv/{VENDOR}/*")} == UPLOT
    fresh_cache = os.environ | {"PAGELINK_CACHE": str(tmp_path / "cache")}
    said = run(
        tmp_path / "venv/bin/pagelink", "demo", "--readings", 5, cwd=tmp_path, env=fresh_cache
    )
    assert "Audit passed" in said


@pytest.fixture
def buildah(tmp_path):
    storage = [
        "--root",
        tmp_path / "images",
        "--runroot",
        tmp_path / "run",
        "--storage-driver",
        "vfs",
    ]
    environment = {"PATH": os.environ["PATH"], "BUILDAH_ISOLATION": "chroot"}
    yield [
        *AS_ROOT,
        "env",
        "-i",
        *(f"{k}={v}" for k, v in environment.items()),
        "buildah",
        *storage,
    ]
    run(*AS_ROOT, "rm", "-rf", *(tmp_path / name for name in ("images", "run", "root")))


def make_base(buildah, root):
    """Debian with Python, from the mirror that this computer uses. It trusts what this one does."""
    mirrors = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian").split()
    mirror = [url for url in mirrors if "security" not in url][:1]
    packages = "--include=python3-venv,ca-certificates"
    run(*AS_ROOT, "debootstrap", "--variant=minbase", packages, "bookworm", root, *mirror)
    run(
        *AS_ROOT,
        "rm",
        "-rf",
        *(root / "var/cache/apt/archives").glob("*.deb"),
        root / "usr/share/doc",
    )
    run(*AS_ROOT, "cp", CERTIFICATES, root / CERTIFICATES.relative_to("/"))
    container = run(*buildah, "from", "scratch").strip()
    run(*buildah, "add", container, root, "/")
    settings = dict(
        re.findall(r"\.(index-url)='(.*)'", run(sys.executable, "-m", "pip", "config", "list"))
    )
    variables = [
        f"PIP_CERT={CERTIFICATES}",
        "PATH=/usr/sbin:/usr/bin",
        *(f"PIP_INDEX_URL={url}" for url in settings.values()),
    ]
    run(*buildah, "config", *(f"--env={variable}" for variable in variables), container)
    run(*buildah, "commit", "--rm", container, "local-base")


def innermost(pid):
    """The program at the end of buildah's chain of processes."""
    children = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True).stdout.split()
    return innermost(int(children[0])) if children else pid


def test_the_image_stores_a_reading(buildah, source, tmp_path):
    make_base(buildah, tmp_path / "root")
    recipe = "-f", source / "gateway/Dockerfile", "--build-arg", "BASE=localhost/local-base"
    registry = runpy.run_path(ROOT / "scripts/fetch_uplot.py")["configured_registry"]()
    recipe += "--build-arg", f"NPM_CONFIG_REGISTRY={registry}"
    run(*buildah, "bud", "--pull-never", "--format", "docker", "-t", "gateway", *recipe, source)
    config = json.loads(run(*buildah, "inspect", "--type", "image", "gateway"))["Docker"]["config"]
    container = run(*buildah, "from", "--pull-never", "gateway").strip()
    udp, http = free_port(), free_port()
    inside = [*buildah, "run", f"--env=PAGELINK_HTTP_LISTEN=127.0.0.1:{http}", container, "--"]

    def healthy():
        probe = [*inside, *config["Healthcheck"]["Test"][1:]]
        return subprocess.run(probe, capture_output=True).returncode == 0

    assert run(*inside, "id", "-u").strip() == "10001"
    assert run(*inside, "sh", "-c", "command -v cc gcc clang avr-gcc make; true") == ""
    assert set(run(*inside, "sh", "-c", f"ls /opt/pagelink/{VENDOR}").split()) == UPLOT
    assert not healthy()
    run(*inside, "pagelink", "node", "add", "shed")
    identity = parse_identity(run(*inside, "pagelink", "node", "export", "shed"))
    links = "--link=/dev/unplugged", f"--link=udp://127.0.0.1:{udp}"
    with (tmp_path / "log").open("w") as log:
        command = [*inside, *config["Entrypoint"], *config["Cmd"], *links]
        gateway = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    try:
        eventually(healthy)
        with LiveNode(identity, ("127.0.0.1", udp)) as node:
            node.report({0: 215})
        assert "21.5" in run(*inside, "pagelink", "readings")
        assert "waiting for serial:///dev/unplugged" in (tmp_path / "log").read_text()
    finally:
        run(*AS_ROOT, "kill", innermost(gateway.pid))
        gateway.wait(60)


def compose_services(*options):
    program = shutil.which("docker-compose", path=Path(sys.executable).parent)
    compose = [program] if program else ["docker", "compose"]
    return json.loads(run(*compose, *options, "config", "--format", "json", cwd=ROOT))["services"]


def test_the_manuals_override_gives_the_gateway_its_key_file(tmp_path):
    (tmp_path / "override.yml").write_text(*code_in(page_text("container.md"), "yaml"))
    files = "-f", "docker-compose.yml", "-f", tmp_path / "override.yml"
    gateway = compose_services(*files)["gateway"]
    (secret,) = gateway["secrets"]
    mounted = Path("/run/secrets", secret.get("target", secret["source"]))
    assert gateway["environment"][variable_name(("key_file",))] == str(mounted)


@pytest.mark.parametrize(
    ("profile", "extra"),
    [
        ("none", set()),
        ("demo", {"simulated-node"}),
        ("cluster", {"gateway-a", "gateway-b", "postgres"}),
    ],
)
def test_the_compose_file_is_valid(profile, extra):
    services = compose_services("--profile", profile)
    assert services.keys() == {"gateway", "mosquitto", *extra}
    stages = re.findall(
        r"^FROM .* AS (\w+)", (ROOT / "gateway/Dockerfile").read_text(), re.MULTILINE
    )
    for service in services.values():
        assert {port["host_ip"] for port in service.get("ports", [])} <= {"127.0.0.1"}
        assert "devices" not in service
        if "build" in service:
            assert service["build"]["target"] in stages
            assert service.get("environment", {}).keys() <= set(map(variable_name, SETTINGS))
