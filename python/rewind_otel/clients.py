"""HTTP clients. A live request goes through the agent's own client, with its pool, proxy and TLS settings."""

from __future__ import annotations

import contextlib
import functools
import io
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

from .calls import Call, finish
from .link import Message
from .patching import when_imported
from .scope import Scope, inside, patch

CHUNK = 65536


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


def install() -> None:
    for name in ("httpx", "httpx2"):
        when_imported(name, hook_httpx)
    when_imported("urllib3.connectionpool", lambda it: patch(it.HTTPConnectionPool, "urlopen", urllib3_request))
    when_imported("urllib.request", lambda it: patch(it.AbstractHTTPHandler, "do_open", urllib_request))
    when_imported("aiohttp", hook_aiohttp)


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


def parsed_response(
    scope: Scope, send: Callable[[Message], Any], method: str, url: str, headers: Any, body: Any
) -> Any:
    from http.client import HTTPResponse

    whole = body.read() if hasattr(body, "read") else body or b""
    pieces = [whole] if isinstance(whole, str | bytes | bytearray | memoryview) else whole
    exchange = Exchange(scope, False, send)
    finish(exchange.begin(method, url, headers, b"".join(it.encode() if isinstance(it, str) else it for it in pieces)))
    socket: Any = Wire(exchange)
    response = HTTPResponse(socket, method=method)
    response.begin()
    return response


def urllib3_request(scope: Scope, original: Any, pool: Any, method: str, url: str, *more: Any, **options: Any) -> Any:
    """requests and botocore end here too. Retries that urllib3 makes by itself are part of the step."""
    import urllib3

    options = {**dict(zip(("body", "headers", "retries", "redirect"), more, strict=False)), **options}
    port = "" if pool.port in (None, {"http": 80, "https": 443}.get(pool.scheme)) else f":{pool.port}"
    origin = f"{pool.scheme}://{f'[{pool.host}]' if ':' in pool.host else pool.host}{port}"
    address = origin + url if url.startswith("/") else url
    given = options.get("headers") or pool.headers

    def send(sent: Message) -> Iterator[Any]:
        raw = {**options, "body": sent["bytes"] or None, "decode_content": False}
        if "timeout" in sent:
            raw.update(headers=dict(sent["headers"]), timeout=sent["timeout"], chunked=False)
        is_here = sent["url"] == address or sent["url"].startswith(f"{origin}/")
        target = pool if is_here else urllib3.connection_from_url(sent["url"])
        path = url if sent["url"] == address else urllib3.util.parse_url(sent["url"]).request_uri
        with contextlib.closing(original(target, sent["method"], path, **raw)) as response:
            yield response.status, response.reason, response.headers.iteritems()
            read = functools.partial(getattr(response, "read1", response.read), CHUNK)
            yield from [response.data] if options.get("preload_content", True) else iter(read, b"")

    response = parsed_response(scope, send, method, address, given.items(), options.get("body"))
    passed = {name: options[name] for name in ("preload_content", "decode_content") if name in options}
    return urllib3.HTTPResponse(
        response, response.getheaders(), response.status, 11, reason=response.reason, original_response=response,
        request_method=method, request_url=url, **passed,
        **({"version_string": "HTTP/1.1"} if hasattr(urllib3.HTTPResponse, "shutdown") else {}),
    )  # fmt: skip


def urllib_request(scope: Scope, original: Any, handler: Any, connection: Any, request: Any, **options: Any) -> Any:
    def send(sent: Message) -> Iterator[Any]:
        outgoing = request
        if "timeout" in sent:
            outgoing = type(request)(sent["url"], sent["bytes"], dict(sent["headers"]), method=sent["method"])
            outgoing.timeout = sent["timeout"]
            opener = handler.parent.handle_open[outgoing.type][0]
            opening = getattr(opener, f"{outgoing.type}_open")(opener.do_request_(outgoing))
        else:
            # A stream has been read by now. The property would drop the length.
            request._data = None if request.data is None else sent["bytes"]
            opening = original(handler, connection, request, **options)
        with opening as response:
            yield response.status, response.reason, response.getheaders()
            yield from iter(functools.partial(response.read1, CHUNK), b"")

    response = parsed_response(
        scope, send, request.get_method(), request.full_url, request.header_items(), request.data
    )
    response.url, response.msg = request.full_url, response.reason
    return response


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
