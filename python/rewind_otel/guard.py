"""Watches what no other boundary captures. A recording says that it lacks it, and a replay stops before it."""

from __future__ import annotations

import functools
import os
import socket
import sys
from typing import Any

from .link import RewindError
from .patching import when_imported
from .scope import Scope, current, patch

WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
FILE_CHANGES = {f"os.{name}" for name in ("remove", "rename", "mkdir", "rmdir", "link", "symlink", "truncate", "chmod")}
PROGRAMS = {"os.exec", "os.posix_spawn", "os.spawn", "os.system", "subprocess.Popen"}
SENDS = {"socket.connect", "socket.sendto", "socket.sendmsg"}
WATCHED = {"open", "pdb.Pdb", "socket.gethostbyname", *FILE_CHANGES, *PROGRAMS, *SENDS}
NATIVE_CLIENTS = {
    "psycopg2": ["connect"],
    "psycopg.waiting": ["wait_conn", "wait_conn_async"],
    "MySQLdb.connections": ["Connection.__init__"],
    "pyodbc": ["connect"],
    "grpc": ["insecure_channel", "secure_channel"],
    "grpc.aio": ["insecure_channel", "secure_channel"],
    "curl_cffi": ["Curl.perform", "AsyncCurl.add_handle"],
    "zmq": ["Socket.connect"],
}
"""Their sockets are opened in native code, where nothing else of ours sees them."""


def install() -> None:
    sys.addaudithook(audit)
    patch(socket, "getaddrinfo", look_up)
    patch(socket.socket, "listen", listen)
    when_imported("uvloop", lambda it: patch(it.Loop, "create_connection", native_connection))
    when_imported("pydevd", lambda _: audit("pdb.Pdb", ()))
    for module, names in NATIVE_CLIENTS.items():
        when_imported(module, functools.partial(hook_native_client, names))


def cannot_serve(scope: Scope, actual: str, why: str) -> None:
    if "error" in (reply := scope.ask("unserved", actual=actual, why=why)):
        raise RewindError(reply["error"]["message"])


def check(scope: Scope, transport: str, host: Any, port: Any = None) -> None:
    if host and "error" in (reply := scope.ask("connect", transport=transport, host=os.fsdecode(host), port=port)):
        raise ConnectionRefusedError(reply["error"]["message"])


def target_of(connection: socket.socket, address: Any) -> tuple[str, Any, Any]:
    if connection.family == getattr(socket, "AF_UNIX", None):
        return "unix", address, None
    if connection.family not in (socket.AF_INET, socket.AF_INET6):
        return "udp", None, None
    return "tcp" if connection.type == socket.SOCK_STREAM else "udp", address[0] or "localhost", address[1]


def audit(event: str, args: tuple[Any, ...]) -> None:
    """The boundaries make their own calls outside the run, so what comes here has got past them."""
    if event not in WATCHED or not (scope := current()):
        return
    if event in SENDS:
        if args[1] is not None:
            check(scope, *target_of(*args))
    elif event == "socket.gethostbyname":
        check(scope, "dns", args[0])
    elif event == "pdb.Pdb":
        scope.tell("debugger")
    elif event in PROGRAMS:
        cannot_serve(scope, f"the program {args[0]!r}", f"{event} is not recorded. Use subprocess")
    elif scope.settings.get("files") and not isinstance(args[0], int) and (event != "open" or args[2] & WRITES):
        path = os.fsdecode(args[0])
        if "__pycache__" not in path and not path.startswith("/dev/"):
            cannot_serve(scope, f"a change to {path}", "it was made past `open` and the `os` module")


def look_up(scope: Scope, original: Any, host: Any, *args: Any, **kwargs: Any) -> Any:
    check(scope, "dns", host)
    found = original(host, *args, **kwargs)
    if host:
        scope.tell("found", host=os.fsdecode(host), addresses=[entry[4][0] for entry in found])
    return found


def listen(scope: Scope, original: Any, server: socket.socket, *args: Any) -> None:
    original(server, *args)
    transport, host, port = target_of(server, server.getsockname())
    if host:
        scope.ask("listen", transport=transport, host=os.fsdecode(host), port=port)


def native_connection(
    scope: Scope, original: Any, loop: Any, factory: Any, host: Any = None, port: Any = None, **more: Any
) -> Any:
    check(scope, "tcp", host, port and int(port))
    return original(loop, factory, host, port, **more)


def hook_native_client(names: list[str], module: Any) -> None:
    def connect(scope: Scope, original: Any, *args: Any, **kwargs: Any) -> Any:
        cannot_serve(scope, f"a connection of {module.__name__}", "it is made in native code. Wrap it in a tool")
        return original(*args, **kwargs)

    for name in names:
        owner, _, function = name.rpartition(".")
        patch(getattr(module, owner) if owner else module, function, connect)
