"""HTTP clients. A live request goes through the agent's own client, with its pool, proxy and TLS settings."""

from ..patching import when_imported
from ..scope import patch
from .aiohttp import hook_aiohttp
from .httpx import hook_httpx
from .urllib import urllib3_request, urllib_request


def install() -> None:
    for name in ("httpx", "httpx2"):
        when_imported(name, hook_httpx)
    when_imported("urllib3.connectionpool", lambda it: patch(it.HTTPConnectionPool, "urlopen", urllib3_request))
    when_imported("urllib.request", lambda it: patch(it.AbstractHTTPHandler, "do_open", urllib_request))
    when_imported("aiohttp", hook_aiohttp)
