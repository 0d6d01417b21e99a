"""Spells a call as a command line. Only the program knows which flags there are, and what they take."""

import math
import os
import sys
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from numbers import Number
from typing import Any

import numpy as np

from ._arrays import Arrays, as_array, is_array, overlaps_itself, packed
from .errors import Error

_NUMBERS: dict[str, Callable[[Any], object]] = {"b": bool, "i": int, "u": int, "f": float, "c": complex}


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
            self._assign("arg", str(position), argument)
        for keyword, value in flags.items():
            self._flag(keyword, value)
        self._words += ["--json", "--", *map(self._source, sources)]
        for value, place in self.arrays.find_overlaps().items():
            self._values[value].update(place)

    def header(self) -> dict[str, Any]:
        try:
            folder = os.getcwdb()
        except OSError as error:
            raise Error(f"cannot find the working directory: {error.strerror}; change to one that exists") from error
        return {
            "command": self._command,
            "words": [b64encode(_encoded(word, sys.getfilesystemencoding())).decode() for word in self._words],
            "dir": b64encode(folder).decode(),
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
            data = _encoded(str(source), "utf-8")
        name = f"<source {len(self._sources) + 1}>" if self._sources else "<source>"
        self._sources[name] = self._blob(data)
        return name

    def _flag(self, keyword: str, value: object) -> None:
        if isinstance(value, Mapping):
            for key, item in value.items():
                self._assign(keyword, _text(f"a key of {keyword}=", key), item)
        elif isinstance(value, (list, tuple)) and not any(isinstance(item, Number) for item in value):
            for item in value:
                self._flag(keyword, item)
        elif value is not None:
            self._word(keyword, _text(f"{keyword}=", value))

    def _word(self, keyword: str, text: str) -> None:
        self._words.append(f"{'-' if len(keyword) == 1 else '--'}{keyword.replace('_', '-')}={text}")

    def _assign(self, keyword: str, key: str, value: object) -> None:
        """Adds a flag whose value is KEY=VALUE."""
        if value is None:
            return
        name = f"argument {key}" if keyword == "arg" else f"{keyword}[{key}]"
        value = _plain_number(value)
        if keyword not in ("arg", "expect") or isinstance(value, str):
            if isinstance(value, np.ndarray) and value.ndim:  # its elements would pass for the name of a file
                raise Error(f"{name} cannot be an array")
            text = _text(name, value)
        elif is_array(value):
            array = as_array(name, value)
            dtype, data = packed(array)
            text = f"@<{keyword} {key}>"
            if keyword == "arg":
                self.arrays.add(len(self._values), name, array)
            described = {"dtype": dtype, "shape": array.shape, "blob": self._blob(data)}
            self._values.append({"key": text, "array": described, "overlaps_itself": overlaps_itself(array)})
        elif isinstance(value, (int, float, complex)):
            text = _text(name, value)
            if keyword == "arg":
                self._values.append({"key": f"{key}={text}"})
        else:
            raise Error(f"{name} is a {type(value).__name__}: pass a NumPy array, one with __dlpack__, or a number")
        self._word(keyword, f"{key}={text}")


def _encoded(text: str, encoding: str) -> bytes:
    try:
        return text.encode(encoding, "surrogateescape")
    except UnicodeEncodeError as error:
        raise Error(f"the character {text[error.start]!a} cannot be encoded as {encoding}") from error


def _plain_number(value: object) -> object:
    """Returns Python's own number for one of NumPy's, and any other value as it is."""
    if isinstance(value, np.generic) and (convert := _NUMBERS.get(value.dtype.kind)):
        return convert(value)
    return value


def _text(name: str, value: object) -> str:
    """Writes a value exactly, whatever a subclass such as an Enum would print."""
    value = _plain_number(value)
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, (list, tuple, range)):
        return ",".join(_text(name, item) for item in value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        try:
            return int.__repr__(value)
        except ValueError:  # Python limits the digits that it writes
            raise Error(f"{name} is an integer of {value.bit_length()} bits, which is too large") from None
    if isinstance(value, float):
        return _signed(value).removeprefix("+")
    if isinstance(value, complex):
        return f"{_signed(value.real)}{_signed(value.imag)}j".removeprefix("+")
    raise Error(f"{name} cannot take a {type(value).__name__}")


def _signed(number: float) -> str:
    """Writes a float with its sign, which Python leaves off a NaN."""
    return ("-" if math.copysign(1, number) < 0 else "+") + repr(math.fabs(number))
