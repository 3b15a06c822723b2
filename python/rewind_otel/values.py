"""Values as JSON, in which `{"$type": "py:module:Class", "value": ...}` stands for what JSON cannot hold.

A session may come from a stranger, so this is not pickle: decoding never calls a function that a session names.
"""

from __future__ import annotations

import base64
import contextlib
import copyreg
import importlib
import json
import math
import re
import sys
import types
from typing import Any

from .link import Message, RewindError

MAX_DEPTH = 40
ERROR_DEPTH = 3
"""How many objects may be inside each other. An error's fields lead on to clients and pools, with credentials."""
SIGNALS = ("GraphInterrupt", "ParentCommand", "CallDeferred", "ApprovalRequired")
"""Frameworks steer by raising these, and what they carry is a tool's result."""
MAX_SAFE_INTEGER = 2**53
CONTAINERS = (list, dict, tuple, set, frozenset, bytes, int, float)
FACTORIES = {it.__name__: it for it in (list, dict, set, int, float, str)}
ERROR_FIELDS = ("args", "__cause__", "errno", "strerror", "filename", "filename2", "code", "name")
VALIDATION_ERROR = "py:pydantic_core._pydantic_core:ValidationError"
"""Frameworks know it by its class and read its details, which it keeps in native code."""
NEW = vars(copyreg)["__newobj__"]


class Unkept:
    """Stands in for an object that could not be kept. It prints as that object did."""

    def __init__(self, text: str, shown: str) -> None:
        self.text, self.shown = text, shown

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return self.shown


def encode(value: Any, losses: list[str] | None = None, depth: int = MAX_DEPTH) -> str:
    """Never raises. The classes of what cannot be kept are added to `losses`."""
    stored = to_json(value, [] if losses is None else losses, (), depth)
    text = json.dumps(stored, ensure_ascii=False, separators=(",", ":"))
    # A lone surrogate becomes its JSON escape.
    return text.encode(errors="backslashreplace").decode()


def to_json(value: Any, losses: list[str], above: tuple[int, ...], depth: int) -> Any:
    kind = type(value)
    is_number = (kind is int and abs(value) <= MAX_SAFE_INTEGER) or (kind is float and math.isfinite(value))
    if value is None or kind in (str, bool) or is_number:
        return value

    def inner(item: Any) -> Any:
        return to_json(item, losses, (*above, id(value)), depth - (kind not in CONTAINERS))

    with contextlib.suppress(Exception):
        if (depth > 0 or kind in CONTAINERS) and id(value) not in above:
            return composite(value, inner)
    losses.append(kind.__qualname__)
    texts = [kind.__qualname__] * 2
    with contextlib.suppress(Exception):
        texts = [re.sub(r" at 0x[0-9a-f]+", "", text) for text in (str(value), repr(value))]
    return {"$type": "py:unkept", "value": texts[0], "shown": texts[1]}


def composite(value: Any, inner: Any) -> Any:
    kind: Any = type(value)
    tag = f"py:{kind.__module__}:{kind.__qualname__}"
    if kind is list:
        return [inner(item) for item in value]
    if kind is dict and all(type(key) is str and key != "$type" for key in value):
        return {key: inner(item) for key, item in value.items()}
    if kind is bytes:
        # Text is kept as text, where redaction can read it.
        with contextlib.suppress(UnicodeDecodeError):
            return {"$type": "Buffer", "value": {"utf8": value.decode()}}
        return {"$type": "Buffer", "value": base64.b64encode(value).decode()}
    if kind in (int, float):
        return {"$type": tag, "value": repr(value)}
    if kind in (dict, tuple, set, frozenset):
        items = [inner(item) for item in (map(list, value.items()) if kind is dict else value)]
        return {"$type": tag, "value": items if kind in (dict, tuple) else sorted(items, key=repr)}
    if kind is type and value in FACTORIES.values():
        return {"$type": "py:type", "value": value.__name__}
    if isinstance(value, BaseException):
        fields = {name: getattr(value, name) for name in ERROR_FIELDS if getattr(value, name, None) is not None}
        if tag == VALIDATION_ERROR:
            fields["args"] = value.__reduce__()[1]
        bases = [f"py:{base.__module__}:{base.__qualname__}" for base in kind.__mro__[:-1]]
        return {"$type": tag, "value": str(value), "bases": bases, "fields": inner({**fields, **vars(value)})}
    if kind.__module__ == "datetime" and hasattr(value, "isoformat"):
        return {"$type": tag, "value": value.isoformat(), "zone": getattr(getattr(value, "tzinfo", 0), "key", None)}
    reduced: Any = (*value.__reduce_ex__(2), None, None, None)
    make, args, state, items, pairs = reduced[:5]
    if not (make is kind or (make is NEW and args[0] is kind)) or "<locals>" in tag or hasattr(kind, "__del__"):
        raise TypeError
    parts = {"new" if make is NEW else "call": list(args[make is NEW :]), "items": items, "pairs": pairs}
    listed = {name: [inner(item) for item in part] for name, part in parts.items() if part is not None}
    return {"$type": tag, "value": inner(state), **listed}


def decode(text: str) -> Any:
    return json.loads(text, object_hook=rebuilt)


def rebuilt(stored: Message) -> Any:
    tag, value = stored.get("$type"), stored.get("value")
    if tag is None:
        return stored
    if tag == "Buffer":
        return base64.b64decode(value) if isinstance(value, str) else str(stored["value"]["utf8"]).encode()
    if tag == "object":
        return dict(stored["value"])
    if tag == "py:unkept":
        return Unkept(stored["value"], stored["shown"])
    if tag == "py:type":
        return FACTORIES[stored["value"]]
    if "bases" in stored:
        return rebuilt_error(stored)
    kind = class_of(tag)
    if kind is None:
        # As for a value that Node recorded.
        return types.SimpleNamespace(**value) if isinstance(value, dict) and tag.startswith("py:") else value
    if kind in (int, float, dict, tuple, set, frozenset):
        return kind(value)
    if "zone" in stored:
        moment = kind.fromisoformat(value)
        return (
            moment.astimezone(importlib.import_module("zoneinfo").ZoneInfo(stored["zone"]))
            if stored["zone"]
            else moment
        )
    is_data = kind.__reduce_ex__ is not object.__reduce_ex__ or kind.__reduce__ is not object.__reduce__
    if ("call" in stored and not is_data) or hasattr(kind, "__del__"):
        raise RewindError(f"The session asks for a call of {tag}, which is not how such a value is made.")
    made = kind(*stored["call"]) if "call" in stored else kind.__new__(kind, *stored["new"])
    if value is not None and hasattr(made, "__setstate__"):
        made.__setstate__(value)
    elif value is not None:
        for fields in value if isinstance(value, tuple) else [value]:
            for name, item in (fields or {}).items():
                object.__setattr__(made, name, item)
    for item in stored.get("items", []):
        made.append(item)
    for key, item in stored.get("pairs", []):
        made[key] = item
    return made


def class_of(tag: str) -> Any:
    with contextlib.suppress(Exception):
        prefix, module, name = tag.split(":")
        # To import a package's `__main__` is to run it.
        if prefix == "py" and not module.endswith(".__main__"):
            found: Any = sys.modules.get(module) or importlib.import_module(module)
            for part in name.split("."):
                found = getattr(found, part)
            return found if isinstance(found, type) else None
    return None


def rebuilt_error(stored: Message) -> BaseException:
    """Of its own class if that can be imported and prints the same, else of a namesake on the nearest base."""
    name, message = stored["$type"].split(":")[-1].split(".")[-1], stored["value"]
    bases = [it for it in map(class_of, stored["bases"]) if it and issubclass(it, BaseException)]
    if stored["$type"] == VALIDATION_ERROR:
        with contextlib.suppress(Exception):
            if str(invalid := validation_error(*stored["fields"]["args"])) == message:
                return invalid
    for base in [*bases, Exception]:
        for is_own in [True, False] if base.__name__ == name else [False]:
            with contextlib.suppress(Exception):
                members = {"__str__": lambda _: message, "__module__": stored["$type"].split(":")[1]}
                kind: Any = base if is_own else type(name, (base,), members)
                error: BaseException = kind.__new__(kind)
                for field, item in stored["fields"].items() if isinstance(stored["fields"], dict) else []:
                    with contextlib.suppress(AttributeError, TypeError):
                        object.__setattr__(error, field, item)
                if str(error) == message:
                    return error
    return Exception(message)


def validation_error(title: str, details: list[Message], *settings: Any) -> BaseException:
    core = importlib.import_module("pydantic_core")
    for detail in details:
        # Only pydantic's own kinds of error have a page.
        if "url" not in detail:
            detail["type"] = core.PydanticCustomError(detail["type"], detail["msg"], detail.get("ctx"))
    error: BaseException = core.ValidationError.from_exception_data(title, details, *settings)
    return error


def encode_error(error: BaseException) -> Message:
    text = encode(error, depth=MAX_DEPTH if type(error).__name__ in SIGNALS else ERROR_DEPTH)
    return {"name": type(error).__name__, "message": json.loads(text)["value"], "python": text}


def decode_error(stored: Message) -> BaseException:
    def lenient(part: Message) -> Any:
        """An object that was cut short may refuse to be rebuilt, and that must not hide the error."""
        with contextlib.suppress(Exception):
            return rebuilt(part)
        return None

    error = json.loads(stored.get("python") or "null", object_hook=lenient)
    return error if isinstance(error, BaseException) else RewindError(stored["message"])
