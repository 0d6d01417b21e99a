#!/usr/bin/env python3
"""Packs python/ and bin/vkrun into a wheel, with nothing but the standard library.

Usage: wheel.py VERSION FOLDER
"""

import base64
import hashlib
import os
import platform
import re
import stat
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = ROOT / "bin" / "vkrun"
# The parts of glibc, which are all that a manylinux tag lets this program expect.
GLIBC = re.compile(r"lib(c|m|dl|rt|pthread|resolv)\.so\.\d+|ld-linux.*")


def python_version(version: str) -> str:
    """Respells what version.sh prints, such as 1.2.0-rc.1-3-gabcdef0, as PEP 440 wants it."""
    match = re.fullmatch(r"(\d+(?:\.\d+)*)(?:-?(a|alpha|b|beta|rc)\.?(\d+))?(?:[-+]([\w.+-]+))?", version)
    if not match:
        sys.exit(f"wheel.py: {version!r} is not a version such as 1.2.0")
    release, stage, number, rest = match.groups()
    if stage:
        release += ("rc" if stage == "rc" else stage[0]) + number
    if rest:
        release += "+" + ".".join(str(int(p)) if p.isdigit() else p for p in re.findall(r"[a-z\d]+", rest.lower()))
    return release


def platform_tag() -> str:
    """Names the systems that the program runs on: for Linux, by the libraries and symbols that it needs."""
    machine = platform.machine()
    if sys.platform == "darwin":
        return f"macosx_{platform.mac_ver()[0].split('.')[0]}_0_{machine}"
    if sys.platform != "linux":
        sys.exit("wheel.py: the Python package is for Linux and macOS")
    needs = subprocess.check_output(["readelf", "-dVW", PROGRAM], text=True, env={**os.environ, "LC_ALL": "C"})
    minors = [int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", needs)]
    if minors and all(map(GLIBC.fullmatch, re.findall(r"Shared library: \[(.*)\]", needs))):
        return f"manylinux_2_{max(17, *minors)}_{machine}"
    return f"linux_{machine}"


def contents(version: str, tag: str) -> dict[str, bytes]:
    """Returns the wheel's files by name."""
    sources = ROOT / "python"
    paths = [*sources.glob("vkrun/*.py"), sources / "vkrun/py.typed", sources / "_vkrun_command.py"]
    files = {path.relative_to(sources).as_posix(): path.read_bytes() for path in sorted(paths)}
    info = f"vkrun-{version}.dist-info"
    files |= {
        "vkrun/bin/vkrun": PROGRAM.read_bytes(),
        f"{info}/LICENSE": (ROOT / "LICENSE").read_bytes(),
        f"{info}/THIRD-PARTY": subprocess.check_output([ROOT / "scripts/licences.sh"]),
        f"{info}/entry_points.txt": b"[console_scripts]\nvkrun = _vkrun_command:main\n",
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nGenerator: vkrun\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
        f"{info}/METADATA": (
            f"Metadata-Version: 2.1\nName: vkrun\nVersion: {version}\n"
            "Summary: Compile, run, check and time GPU kernels written in MLIR\n"
            "Requires-Python: >=3.10\nRequires-Dist: numpy>=1.23\nClassifier: Typing :: Typed\n"
        ).encode(),
    }
    record = ""
    for name, data in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        record += f"{name},sha256={digest},{len(data)}\n"
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()
    return files


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    version, folder, tag = python_version(sys.argv[1]), Path(sys.argv[2]), f"py3-none-{platform_tag()}"
    files = contents(version, tag)
    folder.mkdir(parents=True, exist_ok=True)
    for earlier in folder.glob("vkrun-*.whl"):  # pip refuses two versions, which dist/vkrun-*.whl would name
        earlier.unlink()
    path = folder / f"vkrun-{version}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)  # with a fixed date, so that equal input gives equal bytes
            entry.external_attr = (stat.S_IFREG | (0o755 if "/bin/" in name else 0o644)) << 16
            wheel.writestr(entry, data, zipfile.ZIP_DEFLATED)
    print(f"wrote {path}")


if __name__ == "__main__":
    main()
