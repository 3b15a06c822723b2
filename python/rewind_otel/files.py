"""Calls that name a file. When recording they run as they are. On replay the engine sends them to its overlay."""

from __future__ import annotations

import builtins
import contextlib
import errno
import functools
import importlib.machinery
import io
import os
import re
import socket
from collections.abc import Iterator
from typing import Any

from .calls import Call, finish
from .link import Message, RewindError
from .patching import when_imported
from .scope import Scope, in_scope, inside, patch
from .sites import TOOLING, is_called_by, owner_of

AS_IN_NODE = {
    **{name: name for name in ("access", "readlink", "stat", "lstat", "open", "mkdir", "unlink", "rmdir", "rename")},
    **{name: name for name in ("link", "symlink", "truncate", "chmod", "chown", "lchown")},
    **{"remove": "unlink", "replace": "rename", "utime": "utimes", "mkfifo": "mkdir", "mknod": "mkdir"},
    **{"setxattr": "chmod", "removexattr": "chmod", "listxattr": "access", "getxattr": "access"},
    **{"chdir": "access", "statvfs": "access"},
}
"""The engine knows what a call does to its paths by the name that Node gives it."""
TWO_PATHS = ("rename", "link", "symlink")
LOADERS = re.compile(rf"importlib|linecache|tokenize|inspect|runpy|pkgutil|zipimport|{TOOLING}")
"""Code is neither stored in a session nor loaded from one."""


def install() -> None:
    for name, call in AS_IN_NODE.items():
        follows_links = getattr(os, name, None) in os.supports_follow_symlinks
        patch(os, name, functools.partial(path_call, call))
        if follows_links:
            os.supports_follow_symlinks.add(getattr(os, name))
    for owner in (builtins, io):
        patch(owner, "open", open_file)
    patch(socket.socket, "bind", functools.partial(socket_file, True))
    patch(socket.socket, "connect", functools.partial(socket_file, False))
    patch(os, "listdir", list_names)
    patch(os, "scandir", scan)
    patch(os, "getcwd", lambda scope, original: shown(scope, original()))
    patch(importlib.machinery.SourceFileLoader, "set_data", write_bytecode)
    for name in ("sqlite3.dbapi2", "sqlite3"):
        when_imported(name, lambda it: patch(it, "connect", open_database))


def shown(scope: Scope, place: str) -> str:
    return str(scope.ask("shown", path=place)["path"]) if scope.settings.get("redirected") else place


@contextlib.contextmanager
def access(scope: Scope, name: str, given: list[Any], folders: list[int | None], **more: Any) -> Iterator[Message]:
    """Gives the engine's plan for a call, which is then made outside the run. An error names the agent's own paths."""
    call, more = Call(scope), {"loader": is_called_by(LOADERS), **more}
    with inside(None):
        paths = [absolute(path, folder) for path, folder in zip(given, folders, strict=False)]
        plan = finish(call.ask("file", name=name, paths=paths, **more))
        if "error" in plan:
            raise RewindError(plan["error"]["message"])
        places = plan.get("places") or [None] * len(given)
        plan["places"] = [
            path if place is None else like(path, place) for path, place in zip(given, places, strict=True)
        ]
        try:
            if number := getattr(errno, plan.get("failure", ""), None):
                raise OSError(number, os.strerror(number), plan["places"][0])
            yield plan
        except BaseException as error:
            call.tell("done", failure=errno.errorcode.get(getattr(error, "errno", 0), "EINVAL"))
            for field, path in zip(("filename", "filename2"), given, strict=False):
                if getattr(error, field, None) is not None and not isinstance(path, int):
                    setattr(error, field, os.fspath(path))
            raise
        # What a write has left must be seen before the agent changes it again.
        finish(call.ask("done")) if plan.get("writes") else call.tell("done")


def absolute(path: Any, folder: int | None) -> str | None:
    """Nothing for a descriptor, which leads to the place where it was opened."""
    text = "" if isinstance(path, int) else os.fsdecode(path)
    if not text or os.path.isabs(text):
        return text or None
    return os.path.join(os.getcwd() if folder is None else os.readlink(f"/proc/self/fd/{folder}"), text)


def like(path: Any, text: str) -> Any:
    return os.fsencode(text) if isinstance(path, bytes) else text


def path_call(name: str, scope: Scope, original: Any, *args: Any, **options: Any) -> Any:
    if not scope.settings.get("files"):
        return original(*args, **options)
    names = ["src", "dst"] if name in TWO_PATHS else ["path"]
    given = [*args[: len(names)], *(options.pop(it) for it in names[len(args) :] if it in options)]
    rest = args[len(names) :]
    folders = [options.get(f"{it}_dir_fd", options.get("dir_fd")) for it in names]
    flags = (rest[0] if rest else options.get("flags")) if name == "open" else None
    more = {"flags": flags, "link": options.get("follow_symlinks") is False}
    with access(
        scope, name, given, folders, **more, target=os.fsdecode(given[0]) if name == "symlink" else None
    ) as plan:
        result = original(*plan["places"], *rest, **options)
    if name == "readlink" and os.path.isabs(result):
        return like(result, shown(scope, os.fsdecode(result)))
    return with_stat(result, plan["stat"]) if plan.get("stat") else result


def with_stat(real: os.stat_result, recorded: dict[str, str]) -> os.stat_result:
    fields = {name: getattr(real, name) for name in dir(real) if name.startswith("st_")}
    fields.update({f"st_{name.replace('Ns', '_ns')}": int(value) for name, value in recorded.items()})
    times = {name: divmod(fields[f"{name}_ns"], 10**9) for name in ("st_atime", "st_mtime", "st_ctime")}
    first = [fields.pop(f"st_{name}") for name in ("mode", "ino", "dev", "nlink", "uid", "gid", "size")]
    fields.update({name: seconds + 1e-9 * nanos for name, (seconds, nanos) in times.items()})
    named = {name: value for name, value in fields.items() if hasattr(real, name)}
    return os.stat_result((*first, *(seconds for seconds, _ in times.values())), named)


def open_file(scope: Scope, original: Any, *args: Any, **options: Any) -> Any:
    """Through `os.open`, so that the file object keeps the name that the agent gave."""
    if not scope.settings.get("files"):
        return original(*args, **options)
    opener = (args[7:] or [options.pop("opener", None)])[0] or (lambda path, flags: os.open(path, flags, 0o666))
    return in_scope(None, original, *args[:7], **options, opener=functools.partial(in_scope, scope, opener))


def open_database(scope: Scope, original: Any, database: Any, *args: Any, **options: Any) -> Any:
    """SQLite opens its file in native code. It is taken for a file that the agent reads and edits."""
    from urllib.parse import quote, unquote, urlsplit

    text = os.fsdecode(database)
    uri = urlsplit(text) if text.startswith("file:") else None
    path = unquote(uri.path) if uri else text
    if not scope.settings.get("files") or path in ("", ":memory:") or (uri and "mode=memory" in uri.query):
        return original(database, *args, **options)
    for file in (f"{path}-wal", path):
        with access(scope, "database", [file], [None]) as plan:
            place = plan["places"][0]
    return in_scope(None, original, f"file:{quote(place)}?{uri.query}" if uri else place, *args, **options)


def socket_file(binds: bool, scope: Scope, original: Any, connection: socket.socket, address: Any) -> Any:
    """A socket that the run has made is in the overlay. Any other is left to the guard."""
    if not (scope.settings.get("files") and isinstance(address, str)):
        return original(connection, address)
    with access(scope, "mkdir" if binds else "access", [address], [None], loader=not binds) as plan:
        return in_scope(scope, original, connection, plan["places"][0])


def write_bytecode(scope: Scope, original: Any, loader: Any, path: str, *args: Any, **options: Any) -> None:
    """A replay leaves the project as it is. A package's cache is worth the write."""
    if not scope.settings.get("redirected") or owner_of(path)[0] != "user":
        in_scope(None, original, loader, path, *args, **options)


def listing(scope: Scope, original: Any, path: Any) -> list[list[str]] | None:
    """The system gives a folder's entries in an order that no copy would repeat, so they come from the engine."""
    if not scope.settings.get("files"):
        return None
    place, folder = (".", path) if isinstance(path, int) else ("." if path is None else path, None)
    with access(scope, "readdir", [place], [folder]) as plan:
        if plan.get("names") is None and folder is None:
            original(plan["places"][0])
    return plan.get("names")


def list_names(scope: Scope, original: Any, path: Any = None) -> Any:
    names = listing(scope, original, path)
    return original(path) if names is None else [like(path, name) for name, _ in names]


def scan(scope: Scope, original: Any, path: Any = None) -> Any:
    names = listing(scope, os.listdir, path)
    return original(path) if names is None else Entries(Entry(path, *name) for name in names)


class Entries(contextlib.nullcontext[Any]):
    def __init__(self, entries: Iterator[Entry]) -> None:
        super().__init__(self)
        self.entries = entries

    def __iter__(self) -> Entries:
        return self

    def __next__(self) -> Entry:
        return next(self.entries)

    def close(self) -> None:
        self.entries = iter(())


class Entry:
    """Passes for an `os.DirEntry`, which cannot be made."""

    def __init__(self, folder: Any, name: str, kind: str) -> None:
        self.name: Any = like(folder, name)
        self.kind = kind
        self.descriptor = folder if isinstance(folder, int) else None
        self.path: Any = name if isinstance(folder, int) else os.path.join("." if folder is None else folder, self.name)

    def __fspath__(self) -> Any:
        return self.path

    def __repr__(self) -> str:
        return f"<DirEntry {self.name!r}>"

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return os.path.isdir(self) if follow_symlinks and self.is_symlink() else self.kind == "folder"

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return os.path.isfile(self) if follow_symlinks and self.is_symlink() else self.kind == "file"

    def is_symlink(self) -> bool:
        return self.kind == "link"

    def is_junction(self) -> bool:
        return False

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return os.stat(self.path, dir_fd=self.descriptor, follow_symlinks=follow_symlinks)

    def inode(self) -> int:
        return self.stat(follow_symlinks=False).st_ino
