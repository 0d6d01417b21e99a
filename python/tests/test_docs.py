"""Runs the examples of the manual."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from kernels import ROOT

SUITE, SCRIPT = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL)


def test_the_suite(tmp_path: Path) -> None:
    assert len(SUITE.splitlines()) <= 10
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "test_add.py").write_text(SUITE)
    assert "3 passed" in subprocess.check_output([sys.executable, "-m", "pytest"], cwd=tmp_path, text=True)


def test_the_script(monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]) -> None:
    monkeypatch.chdir(ROOT)
    exec(SCRIPT, {})  # noqa: S102  # it is the project's own page
    assert capsys.readouterr().out.startswith("out-of-bounds 10")
