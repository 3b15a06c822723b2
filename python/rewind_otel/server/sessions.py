"""`session`, which makes one piece of a server's work the next turn of a conversation."""

from __future__ import annotations

import contextlib
import contextvars
import functools
import os
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from ..link import warn_once
from ..patching import when_imported
from ..scope import Scope, current, entered, inside, patch, place, suspended
from ..values import encode

if TYPE_CHECKING:
    from .turns import Turn

SETTINGS = {"entropy": True, "shortSites": True}
GENERATORS = 0x20 | 0x200
"""The flags of a generator's code, and of an asynchronous one's."""
ENTERING = {"__enter__", "__aenter__", "enter_context", "enter_async_context"}
MAX_REMEMBERED = 10_000
sequences: dict[object, Any] = {}
owners: dict[object, Any] = {}
"""The latest turn number of each recent conversation, and the session that each recent trace belongs to."""
remembering = threading.Lock()


@contextlib.contextmanager
def session(
    id: object, *, input: object = None, tags: Mapping[str, object] | None = None, tracer_provider: Any = None
) -> Iterator[None]:
    """Records the block as the next turn of session `id`, in spans that go to the app's OpenTelemetry pipeline.

    `input` is what `replay --handler` gives the handler, and `tags` are for `list --where`. The default provider is the
    global one. If recording fails the block still runs. Inside a replay or another recording, it only runs.
    """
    name, outer = "" if id is None else str(id), current()
    if outer and outer.settings.get("session", name) == name and not getattr(outer.link, "is_closed", False):
        yield
        return
    if not name:
        warn_once("session was given no id, so each such block is a session of its own.")
    turn, thrown = None, None
    with inside(None), reporting_failure():
        turn = begin(name or os.urandom(8).hex(), input, tags or {}, tracer_provider)
    try:
        # A turn that is not recorded is no part of the one around it.
        unrecorded = inside(None) if outer else contextlib.nullcontext()
        with within(turn, name) if turn else unrecorded:
            yield
    except Exception as error:
        thrown = error
        raise
    finally:
        with inside(None), reporting_failure():
            if turn:
                turn.end(thrown)


@contextlib.contextmanager
def reporting_failure() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        warn_once(f"session cannot record, and the app runs on: {error}")


def remember(table: dict[object, Any], key: object, value: Any) -> None:
    table.pop(key, None)
    table[key] = value
    if len(table) > MAX_REMEMBERED:
        del table[next(iter(table))]


def begin(name: str, input: object, tags: Mapping[str, object], provider: Any) -> Turn:
    from opentelemetry import trace

    from .credentials import Redactor
    from .spans import Track
    from .turns import Turn

    tracer, redactor = trace.get_tracer("rewind-otel", tracer_provider=provider), Redactor()
    redactor.read_variables(os.environ)
    shown, active = redactor.text(name), trace.get_current_span().get_span_context()
    with remembering:
        series, number = sequences.get((id(provider), name), (os.urandom(4).hex(), 0))
        remember(sequences, (id(provider), name), (series, number + 1))
        # A trace belongs to one session, so a job that handles many conversations gives the others their own traces.
        apart = {"context": trace.set_span_in_context(trace.INVALID_SPAN), "links": [trace.Link(active)]}
        is_taken = active.is_valid and owners.get(active.trace_id, name) != name
        root = tracer.start_span("rewind.run", attributes={"session.id": shown}, **(apart if is_taken else {}))
        remember(owners, root.get_span_context().trace_id, name)
    if not root.is_recording():
        raise RuntimeError("no tracer provider is set, or it did not sample the trace.")
    turn = Turn(Track(trace, tracer, root, shown), redactor)
    losses: list[str] = []
    facts = {"input": redactor.text(encode(input, losses)), "sequence": {"id": series, "number": number + 1}}
    texts = {str(key): redactor.text(str(value)) for key, value in tags.items() if value is not None}
    facts["tags"] = {key: redactor.under(key, value, False) for key, value in texts.items()}
    turn.track.facts = {**SETTINGS, **facts, "language": "python", "fullCapture": True, "timeZone": time_zone()}
    if losses:
        turn.lose("The turn's input", losses)
    turn.read_variables()
    turn.track.mark("start")
    return turn


def time_zone() -> str:
    """A server's is seldom that of the machine which replays, and the time may be in a prompt."""
    name = os.environ.get("TZ") or os.path.realpath("/etc/localtime").partition("zoneinfo/")[2]
    return name.lstrip(":") or ("UTC" if time.tzname[0] == "UTC" else "")


class Entry(NamedTuple):
    """A context's place in a turn, with what it had before."""

    turn: Turn
    scope: Scope | None
    tracing: Any
    earlier: Entry | None


@contextlib.contextmanager
def within(turn: Turn, name: str) -> Iterator[None]:
    """A generator may be resumed, and closed, in other contexts than the one in which it entered the block."""
    from opentelemetry import context, trace

    scope, tracing = Scope(turn, {**SETTINGS, "session": name}), trace.set_span_in_context(turn.track.root)

    def enter() -> None:
        last = entered.get()
        if not last or last.turn is not turn:
            earlier = last if last and not last.turn.is_closed else None
            entered.set(Entry(turn, place.get(), context.get_current(), earlier))
            place.set(scope)
            context.attach(tracing)

    key, is_generator = frame_of_block()
    hidden = suspended.get(key)
    # A block that such a generator calls must be found first.
    if is_generator or suspended:
        watch_new_contexts()
        suspended[key] = enter
    enter()
    try:
        yield
    finally:
        suspended.pop(key, None)
        suspended.update({key: hidden} if hidden else {})
        while (last := entered.get()) and (last.turn is turn or last.turn.is_closed):
            entered.set(last.earlier)
            place.set(last.scope)
            context.attach(last.tracing)


def frame_of_block() -> tuple[int, bool]:
    """The id of the frame with the `with` statement, beyond any context managers that wrap ours."""
    frame: Any = sys._getframe(1)
    while frame.f_back and ENTERING.intersection(it.f_code.co_name for it in (frame, frame.f_back)):
        frame = frame.f_back
    return id(frame), bool(frame.f_code.co_flags & GENERATORS)


@functools.cache
def watch_new_contexts() -> None:
    """A patched call looks for its scope first, so that the context is in the turn before it is copied."""

    def passing(_: Scope, original: Any, *args: Any, **kwargs: Any) -> Any:
        return original(*args, **kwargs)

    patch(contextvars, "copy_context", passing)
    when_imported("asyncio", lambda it: patch(it.BaseEventLoop, "create_task", passing))
    when_imported("uvloop", lambda it: patch(it.Loop, "create_task", passing))
