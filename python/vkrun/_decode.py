"""Turns JSON into the classes of vkrun.reports, by their annotations."""

from collections.abc import Callable
from dataclasses import is_dataclass
from functools import cache
from types import UnionType
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

T = TypeVar("T")
_Converter = Callable[[Any], Any]


def decode(kind: type[T], data: dict[str, Any], **more: object) -> T:
    """Returns a dataclass with the keys of data that it has fields for. Null leaves a field its default."""
    known = _fields(cast(Any, kind))
    return kind(**{key: known[key](value) for key, value in data.items() if key in known and value is not None}, **more)


@cache
def _fields(kind: Any) -> dict[str, _Converter]:
    return {name: _converter(hint) for name, hint in get_type_hints(kind).items()}


def _converter(hint: Any) -> _Converter:
    if get_origin(hint) is UnionType:  # X | None
        return _converter(get_args(hint)[0])
    if get_origin(hint) is tuple:
        item = _converter(get_args(hint)[0])
        return lambda values: tuple(map(item, values))
    if isinstance(hint, type) and is_dataclass(hint):
        return lambda value: decode(hint, value)
    return float if hint is float else lambda value: value
