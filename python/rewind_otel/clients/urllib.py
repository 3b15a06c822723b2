"""urllib and urllib3, whose responses are parsed by `http.client`."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

from ..calls import finish
from ..link import Message
from ..scope import Scope
from .exchange import Exchange, Wire

CHUNK = 65536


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
