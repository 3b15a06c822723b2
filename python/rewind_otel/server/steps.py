"""The steps of a server's turn. Each takes the messages of one call, and gives the fields of its span."""

from __future__ import annotations

import base64
import contextlib
import os
import shlex
import signal
import sys
import tempfile
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ..link import Message
from .credentials import Redactor
from .spans import compact

MAX_BYTES = 16 * 2**20
"""A receiver refuses a whole batch that is too large, with the other turns' spans in it."""
NO_BODY = (101, 204, 205, 304)
CODECS = {"br": ("brotli", "brotlicffi"), "zstd": ("compression.zstd", "backports.zstd", "zstandard")}


class Unkept(Exception):
    """Says why a payload is left out."""


def expanded(chunks: list[bytes], encoding: str) -> list[bytes]:
    """A client accepts only the encodings whose modules it has imported."""
    if encoding.lower() in ("", "identity"):
        return chunks
    with contextlib.suppress(Exception):
        codec: Any = next((sys.modules[name] for name in CODECS.get(encoding, ()) if name in sys.modules), zlib)
        if encoding == "br":
            return list(map(codec.Decompressor().process, chunks))
        decoder = zlib.decompressobj(zlib.MAX_WBITS + 32) if codec is zlib else codec.ZstdDecompressor()
        decoder = decoder.decompressobj() if hasattr(decoder, "decompressobj") else decoder
        plain = list(map(decoder.decompress, chunks))
        if not decoder.unused_data:
            return plain
    raise Unkept("a compressed body could not be searched for credentials, and was not kept")


def redacted(chunks: list[bytes], redact: Callable[[list[str]], list[str]]) -> list[bytes]:
    if sum(map(len, chunks)) > MAX_BYTES:
        raise Unkept("a payload is over the limit of 16 MiB, and was not kept")
    return [
        it.encode(errors="surrogateescape") for it in redact([it.decode(errors="surrogateescape") for it in chunks])
    ]


def stored_bytes(data: bytes) -> Any:
    with contextlib.suppress(UnicodeDecodeError):
        return data.decode()
    return {"base64": base64.b64encode(data).decode()}


def body_fields(side: str, data: bytes) -> Message:
    body = stored_bytes(data)
    is_text = isinstance(body, str)
    return {f"{side}.body": body} if is_text else {f"{side}.body": body["base64"], f"{side}.encoding": "base64"}


def header(headers: list[list[str]], wanted: str) -> str:
    return next((value for name, value in headers if name.lower() == wanted), "")


class Step:
    title: str
    """The span's name. `fields` are its `rewind.*` attributes, and `standard` the others."""
    span: Any

    def __init__(self, message: Message, redactor: Redactor) -> None:
        self.redactor = redactor
        self.fields: Message = {"within": message["scope"]}
        self.standard: Message = {}
        self.failure = ""
        self.start_ns = time.time_ns()
        self.size = 0
        self.noting_problem(lambda: self.begin(message))

    def begin(self, message: Message) -> None:
        raise NotImplementedError

    def take(self, message: Message) -> bool:
        """Whether the step is complete with this message."""
        raise NotImplementedError

    def write_result(self) -> None:
        raise NotImplementedError

    def noting_problem(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Unkept as problem:
            self.fields["problem"] = str(problem)

    def has_room(self, data: bytes | str) -> bool:
        """What passes the limit is kept too, so that the step is seen to be too large."""
        had_room, self.size = self.size <= MAX_BYTES, self.size + len(data)
        return had_room

    def fail(self, error: Message) -> None:
        name, message, python = (self.redactor.text(error[part]) for part in ("name", "message", "python"))
        stored = {"class": "Error", "name": name, "message": message, "fields": {"python": python}, "hidden": {}}
        self.fields["error"] = compact({"$type": "Error", "value": stored})
        self.failure = f"{name}: {message}"


class Request(Step):
    """Whoever reads the session knows the model APIs, and takes a request in one of them for a model call."""

    def begin(self, message: Message) -> None:
        self.title, self.head, self.chunks = message["method"], Message(), list[bytes]()
        # The headers go first, since the URL or the body may repeat their credentials.
        headers = [it for it in self.redactor.headers(message["headers"]) if it[0].lower() != "content-encoding"]
        url = self.redactor.url(message["url"])
        address = urlsplit(url)
        self.standard = {"http.request.method": self.title, "url.full": url}
        self.fields |= {"kind": "http", "name": f"{self.title} {address.netloc.rpartition('@')[2]}{address.path}"}
        self.fields |= {"request.method": self.title, "request.url": url, "request.headers": compact(headers)}
        body = expanded([message["bytes"]], header(message["headers"], "content-encoding"))
        self.fields |= body_fields("request", redacted(body, self.redactor.pieces)[0])

    def take(self, message: Message) -> bool:
        if "head" in message:
            self.head = {**message["head"], "headers": self.redactor.headers(message["head"]["headers"])}
            status, reason = self.head["status"], self.redactor.text(self.head["statusText"])
            self.fields |= {"response.status": status, "response.status_text": reason}
            self.failure = f"{status} {reason}".strip() if status >= 400 else ""
            # The message is also the reply.
            message["done"] = self.title == "HEAD" or status in NO_BODY
        if "bytes" in message and self.has_room(message["bytes"]):
            self.chunks.append(message["bytes"])
        return bool(message.get("done"))

    def write_result(self) -> None:
        if not self.head:
            return
        headers, chunks = self.head["headers"], self.chunks
        self.fields["response.headers"] = compact(headers)
        is_stream = header(headers, "content-type").partition(";")[0].endswith(("event-stream", "ndjson"))
        plain = expanded(chunks, header(headers, "content-encoding"))
        hidden = redacted(plain, self.redactor.events if is_stream else self.redactor.pieces)
        if hidden != plain:
            chunks, size = [it for it in hidden if it], str(sum(map(len, hidden)))
            headers = [[name, size if name.lower() == "content-length" else value] for name, value in headers]
            self.fields["response.headers"] = compact([it for it in headers if it[0].lower() != "content-encoding"])
        self.fields |= body_fields("response", b"".join(chunks))
        self.fields["response.chunks"] = ",".join(str(len(it)) for it in chunks)


class Tool(Step):
    def begin(self, message: Message) -> None:
        name = self.redactor.text(message["name"])
        self.title, self.values = f"execute_tool {name}", list[str]()
        self.standard = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}
        self.fields |= {"kind": "tool", "name": name, "returns": "promised-iterable" if message["yields"] else None}
        self.fields |= body_fields("request", redacted([message["input"].encode()], self.redactor.pieces)[0])

    def take(self, message: Message) -> bool:
        if "json" in message and self.has_room(message["json"]):
            self.values.append(message["json"])
        return bool(message.get("done")) or not self.fields["returns"]

    def write_result(self) -> None:
        redact = self.redactor.events if self.fields["returns"] else self.redactor.pieces
        self.fields |= body_fields("response", redacted(["\n".join(self.values).encode()], redact)[0])


class Process(Step):
    def begin(self, message: Message) -> None:
        self.redactor.read_variables(message["env"])
        given = [message["file"], *message["args"][1:]]
        words = self.redactor.pieces([piece for word in given for piece in (word, " ")])[::2]
        roots = {"project": os.getcwd(), "home": os.path.expanduser("~"), "temp": tempfile.gettempdir()}
        self.folders = {name: os.path.realpath(folder) for name, folder in roots.items()}
        cwd, prefixes = Path(message["cwd"]), zip((".", "~", "$TMP"), self.folders.values(), strict=True)
        spellings = (
            "/".join([prefix, *cwd.relative_to(it).parts]) for prefix, it in prefixes if cwd.is_relative_to(it)
        )
        request = {"command": words, "folder": self.redactor.text(next(spellings, str(cwd)))}
        line = words[2] if words[1:2] == ["-c"] and words[0].endswith("sh") and words[2:] else shlex.join(words)
        name = self.redactor.text(" ".join(line.split()))[:60]
        self.title, self.awaited = f"process {name}", {"exit", *message["reading"]}
        self.result, self.events = Message(), list[Message]()
        self.fields |= {"kind": "process", "name": name, "request.body": compact(request)}

    def take(self, message: Message) -> bool:
        if message["op"] == "started":
            self.result = {name: message[name] for name in ("pid", "uncaptured") if message.get(name)}
            self.result |= {"error": {"code": message["failure"]}} if "failure" in message else {}
            return "failure" in message
        kind = message["type"]
        if kind == "exit":
            code, number = message["exit"]["code"], message["exit"]["signal"]
            self.result["exit"] = {"code": code, "signal": number and signal.Signals(number).name}
        if (message["op"] == "hear" or "exit" in self.awaited) and self.has_room(message.get("bytes", b"")):
            self.events.append(message)
        self.awaited.discard(message["stream"] if kind == "out-end" else kind)
        return not self.awaited

    def write_result(self) -> None:
        if self.size > MAX_BYTES:
            raise Unkept("its input and output passed the limit of 16 MiB")
        result, events, streams = dict(self.result), [], dict[tuple[str, str], list[Any]]()
        for event in self.events:
            detail = event.get("stream") or (event.get("signal") and signal.Signals(event["signal"]).name)
            events.append([event["type"], detail] if detail else [event["type"]])
            if event["type"] in ("in", "out"):
                streams.setdefault((event["type"], event["stream"]), []).append((events[-1], event["bytes"]))
        for (kind, stream), pieces in streams.items():
            chunks = redacted([data for _, data in pieces], self.redactor.pieces)
            result.setdefault(f"{kind}put", {})[stream] = stored_bytes(b"".join(chunks))
            for (stored, _), chunk in zip(pieces, chunks, strict=True):
                stored.append(len(chunk))
        self.fields["response.body"] = compact({**result, "events": events})
