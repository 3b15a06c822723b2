"""The spans of one turn, as docs/internals/session-format.md describes them."""

from __future__ import annotations

import base64
import json
import os
import time
from collections import deque
from typing import Any

from ..link import Message

MAX_JOURNAL, MAX_TOKENS = 10_000, 2000
ANCHOR = 8
"""Fewer characters of a token than this could turn up by chance."""


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def draw_key(api: str, site: Message, within: int | None) -> str:
    places = [line["hash"] + line["file"] for line in site.get("lines", [])]
    places += ["@{packageName}:{size}:{offset}:{functionName}:{file}".format(**it) for it in site.get("points", [])]
    owner = [api, site.get("packageName", ""), "" if within is None else str(within)]
    return "|".join(owner + [place.replace("|", "_") for place in places])


class Track:
    """Whichever span ends next carries the journal and the facts that are new. All must be redacted already."""

    def __init__(self, trace: Any, tracer: Any, root: Any, session: str) -> None:
        self.trace, self.tracer, self.root = trace, tracer, root
        self.place = {"session.id": session, "track": os.urandom(6).hex()}
        self.index = self.journal_size = 0
        self.facts: Message = {}
        self.order: list[str] = []
        self.draws: dict[str, list[Any]] = {}
        self.tokens: deque[Message] = deque(maxlen=MAX_TOKENS)
        self.last_event_ms = time.monotonic_ns() // 1_000_000

    def start(self, name: str, parent: Any, **options: Any) -> Any:
        return self.tracer.start_span(name, self.trace.set_span_in_context(parent), **options)

    def mark(self, kind: str) -> None:
        self.finish(self.start(f"rewind.{kind}", self.root), {"kind": kind})

    def event(self, source: object) -> None:
        before, self.last_event_ms = self.last_event_ms, time.monotonic_ns() // 1_000_000
        self.order.append(f"{source}+{self.last_event_ms - before}")
        self.grow()

    def draw(self, api: str, site: Message, within: int | None, value: Any) -> None:
        """Bytes that may be a key stay in memory, and the journal gets a label in their place."""
        if api == "token":
            data, value = base64.b64decode(value), os.urandom(5).hex()
            spellings = {"hex": data.hex(), "base64": base64.b64encode(data).decode()}
            spellings["base64url"] = base64.urlsafe_b64encode(data).decode().rstrip("=")
            self.tokens.append({"label": value, "spellings": spellings, "within": within, "seen": ANCHOR - 1})
        self.draws.setdefault(draw_key(api, site, within), []).append(value)
        self.grow()

    def grow(self) -> None:
        self.journal_size += 1
        if self.journal_size >= MAX_JOURNAL:
            self.mark("journal")

    def look_for_tokens(self, stored: str) -> None:
        """As much of a token as the session holds anyway, and no more, goes in the journal."""
        for token in self.tokens:
            for spelling, text in token["spellings"].items():
                start = stored.find(text[: token["seen"] + 1]) if token["seen"] < len(text) else -1
                if start >= 0:
                    seen = os.path.commonprefix([text, stored[start : start + len(text)]])
                    token["seen"] = len(seen)
                    key = draw_key("seen", {}, token["within"])
                    self.draws.setdefault(key, []).append(f"{token['label']} {spelling} {seen}")

    def finish(self, span: Any, fields: Message, failure: str = "") -> None:
        if self.tokens:
            self.look_for_tokens("\n".join(it for it in fields.values() if isinstance(it, str)))
        journal = {name: part for name, part in (("order", " ".join(self.order)), ("draws", self.draws)) if part}
        pending = {name: compact(part) for name, part in (("journal", journal), ("facts", self.facts)) if part}
        fields = {**fields, **pending, **self.place, "index": self.index}
        fields = {name: value for name, value in fields.items() if value not in (None, "")}
        texts = [it for it in fields.values() if isinstance(it, str)]
        # It shows what a span limit has cut. Past a limit on their number, the SDK keeps the last attributes.
        fields["length"] = len(fields) + sum(len(it.encode("utf-16-le", "surrogatepass")) // 2 for it in texts)
        self.facts, self.order, self.draws, self.journal_size = {}, [], {}, 0
        self.index += 1
        span.set_attributes({f"rewind.{name}": value for name, value in fields.items()})
        if failure:
            span.set_status(self.trace.Status(self.trace.StatusCode.ERROR, failure))
        span.end()
