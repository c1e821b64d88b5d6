"""Puts uPlot, which draws the page's plots, into the page's vendor folder.

It comes from the npm registry, or from the file that UPLOT_TARBALL names.
"""

import hashlib
import http.client
import io
import os
import re
import tarfile
import urllib.request
from pathlib import Path

VERSION = "1.6.32"
VENDOR = Path(__file__).resolve().parents[1] / "gateway/pagelink_gateway/http/page/vendor"

_TARBALL = f"uplot-{VERSION}.tgz"
_TARBALL_SHA256 = "4b8a8191e425658e3ea8c8c1314b0fc679c861ee3a1af2b20c7b16ba50b5133d"
# Each file has a digest too, so that one which is there already needs neither trust nor network.
_FILES = {
    "uPlot.js": (
        "package/dist/uPlot.esm.js",
        "5dd9b3281aa64b461b42d9945f6adb2649d346502b12281a9ae0d46599a80eba",
    ),
    "uPlot.d.ts": (
        "package/dist/uPlot.d.ts",
        "af44374f6e808be4f7f3fa5888b9c7574dca9f8a15a66d54b6763535802c8080",
    ),
    "uPlot.css": (
        "package/dist/uPlot.min.css",
        "df630c6a8d6f8eeaff264b50f73ce5b114f646ffd9a0bb74f049b0a00135fa04",
    ),
    "uPlot.LICENSE": (
        "package/LICENSE",
        "8f989229699b4fe2f1a0432d0e9edc338a8a911e250e2d1b01ecd770a5f5b1bd",
    ),
}
_MAX_BYTES = 4 << 20
_TIMEOUT_S = 60
_ATTEMPTS = 3


def fetch() -> None:
    """Raises SystemExit, which a build shows as one sentence and not as a traceback."""
    if all(_is_there(name, digest) for name, (_, digest) in _FILES.items()):
        return
    given = os.environ.get("UPLOT_TARBALL")
    tarball = _read(given) if given else download()
    if (found := hashlib.sha256(tarball).hexdigest()) != _TARBALL_SHA256:
        raise SystemExit(
            f"{given or 'The download'} is not uPlot {VERSION}: its SHA-256 digest is {found},"
            f" and that of {_TARBALL} is {_TARBALL_SHA256}."
        )
    try:
        VENDOR.mkdir(parents=True, exist_ok=True)
        with tarfile.open(fileobj=io.BytesIO(tarball)) as archive:
            for name, (member, _) in _FILES.items():
                content = archive.extractfile(member)
                assert content is not None
                (VENDOR / name).write_bytes(content.read())
    except OSError as error:
        raise SystemExit(f"Cannot write uPlot to {VENDOR}: {error.strerror}.") from None


def _is_there(name: str, digest: str) -> bool:
    file = VENDOR / name
    return file.is_file() and hashlib.sha256(file.read_bytes()).hexdigest() == digest


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(_MAX_BYTES)
    except OSError as error:
        raise SystemExit(
            f"Cannot read {path}, which UPLOT_TARBALL names: {error.strerror}."
            f" Give the absolute path of {_TARBALL}."
        ) from None


def configured_registry() -> str:
    """The one that npm would use for this user. npm itself need not be installed."""
    if named := os.environ.get("npm_config_registry") or os.environ.get("NPM_CONFIG_REGISTRY"):  # noqa: SIM112
        return named
    npmrc = Path(os.path.expanduser("~/.npmrc"))
    settings = npmrc.read_text("utf-8-sig", "replace") if npmrc.is_file() else ""
    listed: list[str] = re.findall(r"""(?m)^[ \t]*registry[ \t]*=[ \t]*["']?([^\s"']+)""", settings)
    return listed[-1] if listed else "https://registry.npmjs.org"


def download() -> bytes:
    # urllib cannot use a password in a URL, and would repeat it in its error.
    registry = re.sub(r"//[^/]*@", "//", configured_registry().rstrip("/"))
    url = f"{registry}/uplot/-/{_TARBALL}"
    for _ in range(_ATTEMPTS):
        try:
            with urllib.request.urlopen(url, timeout=_TIMEOUT_S) as response:
                return bytes(response.read(_MAX_BYTES))
        except (OSError, ValueError, http.client.HTTPException) as error:
            cause = getattr(error, "reason", error)
    raise SystemExit(
        f"Cannot download uPlot, which the gateway's page needs, from {url}: {cause}."
        f" Set NPM_CONFIG_REGISTRY to a mirror, or UPLOT_TARBALL to the path of {_TARBALL}."
    )


if __name__ == "__main__":
    fetch()
