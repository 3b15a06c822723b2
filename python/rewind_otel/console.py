"""What only a whole process has: its variables, its output and its input."""

from __future__ import annotations

import builtins
import contextlib
import functools
import io
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

from .calls import Call, finish
from .guard import cannot_serve
from .link import Message
from .patching import replace, when_imported
from .scope import Scope, current, in_scope, patch


def install(scope: Scope, start: Message) -> None:
    capture_variables(scope, start["variables"])
    capture_output(scope, start["terminals"])
    if start["readsInput"]:
        capture_input()


def capture_variables(process: Scope, supplied: dict[str, str | None]) -> None:
    for name, value in supplied.items():
        os.environ.pop(name, None) if value is None else os.environ.update({name: value})
    known: dict[str, str | None] = {}
    copied: list[str] = []
    """Copying the whole environment reads each name as it is listed, which is not reading it by name."""

    def read(scope: Scope, original: Any, variables: Any, name: Any) -> Any:
        if variables is not os.environ or not isinstance(name, str) or (copied[-1:] == [name] and copied.pop()):
            return original(variables, name)
        if name not in known or scope.tool:
            reply = scope.ask("variable", name=name)
            if "value" not in reply or scope.tool:
                return reply.get("value") or original(variables, name)
            known[name] = reply["value"]
        if known[name] is None:
            raise KeyError(name)
        return known[name]

    def names(scope: Scope, original: Any, variables: Any) -> Iterator[Any]:
        copied[:] = reversed(list(original(variables)))
        return iter(copied[::-1])

    def changing(original: Any) -> Any:
        def change(variables: Any, name: Any, *value: Any) -> None:
            original(variables, name, *value)
            known.pop(os.fsdecode(name), None)
            process.tell("set", name=os.fsdecode(name), value=os.fsdecode(value[0]) if value else None)

        return change

    patch(type(os.environ), "__getitem__", read)
    patch(type(os.environ), "__iter__", names)
    for method in ("__setitem__", "__delitem__"):
        replace(type(os.environ), method, changing)


def capture_output(process: Scope, terminals: dict[str, Message | None]) -> None:
    """A program prints differently to a terminal than to a pipe, so replay shows it the recorded kind."""

    def write(number: int, scope: Scope, original: Any, data: Any) -> Any:
        # A pipe that passes for a terminal is written to by the engine, which takes the control codes out.
        count = len(data) if (terminals[str(number)] or {}).get("isPlain") else original(data)
        scope.tell("output", fd=number, bytes=bytes(data)[:count])
        return count

    def size(scope: Scope, original: Any, number: int = 1) -> os.terminal_size:
        if terminal := terminals.get(str(number)):
            return os.terminal_size((terminal["columns"], terminal["rows"]))
        return os.terminal_size(original(-1 if str(number) in terminals else number))

    def is_terminal(scope: Scope, original: Any, number: int) -> bool:
        return bool(terminals[str(number)] if str(number) in terminals else original(number))

    def crash(scope: Scope, original: Any, kind: type, error: BaseException, traceback: Any) -> None:
        if not isinstance(error, KeyboardInterrupt):
            scope.tell("crash", text=f"{kind.__name__}: {error}")
        in_scope(None, original, kind, error, traceback)

    streams: list[Any] = [sys.stdin, sys.stdout, sys.stderr]
    for number, stream in enumerate(streams):
        if stream and number:
            # Text must reach the buffer in its writer's scope, and the user before a drift ends the process.
            stream.reconfigure(write_through=True, line_buffering=stream.line_buffering or process.replays)
            patch(stream.buffer, "write", functools.partial(write, number))
        if stream and process.replays:
            stream.isatty = functools.partial(is_terminal, process, os.isatty, number)
    if process.replays:
        patch(os, "isatty", is_terminal)
        patch(os, "get_terminal_size", size)
    patch(sys, "excepthook", crash)


def receive(scope: Scope, read: Callable[[], bytes], is_hidden: bool = False) -> bytes:
    async def live(_: Message) -> Message:
        return {"bytes": in_scope(None, read)}

    return bytes(finish(Call(scope).run("stdin", live, hidden=is_hidden))["bytes"])


class Stdin(io.RawIOBase):
    """Each line that the agent reads is a step."""

    name, mode = "<stdin>", "rb"

    def __init__(self, real: Any) -> None:
        self.real = real
        self.unread = b""

    def readinto(self, buffer: Any) -> int:
        scope, read = current(), functools.partial(self.real.buffer.readline, 1 << 20)
        piece = self.unread or (receive(scope, read) if scope else read())
        buffer[: len(piece)], self.unread = piece[: len(buffer)], piece[len(buffer) :]
        return min(len(buffer), len(piece))

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 0

    def isatty(self) -> bool:
        return bool(self.real.isatty())


def capture_input() -> None:
    def ask_user(is_hidden: bool, scope: Scope, original: Any, prompt: Any = "", **options: Any) -> str:
        """On a terminal Python reads the line past `sys.stdin`, with an editor."""

        def read() -> bytes:
            with contextlib.suppress(EOFError):
                return os.fsencode(original(prompt, **options)) + b"\n"
            return b""

        if sys.stdin is not stdin:
            return str(original(prompt, **options))
        line = receive(scope, read, is_hidden)
        if scope.replays and not is_hidden:
            echo = os.fsdecode(line) if os.isatty(0) else ""
            in_scope(None, print, prompt, echo, sep="", end="", flush=True)
        if not line:
            raise EOFError("EOF when reading a line")
        return os.fsdecode(line).removesuffix("\n")

    def edit_line(scope: Scope, original: Any, editor: Any, *args: Any, **options: Any) -> str:
        is_hidden = options.get("is_password", editor.is_password) is True
        return ask_user(is_hidden, scope, lambda _: original(editor, *args, **options))

    def read_keys(scope: Scope, original: Any, number: int, size: int) -> Any:
        if number == 0:
            cannot_serve(scope, "keys that were read from the terminal", "only whole lines are recorded")
        return original(number, size)

    real = sys.stdin
    stdin = sys.stdin = real and io.TextIOWrapper(io.BufferedReader(Stdin(real)), real.encoding, real.errors)
    patch(builtins, "input", functools.partial(ask_user, False))
    when_imported("getpass", lambda it: patch(it, "getpass", functools.partial(ask_user, True)))
    when_imported("prompt_toolkit.shortcuts.prompt", lambda it: patch(it.PromptSession, "prompt", edit_line))
    patch(os, "read", read_keys)
