"""Records one turn of a server with no engine beside it. Every call is made for real, and told of in a span."""

from __future__ import annotations

import itertools
import os
import re
import sys
import threading
from typing import Any

from ..link import Link, Message, warn_once
from ..scope import inside
from .credentials import Redactor, placeholder
from .spans import Track
from .steps import Process, Request, Step, Tool
from .telemetry import is_telemetry

STEPS = {"exchange": Request, "tool": Tool, "command": Process}
OUTCOMES = {"close": "cancelled", "abort": "aborted"}
SETTLING_PASSES = 5
MISSED_CALL = "A call began after its turn had ended. It was not stored, since it may be another conversation's."
NO_LOOK_UP = re.compile(r"localhost|[\d.]+|.*:.*")


class Turn(Link):
    is_closed = False

    def __init__(self, track: Track, redactor: Redactor) -> None:
        self.track, self.redactor = track, redactor
        self.pid = os.getpid()
        self.lock = threading.RLock()
        self.queues: dict[object, Any] = {}
        self.steps: dict[int, Step] = {}
        self.timers: dict[int, str] = {}
        """Both hold the calls that are open, by their numbers."""
        self.seqs, self.timer_ids = itertools.count(), itertools.count()
        self.variables: dict[str, str] = {}
        self.gaps: set[str] = set()

    def tell(self, message: Message) -> None:
        self.ask(message)

    def ask(self, message: Message) -> Message:
        reply = super().ask(message)
        # A worker that was forked during the turn goes on to other conversations' jobs.
        if os.getpid() == self.pid:
            with self.lock, inside(None):
                try:
                    self.take(message, reply)
                except Exception as error:
                    # The skipped index reads as a lost span, so that replay refuses the session.
                    self.track.index += 1
                    warn_once(f"recording has failed, so a session is incomplete. The app runs on ({type(error)}).")
        return reply

    async def ask_async(self, message: Message) -> Message:
        """On replay, all that follows from one event happens before the next. This lets it happen here too."""
        asyncio = sys.modules.get("asyncio")
        if message["op"] == "answer" and asyncio and (loop := asyncio._get_running_loop()):
            queue: Any = self.queues.setdefault(loop, asyncio.Lock())
            async with queue:
                for _ in range(SETTLING_PASSES):
                    await asyncio.sleep(0)
        return self.ask(message)

    def take(self, message: Message, reply: Message) -> None:
        op, number, within = message["op"], message.get("call", -1), message["scope"]
        if number in self.steps:
            self.follow(number, message)
        elif op in STEPS:
            self.begin(number, message, reply)
        elif self.is_closed:
            return
        elif op == "draw":
            self.track.draw(message["api"], message["site"], within, message["value"])
        elif op == "timer":
            self.track.draw("timer", message["site"], within, timer := next(self.timer_ids))
            self.timers[number] = f"t{timer}"
        elif (source := self.timers.pop(number, None)) and op == "answer":
            self.track.event(source)
        elif op == "unserved" and within is None:
            self.gap(f"It lacks {message['actual']}, since {message['why']}.")
        elif op == "connect" and within is None:
            if message["transport"] == "dns" and NO_LOOK_UP.fullmatch(message["host"]):
                return
            address = ":".join(str(message[part]) for part in ("host", "port") if message[part])
            self.gap(f"The agent's traffic to {address} is not recorded. Replay will block it. Wrap it in a tool.")

    def begin(self, number: int, message: Message, reply: Message) -> None:
        if message["op"] == "exchange" and is_telemetry(message):
            return
        if self.is_closed:
            # A tool is served whole, so its session does not need the calls inside it.
            return self.gap(MISSED_CALL) if message["scope"] is None else None
        self.read_variables()
        track, step = self.track, STEPS[message["op"]](message, self.redactor)
        step.fields["seq"] = next(self.seqs)
        # Under the span of another instrumentation, a reader can tell that both report one call.
        active = track.trace.get_current_span()
        is_in_trace = active.get_span_context().trace_id == track.root.get_span_context().trace_id
        step.span = self.start_span(step, active if is_in_trace else track.root)
        self.steps[number] = step
        reply |= {"scope": step.fields["seq"], "isStep": True}
        if isinstance(step, Process):
            track.facts["folders"] = step.folders
            track.event(step.fields["seq"])

    def start_span(self, step: Step, parent: object) -> object:
        kind = self.track.trace.SpanKind["CLIENT" if isinstance(step, Request) else "INTERNAL"]
        return self.track.start(step.title, parent, kind=kind, attributes=step.standard, start_time=step.start_ns)

    def follow(self, number: int, message: Message) -> None:
        op, step = message["op"], self.steps[number]
        if op in ("answer", "hear"):
            self.track.event(step.fields["seq"])
        if message.get("losses"):
            self.lose(f"The result of tool {step.fields['name']}", message["losses"])
        if "error" in message:
            step.fail(message["error"])
            self.write(self.steps.pop(number), step.span, "error")
        elif op in OUTCOMES or (op != "read" and step.take(message)):
            self.write(self.steps.pop(number), step.span, OUTCOMES.get(op))

    def write(self, step: Step, span: object, outcome: str | None) -> None:
        step.noting_problem(step.write_result)
        if problem := step.fields.get("problem"):
            warn_once(f"{step.fields['name']} cannot be replayed: {problem}.")
        self.track.finish(span, {**step.fields, "outcome": outcome}, step.failure)

    def read_variables(self) -> None:
        """At each call, because dotenv and its like set keys late."""
        found = self.redactor.read_variables(os.environ)
        if found != self.variables:
            shared = {name: hidden for name, hidden in found.items() if hidden != placeholder(name)}
            self.track.facts |= {"secretEnv": list(found), "sharedSecrets": shared}
            self.variables = found

    def lose(self, what: str, losses: list[str]) -> None:
        text = f"{what} cannot be kept whole. Replay gives the text of each {', '.join(set(losses))} in its place."
        self.track.facts.setdefault("warnings", []).append(text)
        warn_once(text)

    def gap(self, text: str) -> None:
        if (text := self.redactor.text(text)) not in self.gaps:
            self.gaps.add(text)
            self.track.facts["gaps"] = [text]
            self.track.mark("journal")
            warn_once(f"a session is incomplete. {text}")

    def end(self, thrown: BaseException | None) -> None:
        """A call that is still open is written as it stands, and again if it ends."""
        with self.lock:
            self.is_closed = True
            for step in list(self.steps.values()):
                self.write(step, self.start_span(step, self.track.root), "unfinished")
            if isinstance(thrown, Exception):
                self.track.facts["thrown"] = self.redactor.text(str(thrown))
            self.track.finish(self.track.root, {"kind": "end"})
