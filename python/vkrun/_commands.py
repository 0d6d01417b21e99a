"""The commands, as functions."""

from dataclasses import replace
from typing import Any

from . import _worker
from ._decode import decode
from ._request import Request
from .errors import Error, Fault, Inconclusive, Mismatch
from .reports import Benchmark, Compilation, Profile, Report

_VERDICTS = {"mismatch": Mismatch, "fault": Fault, "inconclusive": Inconclusive}


def run(source: object, /, *arguments: object, **flags: object) -> Report:
    """Runs a kernel or a host function, checks it against the reference, and updates the arrays that it writes."""
    __tracebackhide__ = True
    request = Request("run", [source], arguments, flags)
    reply = _send(request)
    results = tuple(result and reply.array(result) for result in reply.header.get("results", ()))
    report = decode(Report, reply.header["output"], results=results)
    request.arrays.update({int(value): reply.blobs[blob] for value, blob in reply.header.get("changed", {}).items()})
    return report


def compile(source: object, /, **flags: object) -> Compilation:
    """Compiles each gpu.module to SPIR-V, or to the form that emit names. It needs no device."""
    __tracebackhide__ = True
    reply = _send(Request("compile", [source], (), flags))
    compiled = decode(Compilation, reply.header["output"])
    files = (bytes(reply.blobs[blob]) for blob in reply.header.get("files", ()))
    return replace(compiled, outputs=tuple(replace(o, data=d) for o, d in zip(compiled.outputs, files, strict=True)))


def diff(source: object, /, *arguments: object, **flags: object) -> Report:
    """Checks that a later form refines the source: diff(a, b, *arguments), or diff(a, *arguments, passes=...)."""
    __tracebackhide__ = True
    later = 1 if flags.get("passes") is None else 0
    request = Request("diff", [source, *arguments[:later]], arguments[later:], flags)
    return decode(Report, _send(request).header["output"])


def bench(source: object, /, *arguments: object, **flags: object) -> Benchmark:
    """Checks a source, or each of a list, and then times it."""
    __tracebackhide__ = True
    sources = list(source) if isinstance(source, (list, tuple)) and source else [source]
    return decode(Benchmark, _send(Request("bench", sources, arguments, flags)).header["output"])


def profile(source: object, /, *arguments: object, **flags: object) -> Profile:
    """Counts what each source line costs. It needs no device."""
    __tracebackhide__ = True
    reply = _send(Request("profile", [source], arguments, flags))
    listing = "".join(reply.blobs[blob].decode(errors="replace") for blob in reply.header.get("files", ()))
    return decode(Profile, reply.header["output"], listing=listing)


def _send(request: Request) -> _worker.Reply:
    __tracebackhide__ = True  # pytest then shows the user's call, and not this
    reply = _worker.call(request.header(), request.blobs)
    if reply.header["exit_code"] != 0:
        raise _error(reply.header)
    return reply


def _error(reply: dict[str, Any]) -> Error:
    output, failed = reply["output"], reply["failed"]
    status = output.get("status", "error")
    cause = output.get("error") or (failed or {}).get("error", "")
    text = f"{reply['text']}{cause}".strip() or status
    error = _VERDICTS.get(status, Error)(text.removeprefix("error: "))
    error.exit_code, error.output = reply["exit_code"], output
    error.report = failed and decode(Report, failed, before=output.get("before"), after=output.get("after"))
    return error
