"""Gets the elements of arrays out, and back in, however they lie in memory."""

from dataclasses import dataclass
from itertools import combinations, repeat
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import Error

Array = NDArray[Any]

# Whether two arrays share an element is NP-hard. Past this many steps, they are taken to.
_OVERLAP_WORK = 100_000


def is_array(value: object) -> bool:
    return isinstance(value, (np.ndarray, np.generic)) or hasattr(value, "__dlpack__")


def as_array(name: str, value: Any) -> Array:
    """Returns a view of the value's own memory. That of a NumPy scalar is read-only."""
    if isinstance(value, (np.ndarray, np.generic)):
        array = np.asarray(value)
        if isinstance(value, np.generic):
            array.flags.writeable = False
    else:
        try:
            array = _from_dlpack(value)
        except (BufferError, RuntimeError, TypeError, ValueError) as error:
            raise Error(f"{name} cannot be read through DLPack, which needs numbers in host memory: {error}") from error
    if array.dtype.hasobject or array.dtype.names:
        raise Error(f"{name} holds {array.dtype}, and not numbers")
    return array


def _from_dlpack(value: Any) -> Array:
    array = np.from_dlpack(value)
    if array.flags.writeable:
        return array
    # Before version 1.0, DLPack has no read-only flag, and NumPy sets its own on all that it imports.
    # A producer has to refuse that kind of export for memory that is really read-only.
    try:
        value.__dlpack__()
    except (BufferError, TypeError):
        return array
    interface = {**array.__array_interface__, "data": (_address(array), False)}
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=array))


def _address(array: Array) -> int:
    return int(array.__array_interface__["data"][0])


def _little_endian(array: Array) -> np.dtype[Any]:
    return array.dtype.newbyteorder("<") if array.dtype.str[0] == ">" else array.dtype


def packed(array: Array) -> tuple[str, bytes]:
    """Returns the dtype and the bytes of the elements, little-endian and in row-major order."""
    dtype = _little_endian(array)
    return dtype.str, array.astype(dtype, copy=False).tobytes()


def _overlap(a: Array, b: Array) -> bool:
    try:
        return bool(np.shares_memory(a, b, _OVERLAP_WORK))  # type: ignore[arg-type]  # the stubs know only -1 and 0
    except RuntimeError:  # TooHardError, whose module depends on NumPy's version
        return True


def overlaps_itself(array: Array) -> bool:
    if array.flags.forc:
        return False
    reach = array.itemsize
    for stride, size in sorted(zip(map(abs, array.strides), array.shape, strict=True)):
        if size > 1 and stride == 0:
            return True
        if size > 1 and stride < reach:  # the dimensions interleave, so it takes a count
            offsets = np.asarray(sum(map(np.multiply, np.indices(array.shape, sparse=True), array.strides)))
            return bool((np.diff(np.sort(offsets, axis=None)) < array.itemsize).any())
        reach += stride * (size - 1)
    return False


@dataclass
class _Argument:
    name: str
    array: Array


class Arrays:
    """The arrays of one call, by their number among its values."""

    def __init__(self) -> None:
        self._arguments: dict[int, _Argument] = {}

    def add(self, number: int, name: str, array: Array) -> None:
        self._arguments[number] = _Argument(name, array)

    def find_overlaps(self) -> dict[int, dict[str, int]]:
        """Returns a group, from 1, for each array that overlaps another, and its byte offset if copies can do so too."""
        groups = {number: {number} for number in self._arguments}
        for (i, a), (j, b) in combinations(self._arguments.items(), 2):
            if _overlap(a.array, b.array):
                joined = groups[i] | groups[j]
                groups.update(dict.fromkeys(joined, joined))
        places = {}
        for number, group in groups.items():
            if len(group) == 1:
                continue
            arrays, own = [self._arguments[i].array for i in group], self._arguments[number]
            offsets = [_address(a) - _address(own.array) for a in arrays]
            same = not any(offsets) and len({(a.shape, a.strides) for a in arrays}) == 1
            dense = all(a.flags.c_contiguous for a in arrays) and not any(o % own.array.itemsize for o in offsets)
            tangled = not (same or dense) or len({a.dtype for a in arrays}) > 1
            places[number] = {"group": min(group) + 1, "offset": -min(offsets), "tangled": tangled}
        return places

    def update(self, changed: dict[int, bytearray]) -> None:
        """Gives all the arrays their new contents, or none of them."""
        targets, contents = [], []
        for number, data in changed.items():
            argument = self._arguments[number]
            name, array = argument.name, argument.array
            if not array.flags.writeable:
                raise Error(f"{name} is written, but is read-only: pass an array that can be changed")
            targets.append(array)
            contents.append(np.frombuffer(data, _little_endian(array)).reshape(array.shape))
        # Ctrl-C takes effect between bytecodes, and there are none in this loop.
        list(map(np.ndarray.__setitem__, targets, repeat(...), contents))
