"""Makes this whole process one track of the launcher's run."""

from __future__ import annotations

import atexit
import os
import sys
from typing import Any

from . import console, files, scope
from .link import NODE_FLAGS, EngineLink
from .patching import rebind, when_imported
from .sandbox import confine
from .scope import Scope, current, inside, patch
from .sites import owner_of

STARTUP = os.path.join(os.path.dirname(os.path.dirname(__file__)), "startup")
WORKER = "REWIND_WORKER"
"""Tells a worker of multiprocessing which engine its parent has, and its scope there."""
MANAGER = "REWIND_MANAGER"
"""The id and the output of a program such as Poetry, which only starts the agent."""


def attach() -> None:
    # A manager reads the output of the Pythons that it runs for itself, and gives the agent its own.
    manager, _, output = os.environ.pop(MANAGER, "").partition(" ")
    if manager == str(os.getppid()) and output != str(os.fstat(1).st_ino):
        return
    may_go_live = os.environ["REWIND_MODE"] == "record"
    parent_scope, _, address = os.environ.pop(WORKER, "").partition(" ")
    if address:
        link = EngineLink(address, may_go_live)
        start = link.ask({"op": "join", "scope": int(parent_scope)})
    else:
        host = os.path.join(os.path.dirname(os.path.dirname(STARTUP)), "dist", "python-host.js")
        address = os.path.join(os.environ["REWIND_CHANNEL"], f"python-{os.urandom(4).hex()}")
        link = EngineLink.start([os.environ["REWIND_PYTHON"], *NODE_FLAGS, host], address, may_go_live)
        start = link.ask({"op": "attach", "words": sys.orig_argv, "nodeOptions": os.environ.get("NODE_OPTIONS")})
    if "error" in start:
        raise RuntimeError(start["error"]["message"])
    atexit.register(link.stop_reader)
    if "scope" not in start:
        os.environ[MANAGER] = f"{os.getpid()} {os.fstat(1).st_ino}"
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [STARTUP, os.environ.get("PYTHONPATH")]))
        return
    process = Scope(link, start, tool=start.get("inTool"))
    sys.argv.extend(start["arguments"])
    if start.get("writable"):
        # Python's own folders take its compiled code, and /dev has its semaphores.
        installed = [folder for folder in sys.path if owner_of(os.path.join(folder, "a"))[0] != "user"]
        confine([*start["writable"], *installed, sys.pycache_prefix or "/dev", "/dev"], start["isOffline"])
    files.install()
    console.install(process, start)
    share_with_workers(link)
    rebind()
    scope.process_scope = process


def share_with_workers(link: EngineLink) -> None:
    """Which worker takes which job varies, so their calls all go in this process's track."""
    connections: list[Any] = []

    def before_fork() -> None:
        if current():
            link.has_company = True
            with inside(None):
                connections.append(link.connect())

    def in_child() -> None:
        if connections:
            link.connection.close()
            with inside(None):
                link.open(connections.pop())

    def spawn(parent: Scope, original: Any, *args: Any) -> Any:
        link.has_company = True
        with inside(None):
            own = os.environ.get("PYTHONPATH", "")
            os.putenv(WORKER, f"{parent.settings['scope']} {link.address}")
            os.putenv("PYTHONPATH", os.pathsep.join(filter(None, [STARTUP, own])))
            try:
                return original(*args)
            finally:
                os.unsetenv(WORKER)
                os.putenv("PYTHONPATH", own)

    os.register_at_fork(
        before=before_fork, after_in_child=in_child, after_in_parent=lambda: connections and connections.pop().close()
    )
    when_imported("multiprocessing.util", lambda it: patch(it, "spawnv_passfds", spawn))
