"""Finds which line of the agent, or which function of a package, made a call."""

from __future__ import annotations

import functools
import hashlib
import os
import re
import sys
from collections.abc import Iterator
from types import FrameType

from .link import Message
from .scope import inside

INSTALLED = re.compile(r".*[\\/](?:site|dist)-packages[\\/]([^\\/.]+)[\\/]?(.*)")
STANDARD = re.compile(rf"(?:{re.escape(os.path.dirname(os.__file__))}[\\/]|<frozen )(\w+)")
OURS = os.path.dirname(__file__)
ROOT = os.getcwd()
USER_LINES = 2
TOOLING = r"_pytest|pluggy|coverage|debugpy|_?pydev.*"
INFRASTRUCTURE = re.compile(
    rf"{TOOLING}|opentelemetry|sentry_sdk|ddtrace|httpcore2?|urllib3|aiohttp|uvloop|trio|uvicorn|tornado|grpc"
)
"""These get real clocks and ids. A tracer would repeat its span ids, and the others use the event loop's time."""


@functools.cache
def owner_of(file: str) -> tuple[str, str]:
    """One of `ours`, `package`, `python` and `user`, and the name of the package or the standard module."""
    if file.startswith(OURS):
        return "ours", ""
    if found := INSTALLED.match(file):
        return "package", found[1]
    found = STANDARD.match(file)
    return ("python", found[1]) if found else ("user", "")


def callers() -> Iterator[tuple[str, str, FrameType]]:
    """The frames above ours, as far as the event loop that runs them."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_code.co_name != "_run_once":
        kind, name = owner_of(frame.f_code.co_filename)
        if kind != "ours":
            yield kind, name, frame
        frame = frame.f_back


def is_called_by(names: re.Pattern[str]) -> bool:
    """Whether such a standard module or package made the call, with nothing but standard modules between."""
    for kind, name, _ in callers():
        if names.fullmatch(name) or kind != "python":
            return bool(names.fullmatch(name))
    return False


def call_site(is_short: bool, is_direct: bool = False) -> Message | None:
    """Nothing if the call is not the agent's. With `is_direct`, neither is one that the standard library makes."""
    site: Message = {"packageName": "", "lines": [], "points": []}
    for kind, name, frame in callers():
        code, is_first = frame.f_code, not (site["lines"] or site["points"])
        if is_first and ((kind == "python" and is_direct) or (kind == "package" and INFRASTRUCTURE.fullmatch(name))):
            return None
        if kind == "user":
            site["lines"].append(line_of(code.co_filename, frame.f_lineno))
        elif kind == "package" and is_first:
            file = INSTALLED.sub(r"\2", code.co_filename)
            site["packageName"] = name
            site["points"] = [{"packageName": name, "file": file, "size": 0, "offset": 0, "functionName": code.co_name}]
        if len(site["lines"]) == USER_LINES or (is_short and kind != "python"):
            break
    return site if site["lines"] or site["points"] else None


@functools.cache
def line_of(file: str, number: int) -> Message:
    """A line is known by its text, which stays the same when it or the project moves."""
    lines = lines_of(file)
    text = lines[number - 1].strip() if number <= len(lines) else str(number).encode()
    return {"file": os.path.relpath(os.path.join(ROOT, file), ROOT), "hash": hashlib.sha256(text).hexdigest()[:8]}


@functools.cache
def lines_of(file: str) -> list[bytes]:
    try:
        with inside(None), open(os.path.join(ROOT, file), "rb") as source:
            return source.read().splitlines()
    except OSError:
        return []
