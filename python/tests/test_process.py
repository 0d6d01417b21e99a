"""The worker's life: crashes, signals, threads, forks and the interpreter's exit."""

import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import vkrun
from vkrun import _worker

from kernels import ADD, SPIN, fill, floats


def filled(value: int) -> list[float]:
    out = floats(2)
    vkrun.run(fill("f32"), value, out, grid=2)
    return list(out)


def worker_pid() -> int:
    assert filled(1) == [1, 1] and _worker._worker
    return _worker._worker.process.pid


def is_running(pid: int) -> bool:
    try:
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


def wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_the_worker_stays_until_it_is_closed() -> None:
    pid = worker_pid()
    with pytest.raises(vkrun.Fault):
        vkrun.run(fill("f32"), 1, floats(1), grid=2)
    assert worker_pid() == pid
    vkrun.close()
    assert not is_running(pid)


def test_the_environment_is_followed(monkeypatch: pytest.MonkeyPatch) -> None:
    worker_pid()
    monkeypatch.setenv("VKRUN_DEVICE", "cpu")
    assert vkrun.run(fill("f32"), 1, floats(1), grid=1).device.api == "reference"


@pytest.mark.parametrize(("number", "message"), [(signal.SIGABRT, "driver crashed"), (signal.SIGKILL, "signal 9")])
def test_a_crash_is_an_exception(number: int, message: str) -> None:
    threading.Timer(0.3, os.kill, [worker_pid(), number]).start()
    with pytest.raises(vkrun.Error, match=message) as raised:
        vkrun.run(SPIN, grid=1)
    assert raised.value.exit_code == 3
    assert filled(2) == [2, 2]


def test_a_timeout_is_an_exception() -> None:
    with pytest.raises(vkrun.Error, match="timeout"):
        vkrun.run(SPIN, grid=1, timeout=0.1)
    assert filled(2) == [2, 2]


def test_ctrl_c_leaves_no_process_or_file(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    temporary, started, compiler = tmp_path / "tmp", tmp_path / "pid", tmp_path / "compiler"
    temporary.mkdir()
    compiler.write_text(f'#!/bin/sh\necho $$ >"{started}.new"\nmv "{started}.new" "{started}"\nexec sleep 60\n')
    compiler.chmod(0o755)
    monkeypatch.setenv("TMPDIR", str(temporary))
    pid = worker_pid()

    def interrupt() -> None:
        wait_until(started.exists)
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)

    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        vkrun.run(ADD, floats(1), floats(1), floats(1), grid=1, compiler=compiler)
    signal.signal(signal.SIGINT, earlier)
    assert not is_running(pid) and not is_running(int(started.read_text()))
    assert not list(temporary.iterdir())
    assert filled(2) == [2, 2]


def test_threads() -> None:
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(filled, range(64))) == [[i, i] for i in range(64)]


def test_a_fork_during_a_call() -> None:
    worker_pid()
    with ThreadPoolExecutor() as threads:
        busy = threads.submit(vkrun.run, SPIN, grid=1, timeout=0.5)
        wait_until(_worker._calling.locked)
        with multiprocessing.get_context("fork").Pool(2) as children:
            assert children.map_async(filled, range(4)).get(30) == [[i, i] for i in range(4)]
        assert "timeout" in str(busy.exception())
    assert filled(2) == [2, 2]


@pytest.mark.parametrize("busy", [False, True])
@pytest.mark.parametrize("ending", ["", "os._exit(0)"])
def test_the_worker_ends_with_the_interpreter(busy: bool, ending: str) -> None:
    script = f"""
import contextlib, os, threading, time, vkrun
vkrun.compile({ADD!r})
print(vkrun._worker._worker.process.pid, flush=True)
def spin():
    with contextlib.suppress(vkrun.Error):
        vkrun.run({SPIN!r}, grid=1, device="cpu")
if {busy}:
    threading.Thread(target=spin, daemon=True).start()
    time.sleep(0.1)
{ending}"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=30, check=True)
    assert done.stderr == b""
    wait_until(lambda: not is_running(int(done.stdout)))


def test_a_deleted_working_directory(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    tmp_path.rmdir()
    with pytest.raises(vkrun.Error, match="working directory"):
        filled(1)
    monkeypatch.undo()
    assert filled(2) == [2, 2]


def test_no_folder_for_temporary_files(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    vkrun.close()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    with pytest.raises(vkrun.Error, match="cannot start"):
        filled(1)
    monkeypatch.undo()
    assert filled(2) == [2, 2]
