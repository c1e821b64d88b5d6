"""The script that every build runs to get the page's plotting library."""

import http.server
import os
import runpy
import shutil
import subprocess
import sys
import threading
from functools import partial

import pytest

from support.processes import ROOT

SCRIPT = "scripts/fetch_uplot.py"
VENDOR = "gateway/pagelink_gateway/http/page/vendor"


@pytest.fixture
def fetch(tmp_path):
    """Runs the script in an otherwise empty checkout, and returns its error."""
    (tmp_path / "scripts").mkdir()
    shutil.copy(ROOT / SCRIPT, tmp_path / SCRIPT)

    def run(**variables):
        environment = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]} | variables
        command = [sys.executable, tmp_path / SCRIPT]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert bool(done.returncode) == bool(done.stderr)
        assert "Traceback" not in done.stderr
        return done.stderr

    return run


@pytest.fixture
def mirror(tmp_path):
    """The URL of a registry, and the file that it serves as uPlot."""
    tarball = tmp_path / "mirror/uplot/-/uplot-1.6.32.tgz"
    tarball.parent.mkdir(parents=True)
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "mirror")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}", tarball
        server.shutdown()


def test_a_failed_download_and_a_wrong_file_are_named(fetch, mirror, tmp_path):
    url, tarball = mirror
    said = fetch(NPM_CONFIG_REGISTRY=url.replace("//", "//builder:secret@"))
    assert f"from {url}/uplot/-/{tarball.name}: File not found" in said
    assert "UPLOT_TARBALL" in said
    assert "secret" not in said
    assert "No such file" in fetch(UPLOT_TARBALL=str(tarball))
    tarball.write_text("<html>Sign in to this network</html>")
    (tmp_path / ".npmrc").write_text(f'; a mirror\r\nregistry = "{url}/"\r\n')
    assert "The download is not uPlot 1.6.32: its SHA-256 digest is" in fetch()
    assert f"{tarball} is not uPlot" in fetch(UPLOT_TARBALL=str(tarball))
    assert not (tmp_path / VENDOR).exists()


def test_a_tarball_by_path_serves_offline_and_mends_a_changed_file(fetch, mirror, tmp_path):
    empty_registry, tarball = mirror[0], tmp_path / "uplot.tgz"
    tarball.write_bytes(runpy.run_path(ROOT / SCRIPT)["download"]())
    offline = partial(fetch, NPM_CONFIG_REGISTRY=empty_registry)
    assert offline(UPLOT_TARBALL=str(tarball)) == ""
    assert offline() == ""
    library = tmp_path / VENDOR / "uPlot.js"
    library.write_text("changed")
    assert "Cannot download" in offline()
    assert offline(UPLOT_TARBALL=str(tarball)) == ""
    assert "uPlot.js (μPlot)" in library.read_text()
