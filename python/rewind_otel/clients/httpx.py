"""httpx, at its transports."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator, Iterator
from typing import Any

from ..calls import finish
from ..link import Message
from ..scope import Scope, patch
from .exchange import Exchange, is_upgrade


def hook_httpx(httpx: Any) -> None:
    class Body(httpx.SyncByteStream, httpx.AsyncByteStream):  # type: ignore[misc]
        def __init__(self, exchange: Exchange) -> None:
            self.exchange = exchange

        def __iter__(self) -> Iterator[bytes]:
            return iter(lambda: finish(self.exchange.read()), b"")

        async def __aiter__(self) -> AsyncIterator[bytes]:
            while chunk := await self.exchange.read():
                yield chunk

        def close(self) -> None:
            finish(self.exchange.close())

        async def aclose(self) -> None:
            await self.exchange.close()

    def outgoing(request: Any, sent: Message) -> Any:
        if "timeout" not in sent:
            return request
        extensions = {**request.extensions, "timeout": httpx.Timeout(sent["timeout"]).as_dict()}
        return httpx.Request(
            sent["method"], sent["url"], headers=sent["headers"], content=sent["bytes"], extensions=extensions
        )

    async def respond(exchange: Exchange, request: Any, body: bytes) -> Any:
        head = await exchange.begin(request.method, request.url, request.headers.raw, body)
        headers = [[it.encode("latin1", "replace") for it in pair] for pair in head["headers"]]
        extensions = {"reason_phrase": head["statusText"].encode()} if head["statusText"] else {}
        return httpx.Response(head["status"], headers=headers, stream=Body(exchange), extensions=extensions)

    def handle(scope: Scope, original: Any, transport: Any, request: Any) -> Any:
        def send(sent: Message) -> Iterator[Any]:
            with contextlib.closing(original(transport, outgoing(request, sent))) as response:
                yield response.status_code, response.reason_phrase, response.headers.raw
                yield from response.stream

        if is_upgrade(request.headers):
            return original(transport, request)
        return finish(respond(Exchange(scope, False, send), request, request.read()))

    async def handle_async(scope: Scope, original: Any, transport: Any, request: Any) -> Any:
        async def send(sent: Message) -> AsyncIterator[Any]:
            async with contextlib.aclosing(await original(transport, outgoing(request, sent))) as response:
                yield response.status_code, response.reason_phrase, response.headers.raw
                async for chunk in response.stream:
                    yield chunk

        if is_upgrade(request.headers):
            return await original(transport, request)
        return await respond(Exchange(scope, True, send), request, await request.aread())

    patch(httpx.HTTPTransport, "handle_request", handle)
    patch(httpx.AsyncHTTPTransport, "handle_async_request", handle_async)
