"""Clocks, random values and sleeps. They are kept in the journal, and are not steps."""

from __future__ import annotations

import base64
import functools
import gc
import json
import os
import socket
import sys
import time
from typing import Any

from .calls import Call, finish
from .link import Message
from .patching import replace, when_imported
from .scope import Scope, current, in_scope, patch
from .sites import call_site

MIN_SECRET_BYTES, MAX_TOKEN_BYTES = 12, 256
"""Fewer bytes are no key, and more are data and no name."""
SHORTEST_SLEEP = 0.001


def site_in(scope: Scope, is_direct: bool = False) -> Message | None:
    return call_site(bool(scope.settings.get("shortSites")), is_direct) if scope.settings.get("entropy") else None


def draw(scope: Scope, api: str, live: Any, site: Message | None) -> Any:
    if site and scope.replays:
        return scope.ask("draw", api=api, site=site, value=live)["value"]
    if site:
        scope.tell("draw", api=api, site=site, value=live)
    return live


def install() -> None:
    for name, api in {"time": "date", "monotonic": "perf", "perf_counter": "perf"}.items():
        patch(time, name, functools.partial(read_clock, api, False))
        patch(time, f"{name}_ns", functools.partial(read_clock, api, True))
    for name in ("localtime", "gmtime", "ctime"):
        patch(time, name, lambda _, original, seconds=None: original(time.time() if seconds is None else seconds))
    patch(time, "asctime", lambda _, original, moment=None: original(moment or time.localtime()))
    patch(time, "strftime", lambda _, original, form, moment=None: original(form, moment or time.localtime()))
    patch(time, "sleep", sleep)
    patch(os, "urandom", random_bytes)
    patch(os, "uname", functools.partial(machine_fact, os.uname_result))
    patch(socket, "gethostname", functools.partial(machine_fact, str))
    when_imported("asyncio.tasks", hook_asyncio)
    when_imported("datetime", hook_datetime)
    when_imported("random", hook_random)
    for name in ("uuid", "uuid_utils", "uuid_utils.compat"):
        when_imported(name, hook_ids)


def read_clock(api: str, is_nanos: bool, scope: Scope, original: Any) -> Any:
    # The event loop, locks and queues compare steady clocks with each other.
    site = site_in(scope, is_direct=api == "perf")
    if not site:
        return original()
    millis = draw(scope, api, original() / 1e6 if is_nanos else original() * 1e3, site)
    return int(millis * 1e6) if is_nanos else millis / 1e3


def machine_fact(kind: Any, scope: Scope, original: Any) -> Any:
    """Coding agents tell the model what system they are on."""
    site = site_in(scope) and {"packageName": original.__name__, "lines": []}
    return kind(json.loads(draw(scope, "fact", json.dumps(original()), site)))


def hook_datetime(module: Any) -> None:
    """Changes the classes themselves. A subclass in their place would fail checks of type, as pydantic's."""
    import ctypes

    def drawing(kind: type, name: str, convert: Any) -> None:
        original = vars(kind)[name]

        def now(cls: type, *args: Any, **kwargs: Any) -> Any:
            return convert(cls, *args, **kwargs) if current() else original.__get__(None, cls)(*args, **kwargs)

        gc.get_referents(vars(kind))[0][name] = classmethod(functools.wraps(original)(now))
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(kind))

    utc = module.timezone.utc
    drawing(module.date, "today", lambda cls: cls.fromtimestamp(time.time()))
    drawing(module.datetime, "now", lambda cls, tz=None: cls.fromtimestamp(time.time(), tz))
    drawing(module.datetime, "utcnow", lambda cls: cls.fromtimestamp(time.time(), utc).replace(tzinfo=None))


def hook_ids(module: Any) -> None:
    for version in (1, 4, 6, 7):
        patch(module, f"uuid{version}", new_id)


def new_id(scope: Scope, original: Any, *args: Any, **kwargs: Any) -> Any:
    live = in_scope(None, original, *args, **kwargs)
    drawn = draw(scope, "uuid", str(live), site_in(scope))
    return live if drawn == str(live) else type(live)(drawn)


def random_bytes(scope: Scope, original: Any, size: int) -> bytes:
    site = site_in(scope) if size <= MAX_TOKEN_BYTES else None
    api = "bytes" if size < MIN_SECRET_BYTES else "token"
    live: bytes = original(size)
    return (base64.b64decode(draw(scope, api, base64.b64encode(live).decode(), site)) + live)[:size] if site else live


def hook_random(random: Any) -> None:
    """Each place draws one seed, and has a generator of its own. One that the agent seeded repeats by itself."""
    core, entropy = random._random.Random, getattr(os.urandom, "__wrapped__", os.urandom)

    def generate(scope: Scope, original: Any, generator: Any, *args: Any) -> Any:
        site = None if vars(generator).get("is_seeded") else site_in(scope)
        if not site:
            return original(generator, *args)
        key = f"{os.getpid()} {site}"
        if key not in scope.generators:
            scope.generators[key] = core(int(draw(scope, "id", entropy(8).hex(), site), 16))
        return original(scope.generators[key], *args)

    def marking(original: Any) -> Any:
        def seed(generator: Any, *args: Any, **kwargs: Any) -> Any:
            generator.is_seeded = next(iter([*args, *kwargs.values()]), None) is not None
            return original(generator, *args, **kwargs)

        return seed

    for name in ("random", "getrandbits"):
        patch(random.Random, name, generate)
    for name in ("seed", "setstate"):
        replace(random.Random, name, marking)
    for name in ("random", "getrandbits", "seed", "setstate"):
        setattr(random, name, getattr(random._inst, name))


def sleep_site(scope: Scope, seconds: float) -> Message | None:
    """A package's own loop, which no line of the agent's leads to, runs as often as it has time for."""
    is_ordered = seconds >= SHORTEST_SLEEP and scope.tool is None
    return site_in(scope, True) if is_ordered and (call_site(False) or {}).get("lines") else None


def sleep(scope: Scope, original: Any, seconds: float) -> None:
    async def live(_: Message) -> Message:
        original(seconds)
        return {}

    site = sleep_site(scope, seconds)
    finish(Call(scope).run("timer", live, site=site, delayMs=seconds * 1e3) if site else live({}))


def hook_asyncio(tasks: Any) -> None:
    original = tasks.sleep

    @functools.wraps(original)
    async def sleep(delay: float, result: Any = None) -> Any:
        async def live(_: Message) -> Message:
            await original(delay)
            return {}

        scope = current()
        site = scope and delay != float("inf") and sleep_site(scope, delay)
        await (Call(scope, True).run("timer", live, site=site, delayMs=delay * 1e3) if scope and site else live({}))
        return result

    tasks.sleep = vars(sys.modules["asyncio"])["sleep"] = sleep
