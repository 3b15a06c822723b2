"""The connection to the engine. docs/internals/architecture.md lists the messages."""

from __future__ import annotations

import _thread
import contextlib
import functools
import itertools
import json
import os
import signal
import socket
import struct
import sys
import threading
from collections.abc import Callable
from typing import Any

Message = dict[str, Any]
LENGTHS = struct.Struct("<II")
ONE_WRITE = 16384
NODE_FLAGS = ["--max-semi-space-size=4", "--initial-old-space-size=96"]
"""The engine's garbage is a few large bodies. By default they pile up, and then cause many full collections."""
# Taken now, since gevent replaces them.
new_thread, new_lock = _thread.start_new_thread, _thread.allocate_lock
jobs: set[object] = set()
"""One for each thread of ours that may act while the agent waits."""


class RewindError(Exception):
    """The engine has refused a call."""


def warn(message: str) -> None:
    with contextlib.suppress(OSError):
        os.write(2, f"rewind-otel: warning: {message}\n".encode())


def start_thread(work: Callable[..., object], args: tuple[Any, ...]) -> None:
    def job() -> None:
        try:
            work(*args)
        finally:
            jobs.discard(job)

    jobs.add(job)
    new_thread(job, ())


warn_once = functools.lru_cache(1000)(warn)


class Link:
    """Records nothing: it has each call made for real, and gives back what it is told."""

    def tell(self, message: Message) -> None:
        pass

    def ask(self, message: Message) -> Message:
        return {"need": True} if message.get("begins") else message

    async def ask_async(self, message: Message) -> Message:
        return self.ask(message)


class EngineLink(Link):
    """Talks to the engine's process. A thread reads the replies, so any thread, task or signal handler may ask."""

    def __init__(self, address: str, may_go_live: bool) -> None:
        self.address = address
        self.may_go_live = may_go_live
        self.has_company = False
        """Set once another process may act while the agent waits."""
        self.keys = itertools.count()
        self.open(self.connect())

    @classmethod
    def start(cls, command: list[str], address: str, may_go_live: bool, **spawning: Any) -> EngineLink:
        """Starts the engine with a socket that is listening already, so that there is nothing to wait for."""
        with socket.socket(socket.AF_UNIX) as server:
            server.bind(address)
            server.listen(socket.SOMAXCONN)
            server.set_inheritable(True)
            env = {name: value for name, value in os.environ.items() if name != "NODE_OPTIONS"}
            # It is no child of the agent's, which may wait for all its children, or kill them.
            detached = ["/bin/sh", "-c", '{ "$@" <&N N<&- & } N<&0'.replace("N", "8" if server.fileno() == 9 else "9")]
            shell = os.posix_spawn(detached[0], [*detached, "sh", *command, str(server.fileno())], env, **spawning)
            with contextlib.suppress(ChildProcessError):
                os.waitpid(shell, 0)
            return cls(address, may_go_live)

    def connect(self) -> socket.socket:
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(None)
        connection.connect(self.address)
        return connection

    def open(self, connection: socket.socket) -> None:
        self.connection = connection
        self.replies = open(connection.fileno(), "rb", closefd=False)  # noqa: SIM115
        self.sending = threading.RLock()
        self.waiting: dict[int, tuple[Message, Callable[[Message], None]]] = {}
        self.is_lost = False
        self.has_reader = True
        new_thread(self.read_replies, ())
        self.tell({"op": "pid", "pid": os.getpid()})

    def stop_reader(self) -> None:
        """Python stops its threads before it runs the last finalizers. From here on, whoever asks reads the reply."""
        self.ask({"op": "last"})

    def tell(self, message: Message) -> None:
        body = message.get("bytes", b"")
        head = json.dumps({**message, "bytes": None}).encode()
        whole = LENGTHS.pack(len(head), len(body)) + head + body
        # A signal would cut a long message in two, and its handler may send another, or raise.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals()) if len(whole) > ONE_WRITE else None
        try:
            # If the engine has gone, the reader finds out.
            with self.sending, contextlib.suppress(OSError):
                self.connection.sendall(whole, getattr(socket, "MSG_NOSIGNAL", 0))
        finally:
            if mask is not None:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def ask(self, message: Message) -> Message:
        replies: list[Message] = []
        arrived = new_lock()
        arrived.acquire()

        def take(reply: Message) -> None:
            replies.append(reply)
            arrived.release()

        self.send({**message, "alone": not (self.has_company or jobs) and threading.active_count() == 1}, take)
        while not (self.has_reader or replies):
            self.read_reply()
        arrived.acquire()
        return replies[0]

    async def ask_async(self, message: Message) -> Message:
        try:
            loop = sys.modules["asyncio"].get_running_loop()
        except (KeyError, RuntimeError):
            return self.ask(message)
        future = loop.create_future()

        def take(reply: Message) -> None:
            with contextlib.suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(lambda: future.done() or future.set_result(reply))

        self.send(message, take)
        while not (self.has_reader or not self.waiting):
            self.read_reply()
        reply: Message = await future
        return reply

    def send(self, message: Message, take: Callable[[Message], None]) -> None:
        key = next(self.keys)
        self.waiting[key] = (message, take)
        self.tell({**message, "key": key})
        if self.is_lost and self.waiting.pop(key, None) is not None:
            take(self.answer_alone(message))

    def read_replies(self) -> None:
        from .scope import place

        place.set(None)
        while self.has_reader and not self.is_lost:
            self.read_reply()

    def read_reply(self) -> None:
        try:
            head, body = LENGTHS.unpack(self.replies.read(LENGTHS.size))
            reply = {**json.loads(self.replies.read(head)), "bytes": self.replies.read(body)}
        except (OSError, ValueError, struct.error):
            return self.lose()
        message, take = self.waiting.pop(reply["key"])
        self.has_reader &= message["op"] != "last"
        take(reply)

    def lose(self) -> None:
        self.report_loss()
        self.is_lost = True
        while self.waiting:
            message, take = self.waiting.popitem()[1]
            take(self.answer_alone(message))

    def report_loss(self) -> None:
        if not self.may_go_live:
            os._exit(3)
        warn("recording has failed, so the session is incomplete. The agent runs on.")

    def answer_alone(self, message: Message) -> Message:
        return super().ask(message)
