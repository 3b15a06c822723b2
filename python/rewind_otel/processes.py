"""Child processes. A command is one step, and the agent reaches a live and a served one through the same pipes."""

from __future__ import annotations

import atexit
import contextlib
import errno
import functools
import os
import re
import signal
import stat
import threading
from collections.abc import Callable
from typing import Any

from .calls import Call, finish
from .guard import cannot_serve
from .link import Message, start_thread
from .patching import replace, when_imported
from .scope import Scope, in_scope, inside, patch
from .sites import is_called_by

STREAMS = {"stdin": ("p2cread", "p2cwrite"), "stdout": ("c2pwrite", "c2pread"), "stderr": ("errwrite", "errread")}
"""Popen's names for the child's end of each stream, and for the agent's."""
STAND_IN = {"args": ["/bin/sh", "-c", 'read code; exit "$code"'], "start_new_session": True, "env": {}, "pass_fds": ()}
"""A served command has a process all the same, so that every way to wait for it works."""
MACHINE_QUERIES = re.compile("platform|ctypes|uuid|_osx_support")
"""These run commands such as `uname` that only read. They keep the answer, so one turn alone would have the step."""
LAST_OUTPUT_SECONDS = 0.2
EXIT_SECONDS = 5
MAX_ENDED = 100
commands: dict[int, Command] = {}


class Command(Call):
    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self.is_live = True
        self.pid = 0
        self.code = 0
        self.outputs: dict[str, int] = {}
        """Where the agent expects each stream."""
        self.sources: dict[str, int] = {}
        """Where the live child's output comes from."""
        self.pumps: list[threading.Event] = []
        self.has_exited, self.is_over = threading.Event(), threading.Event()

    def start(self, original: Any, child: Any, given: Message) -> None:
        args = [given["args"]] if isinstance(given["args"], str | bytes | os.PathLike) else list(given["args"])
        words = [*([given["executable"] or "/bin/sh", "-c"] if given["shell"] else []), *args]
        env = {
            os.fsdecode(name): os.fsdecode(value)
            for name, value in (os.environ if given["env"] is None else given["env"]).items()
        }
        launch = {
            "args": [os.fsdecode(word) for word in words],
            "cwd": os.path.abspath(os.fsdecode(given["cwd"] or ".")),
        }
        reading = [name for name in ("stdout", "stderr") if given[STREAMS[name][1]] != -1]
        file = os.fsdecode(given["executable"] or words[0])
        plan = finish(self.ask("command", **launch, file=file, env=env, reading=reading))
        if "error" in plan:
            raise OSError(plan["error"]["message"])
        if number := getattr(errno, plan.get("failure", ""), None):
            raise OSError(number, os.strerror(number), file)
        self.is_live = not plan.get("served")
        if self.is_live:
            how = {"args": plan["args"], "executable": plan["file"], "cwd": plan["cwd"], "env": plan["env"]}
        else:
            how = {**dict.fromkeys(("executable", "cwd", "preexec_fn", "uid", "gid", "gids")), **STAND_IN}
            how.update({"process_group": -1} if "process_group" in given else {})
        if plan.get("isStep"):
            self.start_step(original, child, {**given, **how, "shell": False}, reading)
        else:
            vars(self.scope.link)["has_company"] = True
            original(child, **{**given, **how, "shell": False})

    def start_step(self, original: Any, child: Any, given: Message, reading: list[str]) -> None:
        ends = {name: given[child_end] for name, (child_end, _) in STREAMS.items()}
        theirs = [ends[name] for name, (_, agent_end) in STREAMS.items() if given[agent_end] != -1]
        ours, jobs, is_uncaptured = self.put_pipes_between(given, ends)
        try:
            original(child, **{**given, **{agent_end: -1 for _, agent_end in STREAMS.values()}})
        except BaseException as error:
            self.tell("started", failure=errno.errorcode.get(getattr(error, "errno", 0), "EINVAL"))
            ours += self.outputs.values()
            raise
        finally:
            for descriptor in ours + (theirs if child._closed_child_pipe_fds else []):
                os.close(descriptor)
        self.pid = child.pid
        commands[self.pid] = self
        # A server runs commands for as long as it lives.
        if "session" in self.scope.settings:
            for pid in [pid for pid, it in list(commands.items()) if it.is_over.is_set()][:-MAX_ENDED]:
                commands.pop(pid, None)
        self.tell("started", pid=self.pid, uncaptured=is_uncaptured)
        for job in jobs:
            self.pumps.append(threading.Event())
            start_thread(self.pump, (job, self.pumps[-1]))
        start_thread(self.pump, (self.watch if self.is_live else lambda: self.play(reading), threading.Event()))

    def put_pipes_between(
        self, given: Message, ends: dict[str, int]
    ) -> tuple[list[int], list[Callable[[], None]], bool]:
        """Changes `given`. Gives the descriptors to close once the child has them, and what must move the bytes."""
        ours: list[int] = []
        jobs: list[Callable[[], None]] = []
        is_uncaptured = False
        reader, self.input = os.pipe()
        ours.append(reader)
        mode = os.fstat(ends["stdin"]).st_mode if ends["stdin"] != -1 else 0
        if is_fed := stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode):
            source = os.dup(ends["stdin"])
            jobs.append(lambda: self.feed(source))
        if is_fed or not self.is_live:
            given["p2cread"] = reader
        else:
            ours.append(self.input)
        for number, name in ((1, "stdout"), (2, "stderr")):
            target = number if ends[name] == -1 else ends[name]
            if name == "stderr" and "stdout" in self.outputs and os.path.sameopenfile(target, self.outputs["stdout"]):
                given["errwrite"] = given["c2pwrite"]
            elif not (self.is_live and stat.S_ISCHR(os.fstat(target).st_mode)):
                self.outputs[name] = os.dup(target)
                self.sources[name], given[STREAMS[name][0]] = os.pipe()
                ours += [given[STREAMS[name][0]], *([] if self.is_live else [self.sources.pop(name)])]
                jobs += [functools.partial(self.copy, name)] if self.is_live else []
            else:
                is_uncaptured |= os.isatty(target)
        return ours, jobs, is_uncaptured

    def pump(self, job: Callable[[], None], done: threading.Event) -> None:
        with inside(None):
            job()
        done.set()

    def feed(self, source: int) -> None:
        with contextlib.suppress(OSError):
            os.set_blocking(source, True)
            while data := os.read(source, 65536):
                data = finish(self.ask("say", type="in", stream="stdin", bytes=data))["bytes"]
                write(self.input, data if self.is_live else b"")
        finish(self.ask("say", type="in-end", stream="stdin"))
        for descriptor in [source, self.input] if self.is_live else [source]:
            os.close(descriptor)

    def copy(self, stream: str) -> None:
        with contextlib.suppress(OSError):
            while data := os.read(self.sources[stream], 65536):
                write(self.outputs[stream], finish(self.ask("hear", type="out", stream=stream, bytes=data))["bytes"])
        with contextlib.suppress(OSError):
            write(self.outputs[stream], finish(self.ask("hear", type="out-end", stream=stream, bytes=b""))["bytes"])
        os.close(self.sources.pop(stream))
        os.close(self.outputs.pop(stream))

    def watch(self) -> None:
        with contextlib.suppress(ChildProcessError, AttributeError):
            ending: Any = os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOWAIT)
            self.code = ending.si_status if ending.si_code == os.CLD_EXITED else -ending.si_status
            self.has_exited.set()
        self.has_exited.wait()
        for pump in self.pumps:
            pump.wait(LAST_OUTPUT_SECONDS)
        exit = {"code": self.code, "signal": None} if self.code >= 0 else {"code": None, "signal": -self.code}
        finish(self.ask("hear", type="exit", exit=exit))
        self.is_over.set()

    def play(self, reading: list[str]) -> None:
        while not self.is_over.is_set() or self.outputs.keys() & reading:
            event = finish(self.ask("event", begins=True))
            if "error" in event:
                break
            stream = event.get("stream") if event.get("stream") in self.outputs else "stdout"
            with contextlib.suppress(OSError, KeyError):
                if event.get("type") == "out":
                    write(self.outputs[str(stream)], event["bytes"])
                elif event.get("type") == "out-end":
                    os.close(self.outputs.pop(event["stream"]))
                elif event.get("type") == "exit":
                    self.is_over.set()
                    code, number = event["exit"]["code"], getattr(signal, event["exit"]["signal"] or "", 0)
                    os.kill(self.pid, number) if number else write(self.input, b"%d\n" % code)
        for descriptor in [self.input, *self.outputs.values()]:
            os.close(descriptor)


def write(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]


def install() -> None:
    if os.name != "posix":
        return  # Its commands are left to the guard.
    when_imported("subprocess", hook_subprocess)
    when_imported("asyncio.base_subprocess", hook_transport)
    patch(os, "system", system)
    patch(os, "kill", send_signal)
    patch(os, "killpg", send_signal)
    atexit.register(in_scope, None, hand_over)


def hook_subprocess(subprocess: Any) -> None:
    code = subprocess.Popen._execute_child.__code__

    def execute(scope: Scope, original: Any, child: Any, *args: Any) -> None:
        with inside(None):
            if is_called_by(MACHINE_QUERIES):
                original(child, *args)
            else:
                Command(scope).start(original, child, dict(zip(code.co_varnames[1:], args, strict=False)))

    def waiting(original: Any) -> Any:
        def learn(child: Any, *args: Any, **kwargs: Any) -> None:
            original(child, *args, **kwargs)
            await_end(child.pid, child.returncode)

        return learn

    patch(subprocess.Popen, "_execute_child", execute)
    replace(subprocess.Popen, "_handle_exitstatus", waiting)


def hook_transport(module: Any) -> None:
    def waiting(original: Any) -> Any:
        return lambda transport, code: await_end(transport.get_pid(), code) or original(transport, code)

    replace(module.BaseSubprocessTransport, "_process_exited", waiting)


def await_end(pid: int, code: int) -> Any:
    """The agent hears of an exit once the engine has, so that the step ends before the next begins."""
    if (command := commands.get(pid)) and not command.is_over.is_set():
        command.code = code
        command.has_exited.set()
        command.is_over.wait(EXIT_SECONDS)


def system(scope: Scope, original: Any, line: str) -> int:
    import subprocess

    code = subprocess.call(line, shell=True)
    return code << 8 if code >= 0 else -code


def send_signal(scope: Scope, original: Any, pid: int, number: int) -> None:
    command = commands.get(abs(pid))
    if command and number:
        command.tell("say", type="kill", signal=int(number))
    if command and not command.is_live:
        if command.is_over.is_set():
            raise ProcessLookupError(errno.ESRCH, os.strerror(errno.ESRCH))
        return
    if (
        number
        and not command
        and pid != os.getpid()
        and not is_child(abs(pid))
        and not scope.ask("owns", process=pid).get("value")
    ):
        cannot_serve(scope, f"a signal to the process {pid}", "the agent did not start that process")
    original(pid, number)


def is_child(pid: int) -> bool:
    with contextlib.suppress(ChildProcessError, AttributeError):
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT | os.WNOHANG)
        return True
    return False


def hand_over() -> None:
    """A child that outlives the agent must still have somewhere to write."""
    for command in list(commands.values()):
        for stream, source in list(command.sources.items()):
            with contextlib.suppress(OSError, KeyError):
                ends = [(os.POSIX_SPAWN_DUP2, source, 0), (os.POSIX_SPAWN_DUP2, command.outputs[stream], 1)]
                os.posix_spawn("/bin/cat", ["cat"], {}, file_actions=[*ends, (os.POSIX_SPAWN_CLOSE, 2)])
