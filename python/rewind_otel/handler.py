"""The program behind `--handler agent.py#handle`: calls the function for each turn, and prints what it gives."""

from __future__ import annotations

import asyncio
import contextlib
import importlib
import inspect
import json
import os
import sys
import traceback
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any

from .calls import Call, finish
from .link import Message
from .scope import Scope, current, inside
from .values import decode


def load(file: Path, name: str) -> Any:
    """Under the name that a server imports it by, since the session names classes by their modules."""
    root = file.parent
    while (root / "__init__.py").exists():
        root = root.parent
    sys.path[:0] = [str(root), os.getcwd()]
    module = importlib.import_module(".".join(file.relative_to(root).with_suffix("").parts))
    if not callable(handler := getattr(module, name, None)):
        raise ImportError(f'it has no function "{name}"')
    sys.modules["__main__"] = module
    return handler


def text_of(result: Any) -> str:
    if isinstance(result, bytes):
        return result.decode(errors="replace")
    if isinstance(result, str):
        return result
    plain = result.model_dump(mode="json") if hasattr(result, "model_dump") else result
    return json.dumps(plain, ensure_ascii=False, separators=(",", ":"), default=str)


async def awaited(result: Any) -> Any:
    """A streamed result makes its calls while it is read, so it is read inside the turn."""
    result = await result if inspect.isawaitable(result) else result
    result = getattr(result, "body_iterator", result)
    return iter([piece async for piece in result]) if isinstance(result, AsyncIterator) else result


def main(file: str, name: str) -> None:
    process = current()
    assert process, "Start it with rewind-otel replay --handler."
    try:
        handler = load(Path(file), name)
    except Exception as error:
        process.ask("refuse", message=f"Cannot load the handler {file}: {error}")
        os._exit(2)
    # One loop for all the turns, as in a server, whose clients are bound to it.
    loop = asyncio.new_event_loop()
    failures = []

    async def turn(need: Message) -> Message:
        with inside(Scope(process.link, need)):
            try:
                result = handler(decode(need["input"])) if "input" in need else handler()
                if inspect.isawaitable(result) or isinstance(result, AsyncIterator):
                    result = loop.run_until_complete(awaited(result))
                if result is not None:
                    print("".join(map(text_of, result)) if isinstance(result, Iterator) else text_of(result))
            except Exception as error:
                failures.append(error)
                print("rewind-otel: the handler threw:", traceback.format_exc(), file=sys.stderr)
        return {}

    finish(Call(process).run("turns", turn))
    with contextlib.suppress(OSError):
        sys.stdout.flush()
    # The module may have started a server or a pool, which nobody is going to stop.
    os._exit(1 if failures else 0)
