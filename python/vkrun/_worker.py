"""Keeps one `vkrun serve` running, with the device open in it. cmd/vkrun/internal/serve is the other end."""

import atexit
import json
import os
import signal
import socket
import subprocess
import tempfile
import threading
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import Error

_PROGRAM = Path(__file__).absolute().parent / "bin" / "vkrun"
_GRACE_SECONDS = 2  # for the worker to stop its tools and remove their files
_LOG_BYTES = 4096  # of what it has printed, from the start: a crash gives its cause first
_DEVICE_FAILURE = 3


@dataclass
class Reply:
    header: dict[str, Any]
    blobs: list[bytearray]

    def array(self, described: dict[str, Any]) -> NDArray[Any]:
        return np.frombuffer(self.blobs[described["blob"]], described["dtype"]).reshape(described.get("shape", ()))


class _Worker:
    """A process, which ends when its socket is closed, and so never outlives this one."""

    def __init__(self, environment: dict[bytes, bytes]) -> None:
        self.environment = environment
        try:
            with ExitStack() as opened:
                self._log = opened.enter_context(tempfile.TemporaryFile(buffering=0))
                self._socket, theirs = map(opened.enter_context, socket.socketpair())
                self._socket.settimeout(None)  # whatever socket.setdefaulttimeout says
                # In a session of its own, it does not get the Ctrl-C that a user types between calls.
                self.process = subprocess.Popen(
                    [_PROGRAM, "serve"],
                    stdin=theirs.fileno(),
                    stdout=self._log,
                    stderr=self._log,
                    start_new_session=True,
                )
                theirs.close()
                opened.pop_all()  # the rest lasts as long as the process
        except OSError as error:
            raise Error(f"cannot start the vkrun program: {error}") from error

    def call(self, header: dict[str, Any], blobs: list[bytes]) -> Reply:
        logged = os.fstat(self._log.fileno()).st_size
        try:
            self._socket.sendall(json.dumps({**header, "sizes": list(map(len, blobs))}).encode() + b"\n")
            for blob in blobs:
                self._socket.sendall(blob)
            return self._receive()
        except (ConnectionError, EOFError):
            raise self._lost(logged) from None

    def _receive(self) -> Reply:
        # A buffered reader has a lock, which a fork during the wait would leave held.
        received = bytearray()
        while (end := received.find(b"\n", max(len(received) - 65536, 0))) < 0:
            if not (piece := self._socket.recv(65536)):
                raise EOFError
            received += piece
        reply, rest = Reply(json.loads(received[:end]), []), memoryview(received)[end + 1 :]
        for size in reply.header.get("sizes", ()):
            blob, filled = bytearray(size), min(size, len(rest))
            blob[:filled], rest = rest[:filled], rest[filled:]
            while filled < size:
                if not (count := self._socket.recv_into(memoryview(blob)[filled:])):
                    raise EOFError
                filled += count
            reply.blobs.append(blob)
        return reply

    def _lost(self, logged: int) -> Error:
        self.end()
        log = os.pread(self._log.fileno(), _LOG_BYTES, logged).decode(errors="replace")
        status = self.process.returncode
        how = f"signal {-status}" if status < 0 else f"exit status {status}"
        error = Error(f"the vkrun process ended with {how}; the next call starts another\n{log}".strip())
        error.exit_code = _DEVICE_FAILURE
        return error

    def end(self) -> None:
        """Has the process end, and waits until it has. Another thread may be in a call."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        try:
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(_GRACE_SECONDS)
        finally:
            if self.process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(self.process.pid, signal.SIGKILL)
                self.process.wait()

    def stop(self) -> None:
        try:
            self.end()
        finally:
            self._close()

    def disown(self) -> None:
        """Leaves the process to the parent of a fork."""
        self.process.returncode = 0
        self._close()

    def _close(self) -> None:
        self._socket.close()
        self._log.close()


_worker: _Worker | None = None
_calling = threading.Lock()  # calls take turns: each uses every core, and a timing needs the device to itself
_starting = threading.RLock()  # keeps a fork from copying the descriptors of a worker that is not yet known


def call(header: dict[str, Any], blobs: list[bytes]) -> Reply:
    global _worker
    with _calling:
        # Drivers read the environment when they are loaded. pytest changes this variable for every test.
        environment = {name: value for name, value in os.environb.items() if name != b"PYTEST_CURRENT_TEST"}
        if _worker and (_worker.environment != environment or _worker.process.poll() is not None):
            _stop()
        try:
            if not _worker:
                with _starting:
                    _worker = _Worker(environment)
            reply = _worker.call(header, blobs)
        except BaseException:  # after Ctrl-C, the command is still at work
            _stop()
            raise
        if reply.header["retire"]:
            _stop()
        return reply


def close() -> None:
    """Frees the device and ends the process that holds it. The next call starts another."""
    with _calling:
        _stop()


def _stop() -> None:
    global _worker
    stopped, _worker = _worker, None
    if stopped:
        stopped.stop()


@atexit.register
def _at_exit() -> None:
    if _calling.acquire(blocking=False):
        try:
            _stop()
        finally:
            _calling.release()
    elif worker := _worker:  # a daemon thread is in a call
        worker.end()


def _after_fork() -> None:
    global _worker, _calling
    if _worker:
        _worker.disown()
    _worker, _calling = None, threading.Lock()
    _starting.release()


os.register_at_fork(before=_starting.acquire, after_in_parent=_starting.release, after_in_child=_after_fork)
