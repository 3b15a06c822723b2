"""aiohttp, at its connector."""

from __future__ import annotations

from collections.abc import AsyncIterator
from typing import Any

from ..link import Message
from ..scope import Scope, patch
from .exchange import Exchange, Wire, is_upgrade


def hook_aiohttp(aiohttp: Any) -> None:
    import asyncio

    class Transport(asyncio.Transport):
        """Drops the request, which has been sent or served already, and feeds the response to aiohttp's parser."""

        def __init__(self, wire: Wire, protocol: Any) -> None:
            super().__init__()
            self.wire, self.protocol = wire, protocol
            self.feeding: Any = None
            self.is_open = True

        def write(self, _: Any) -> None:
            self.feeding = self.feeding or asyncio.ensure_future(self.feed())

        writelines = write  # type: ignore[assignment]

        async def feed(self) -> None:
            try:
                while self.is_open and (piece := await self.wire.piece()):
                    self.protocol.data_received(bytes(piece))
                self.protocol.connection_lost(None)
            except Exception as error:
                self.protocol.set_exception(error)
                self.protocol._payload.set_exception(error)
            finally:
                await self.wire.exchange.close()

        def close(self) -> None:
            self.is_open = False
            if self.feeding and not self.wire.exchange.has_ended:
                self.feeding.cancel()

        abort = close

        def is_closing(self) -> bool:
            return not self.is_open

        def pause_reading(self) -> None:
            pass

        resume_reading = pause_reading

    async def connect(scope: Scope, original: Any, connector: Any, request: Any, traces: Any, timeout: Any) -> Any:
        async def send(sent: Message) -> AsyncIterator[Any]:
            plain = {"auto_decompress": False, "cookie_jar": aiohttp.DummyCookieJar(), "connector_owner": False}
            route = {name: getattr(request, name) for name in ("ssl", "server_hostname", "proxy", "proxy_headers")}
            limit = aiohttp.ClientTimeout(
                sock_connect=timeout.sock_connect, sock_read=sent.get("timeout", timeout.sock_read)
            )
            # The body is given as it was before aiohttp would have compressed or chunked it.
            framing = ("transfer-encoding", "content-encoding" if request.compress else "")
            headers = [pair for pair in sent["headers"] if pair[0].lower() not in framing]
            url = type(request.url)(sent["url"], encoded=True)
            async with aiohttp.ClientSession(connector=connector, timeout=limit, **plain) as session, session.request(
                sent["method"], url, headers=headers, data=sent["bytes"] or None,
                allow_redirects=False, proxy_auth=request.proxy_auth, skip_auto_headers=["Content-Type"], **route,
            ) as response:  # fmt: skip
                yield response.status, response.reason, response.raw_headers
                async for chunk in response.content.iter_any():
                    yield chunk

        if is_upgrade(request.headers):
            return await original(connector, request, traces, timeout)
        body = await request.body.as_bytes() if request.body else b""
        exchange = Exchange(scope, True, send)
        await exchange.begin(request.method, request.url, request.headers.items(), body)
        protocol = connector._factory()
        protocol.connection_made(Transport(Wire(exchange), protocol))
        protocol.force_close()
        return aiohttp.connector.Connection(connector, request.connection_key, protocol, asyncio.get_running_loop())

    # Before 3.12 a body cannot be read twice. Such a version's connections are left to the guard.
    if hasattr(aiohttp.Payload, "as_bytes"):
        patch(aiohttp.BaseConnector, "connect", connect)
