"""The run of a test that has `@pytest.mark.rewind`. While it lasts, every thread and task of the process is in it."""

from __future__ import annotations

import contextlib
import functools
import os
import shutil
import socket
import sys
import tempfile
from typing import Any, TextIO, cast

import pytest

from . import files, scope
from .calls import Call, finish
from .guard import cannot_serve, check, target_of
from .link import EngineLink, Message
from .patching import rebind, when_imported
from .scope import Scope, in_scope, patch

dialed: set[object] = set()
"""The ports that this process has connected to. A socket whose peer has another belongs to a server."""


class Engine(EngineLink):
    """Without its process every call fails, and pytest goes on."""

    log: TextIO

    @classmethod
    def open_for(cls, command: list[str], config: pytest.Config) -> Engine:
        """It gets none of pytest's streams, and no Ctrl-C."""
        install()
        with tempfile.TemporaryDirectory(prefix="rewind-") as folder:
            path = os.path.join(folder, "log")
            log = open(path, "x+", encoding="utf-8")  # noqa: SIM115
            streams = [(os.POSIX_SPAWN_OPEN, number, path, os.O_RDWR | os.O_APPEND, 0) for number in (0, 1, 2)]
            engine = cast(Engine, cls.start(command, f"{path}.socket", False, file_actions=streams, setpgroup=0))
        engine.log = log
        config.add_cleanup(engine.close)
        return engine

    def close(self) -> None:
        self.is_lost = True
        with self.log, self.connection, contextlib.suppress(OSError):
            self.connection.shutdown(socket.SHUT_RDWR)

    def report_loss(self) -> None:
        pass

    def answer_alone(self, message: Message) -> Message:
        text = "The engine of rewind-otel has ended, so this test can be neither recorded nor replayed."
        return {**message, "error": {"message": text}, "report": text}


class MarkedRun:
    def __init__(self, engine: Engine, **request: Any) -> None:
        self.engine, self.call = engine, Call(Scope(engine, {}))
        start = finish(self.call.ask("test", begins=True, env=dict(os.environ), cwd=os.getcwd(), **request))
        if "report" in start:
            pytest.fail(f"{engine.log.read()}{start['report']}", pytrace=False)
        self.scope = Scope(engine, start)
        self.has_passed, self.drift = True, None
        self.changes = pytest.MonkeyPatch()
        for name, value in start["placeholders"]:
            self.changes.setenv(name, value)
        self.changes.setattr(os, "putenv", functools.partial(self.put_variable, os.putenv))
        # shutil chose to work with descriptors before the overlay, which knows only paths, was there.
        self.changes.setattr(shutil, "_use_fd_functions", False, raising=False)
        self.changes.setattr(shutil, "_rmtree_impl", vars(shutil)["_rmtree_unsafe"], raising=False)
        scope.process_scope = self.scope

    def put_variable(self, original: Any, name: Any, value: Any) -> None:
        """The engine finds the secrets in its own copy of the variables."""
        original(name, value)
        self.scope.tell("set", name=os.fsdecode(name), value=os.fsdecode(value))

    def leave(self) -> None:
        scope.process_scope = None
        self.changes.undo()

    def judge(self, report: pytest.TestReport) -> None:
        """Fails the phase in which the test drifted. Steps that it left unused show only after the last one."""
        drift = self.scope.ask("drift").get("report")
        failure, self.drift = None if self.drift else drift, drift
        self.has_passed &= report.passed and not drift
        if report.when == "teardown":
            error = None if self.has_passed else {"message": "The test did not pass."}
            verdict = finish(self.call.ask("answer", error=error)).get("report")
            failure = verdict if self.has_passed else failure
            if said := self.engine.log.read():
                report.sections.append(("Captured stderr teardown", said))
        if failure and not (report.skipped and hasattr(report, "wasxfail")):
            vars(report).pop("wasxfail", None)
            report.outcome, report.longrepr = "failed", failure


@functools.cache
def install() -> None:
    files.install()
    for name in ("send", "sendall", "sendmsg", "sendfile"):
        patch(socket.socket, name, send)
    when_imported("ssl", lambda it: patch(it.SSLSocket, "send", send))
    when_imported("ssl", lambda it: patch(it.SSLSocket, "write", send))
    patch(os, "fork", start_worker)
    when_imported("multiprocessing.process", lambda it: patch(it.BaseProcess, "start", start_worker))
    # These files outlast the test.
    for owner, names in {pytest.TempPathFactory: ("getbasetemp", "mktemp"), pytest.Cache: ("set", "mkdir")}.items():
        for name in names:
            patch(owner, name, outside)
    when_imported("coverage", lambda it: patch(it.Coverage, "switch_context", outside))
    rebind()


def outside(_: Scope, original: Any, *args: Any, **kwargs: Any) -> Any:
    return in_scope(None, original, *args, **kwargs)


def send(run: Scope, original: Any, connection: socket.socket, *args: Any, **kwargs: Any) -> Any:
    """A connection that was opened before the test has not met the guard."""
    peer = None
    with contextlib.suppress(OSError):
        peer = None if connection is vars(run.link).get("connection") else connection.getpeername()
    if peer and (not isinstance(peer, tuple) or peer[1] in dialed):
        check(run, *target_of(connection, peer))
    return original(connection, *args, **kwargs)


def start_worker(run: Scope, original: Any, *args: Any) -> Any:
    cannot_serve(run, "a worker process", "only `rewind-otel record` follows one. Use threads, or start it in a tool")
    return outside(run, original, *args)


def note_port(event: str, args: tuple[Any, ...]) -> None:
    if event == "socket.connect" and isinstance(args[1], tuple):
        dialed.update(args[1][1:2])


sys.addaudithook(note_port)
