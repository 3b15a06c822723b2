"""One request and its response, whichever client makes it."""

from __future__ import annotations

import contextlib
import io
from collections.abc import Callable
from typing import Any

from ..calls import Call, finish
from ..link import Message
from ..scope import Scope, inside


class Exchange(Call):
    """`send` is a generator that makes the real request. It yields the response's head, and then its chunks."""

    def __init__(self, scope: Scope, is_async: bool, send: Callable[[Message], Any]) -> None:
        super().__init__(scope, is_async)
        self.send = send
        self.response: Any = None
        self.head: Message = {}
        self.has_ended = False

    async def begin(self, method: str, url: Any, headers: Any, body: bytes) -> Message:
        self.request = {"method": method, "url": str(url), "headers": pairs(headers), "bytes": body}
        reply = await self.run("exchange", self.live, **self.request)
        self.head = dict(reply["head"])
        self.has_ended = bool(reply.get("done"))
        return self.head

    async def live(self, need: Message) -> Message:
        with inside(None):
            if self.response is not None and not need.get("sends"):
                while (chunk := await self.take(self.response)) == b"":
                    pass
                return {"done": True} if chunk is StopIteration else {"bytes": chunk}
            # A fork sends an edited request, and sends it again while the provider is busy.
            if self.response is not None:
                await self.drop(self.response)
            self.response = self.send(need if "url" in need else self.request)
            status, reason, headers = await self.take(self.response)
            return {"head": {"status": status, "statusText": reason or "", "headers": pairs(headers)}}

    async def read(self) -> bytes:
        """Empty at the end."""
        if not self.has_ended:
            self.has_ended = True
            reply = await self.run("read", self.live)
            self.has_ended = bool(reply.get("done"))
        return b"" if self.has_ended else bytes(reply["bytes"])

    async def close(self) -> None:
        self.tell("close")
        if self.response is not None:
            with inside(None), contextlib.suppress(RuntimeError):  # Another task may be reading it.
                await self.drop(self.response)


def pairs(headers: Any) -> list[list[str]]:
    return [[it.decode("latin1") if isinstance(it, bytes) else str(it) for it in pair] for pair in headers]


def is_upgrade(headers: Any) -> bool:
    """What follows is not HTTP, so the connection is left to the guard."""
    return any(name.lower() == "upgrade" for name, _ in pairs(headers.items()))


class Wire(io.RawIOBase):
    """A response as HTTP/1.1, for the clients that are to parse it themselves. It also passes for a socket."""

    def __init__(self, exchange: Exchange) -> None:
        head = exchange.head
        fields = {name.lower(): value for name, value in head["headers"]}
        lines = [f"HTTP/1.1 {head['status']} {head['statusText']}", *map(": ".join, head["headers"]), "", ""]
        self.exchange = exchange
        self.unread = "\r\n".join(lines).encode("latin1", "replace")
        self.is_chunked = "chunked" in fields.get("transfer-encoding", "")
        self.left = int(fields["content-length"]) if fields.get("content-length", "").isdigit() else -1

    async def piece(self) -> bytes:
        piece, self.unread = self.unread, b""
        if not piece and not self.exchange.has_ended:
            piece = await self.exchange.read()
            self.left -= len(piece)
            piece = b"%x\r\n%b\r\n" % (len(piece), piece) if self.is_chunked else piece
        # A parser that has counted the last byte asks for no more, and the step would seem to be cut short.
        if self.left == 0:
            await self.exchange.read()
        return piece

    def readinto(self, buffer: Any) -> int:
        piece = finish(self.piece())
        count = min(len(buffer), len(piece))
        buffer[:count], self.unread = piece[:count], memoryview(piece)[count:]  # type: ignore[assignment]
        return count

    def readable(self) -> bool:
        return True

    def makefile(self, _: str) -> Any:
        return io.BufferedReader(self)

    def close(self) -> None:
        if not self.closed and not self.exchange.is_async:
            finish(self.exchange.close())
        super().close()
