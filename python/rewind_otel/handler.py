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


def json_of(value: Any) -> str:
    def plain(item: Any) -> Any:
        return item.model_dump(mode="json") if hasattr(item, "model_dump") else str(item)

    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=plain)


def bytes_of(value: Any, after_json: str) -> bytes:
    text = value if isinstance(value, str | bytes) else json_of(value) + after_json
    return text if isinstance(text, bytes) else text.encode(errors="backslashreplace")


async def pieces_of(stream: AsyncIterator[Any]) -> Iterator[Any]:
    return iter([piece async for piece in stream])


def output_of(result: Any, loop: asyncio.AbstractEventLoop) -> bytes | None:
    """A streamed result makes its calls while it is read, so it is read inside the turn."""
    result = loop.run_until_complete(result) if inspect.isawaitable(result) else result
    if hasattr(result, "raw_headers"):  # It is a response of Starlette's.
        result = result.body_iterator if hasattr(result, "body_iterator") else result.body
    if isinstance(result, AsyncIterator):
        result = loop.run_until_complete(pieces_of(result))
    if isinstance(result, Iterator):
        return b"".join(bytes_of(piece, "\n") for piece in result)
    return None if result is None else bytes_of(result, "")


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
    asyncio.set_event_loop(loop)
    failures = []

    async def turn(need: Message) -> Message:
        with inside(Scope(process.link, need)):
            try:
                has_input = "input" in need and inspect.signature(handler).parameters
                output = output_of(handler(decode(need["input"])) if has_input else handler(), loop)
                if output is not None:
                    print(output.decode(errors="replace"))
            except Exception as error:
                failures.append(error)
                print("rewind-otel: the handler threw:", traceback.format_exc(), file=sys.stderr)
        return {}

    finish(Call(process).run("turns", turn))
    with contextlib.suppress(OSError):
        sys.stdout.flush()
    # The module may have started a server or a pool, which nobody is going to stop.
    os._exit(1 if failures else 0)
