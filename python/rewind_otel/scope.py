"""Finds the run that the calling code belongs to, across tasks and threads."""

from __future__ import annotations

import contextlib
import contextvars
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

from .link import Link, Message
from .patching import replace, when_imported


class Scope:
    """One place in a run. The engine names it, and says which boundaries the run has."""

    def __init__(self, link: Link, settings: Message, tool: object = None) -> None:
        self.link = link
        self.settings = settings
        self.replays = bool(settings.get("replays"))
        self.tool = tool
        """What stands for the tool whose body this is."""
        self.generators: dict[str, Any] = {}

    def message(self, op: str, fields: Message) -> Message:
        return {**fields, "op": op, "scope": self.settings.get("scope")}

    def tell(self, op: str, **fields: Any) -> None:
        self.link.tell(self.message(op, fields))

    def ask(self, op: str, **fields: Any) -> Message:
        return self.link.ask(self.message(op, fields))


UNPLACED = Scope(Link(), {})
"""Stands for the process's scope, which under pytest is another one for each test."""
place: contextvars.ContextVar[Scope | None] = contextvars.ContextVar("rewind_otel.scope", default=UNPLACED)
process_scope: Scope | None = None
suspended: dict[int, Callable[[], None]] = {}
"""By the id of a generator's frame: what puts a new context in the turn that the generator has open."""
entered: contextvars.ContextVar[Any] = contextvars.ContextVar("rewind_otel.entered", default=None)
"""The turn that this context was last put in."""


def current() -> Scope | None:
    frame = sys._getframe(1) if suspended else None
    # Beyond the event loop, the stack is not the task's own.
    while frame and frame.f_code.co_name != "_run_once":
        if enter := suspended.get(id(frame)):
            enter()
            break
        frame = frame.f_back
    scope = place.get()
    return process_scope if scope is UNPLACED else scope


@contextlib.contextmanager
def inside(scope: Scope | None) -> Iterator[None]:
    """With no scope, nothing that the block does is recorded, served or blocked."""
    current()  # It may put this context in a generator's turn.
    outer, entry = place.get(), entered.get()
    place.set(scope)
    try:
        yield
    finally:
        place.set(outer)
        entered.set(entry)


def in_scope(scope: Scope | None, work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    with inside(scope):
        return work(*args, **kwargs)


def patch(owner: Any, name: str, handler: Callable[..., Any]) -> None:
    """In a run, a call goes to `handler(scope, original, *args)`. Outside one it goes to the original."""

    def wrap(original: Callable[..., Any]) -> Callable[..., Any]:
        def patched(*args: Any, **kwargs: Any) -> Any:
            scope = current()
            return handler(scope, original, *args, **kwargs) if scope else original(*args, **kwargs)

        return patched

    replace(owner, name, wrap)


def install() -> None:
    replace(threading.Thread, "start", starting_in_scope)
    when_imported("concurrent.futures.thread", lambda it: replace(it.ThreadPoolExecutor, "submit", submitting_in_scope))


def starting_in_scope(original: Callable[..., Any]) -> Callable[..., Any]:
    def start(thread: Any) -> Any:
        scope, run = current(), thread.run
        if scope is not process_scope:
            thread.run = lambda: in_scope(scope, run)
        return original(thread)

    return start


def submitting_in_scope(original: Callable[..., Any]) -> Callable[..., Any]:
    """A pool's thread outlives the scope that started it, so each job brings its own."""
    return lambda pool, job, /, *args, **kwargs: original(pool, in_scope, current(), job, *args, **kwargs)
