"""Spells a call as a command line. Only the program knows which flags there are, and what they take."""

import os
from base64 import b64encode
from collections.abc import Mapping, Sequence
from numbers import Number
from typing import Any

import numpy as np

from ._arrays import Arrays, as_array, is_array, packed
from .errors import Error


class Request:
    """A command line, with the sources and arrays that some of its words stand for."""

    def __init__(
        self, command: str, sources: Sequence[object], arguments: Sequence[object], flags: Mapping[str, object]
    ) -> None:
        self.blobs: list[bytes] = []
        self.arrays = Arrays()
        self._command = command
        self._words: list[str] = []
        self._sources: dict[str, int] = {}
        self._values: list[dict[str, Any]] = []
        for position, argument in enumerate(arguments):
            self._assign("--arg", str(position), argument)
        for name, value in flags.items():
            self._flag(("-" if len(name) == 1 else "--") + name.replace("_", "-"), value)
        self._words += ["--json", "--", *map(self._source, sources)]
        for value, (group, offset) in self.arrays.find_overlaps().items():
            self._values[value].update(group=group, offset=offset)

    def header(self) -> dict[str, Any]:
        return {
            "command": self._command,
            "words": [b64encode(os.fsencode(word)).decode() for word in self._words],
            "dir": b64encode(os.getcwdb()).decode(),
            "sources": self._sources,
            "values": self._values,
        }

    def _blob(self, data: bytes) -> int:
        self.blobs.append(data)
        return len(self.blobs) - 1

    def _source(self, source: object) -> str:
        if isinstance(source, os.PathLike):
            return os.fsdecode(source)
        if isinstance(source, str) and "\n" not in source and ("{" not in source or os.path.exists(source)):
            return source
        if source is None or is_array(source) or isinstance(source, (Number, list, tuple)):
            raise Error(f"a source is a path, text, bytes or what prints as MLIR, not {type(source).__name__}")
        if isinstance(source, (bytes, bytearray, memoryview)):
            data = bytes(source)
        else:
            data = str(source).encode(errors="surrogateescape")
        name = f"<source {len(self._sources) + 1}>" if self._sources else "<source>"
        self._sources[name] = self._blob(data)
        return name

    def _flag(self, flag: str, value: object) -> None:
        if isinstance(value, Mapping):
            for key, item in value.items():
                self._assign(flag, str(key), item)
        elif isinstance(value, (list, tuple)) and not any(isinstance(item, Number) for item in value):
            for item in value:
                self._flag(flag, item)
        elif value is not None:
            self._words.append(f"{flag}={_text(flag, value)}")

    def _assign(self, flag: str, key: str, value: object) -> None:
        """Adds a flag whose value is KEY=VALUE."""
        if value is None:
            return
        name = f"argument {key}"
        if flag not in ("--arg", "--expect") or isinstance(value, str):
            text = _text(flag, value)
        elif is_array(value):
            array = as_array(name, value)
            dtype, data = packed(array)
            text = f"@<{flag[2:]} {key}>"
            if flag == "--arg":
                self.arrays.add(len(self._values), name, array)
            blob = self._blob(data)
            self._values.append({"key": text, "array": {"dtype": dtype, "shape": array.shape, "blob": blob}})
        elif isinstance(value, (int, float, complex)):
            text = _text(flag, value)
            if flag == "--arg":
                self._values.append({"key": f"{key}={text}"})
        else:
            raise Error(f"{name} is a {type(value).__name__}: pass a NumPy array, one with __dlpack__, or a number")
        self._words.append(f"{flag}={key}={text}")


def _text(flag: str, value: object) -> str:
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, (list, tuple, range)):
        return ",".join(_text(flag, item) for item in value)
    if isinstance(value, (str, int, float, complex)):
        return str(value)
    raise Error(f"{flag} cannot take a {type(value).__name__}")
