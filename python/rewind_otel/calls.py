"""One boundary call. Its code is written once, as a coroutine, which never waits when the caller is synchronous."""

from __future__ import annotations

import itertools
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from .link import Message
from .scope import Scope
from .values import decode_error, encode_error

T = TypeVar("T")
Live = Callable[[Message], Awaitable[Message]]
numbers = itertools.count()


def finish(work: Coroutine[Any, Any, T]) -> T:
    try:
        work.send(None)
    except StopIteration as end:
        result: T = end.value
        return result
    raise AssertionError("A synchronous call has waited.")


class Call:
    def __init__(self, scope: Scope, is_async: bool = False) -> None:
        self.scope = scope
        self.is_async = is_async
        self.number = next(numbers)

    def tell(self, op: str, **fields: Any) -> None:
        self.scope.tell(op, call=self.number, **fields)

    async def ask(self, op: str, **fields: Any) -> Message:
        message = self.scope.message(op, {**fields, "call": self.number})
        return await self.scope.link.ask_async(message) if self.is_async else self.scope.link.ask(message)

    async def run(self, op: str, live: Live, **fields: Any) -> Message:
        """Gives the result, or raises the error. Each time that the engine needs the real thing, `live` is called."""
        failure: BaseException | None = None
        try:
            reply = await self.ask(op, begins=True, **fields)
            while "need" in reply:
                try:
                    failure, answer = None, await live(reply)
                except (Exception, SystemExit) as error:
                    failure, answer = error, {"error": encode_error(error)}
                reply = await self.ask("answer", **answer)
        except BaseException:
            self.tell("abort")
            raise
        if "error" not in reply:
            return reply
        raise failure if failure is not None and reply["error"].get("python") else decode_error(reply["error"])

    async def take(self, items: Any) -> Any:
        """The next item of a generator of this call's kind, or StopIteration itself at the end."""
        return await anext(items, StopIteration) if self.is_async else next(items, StopIteration)

    async def drop(self, items: Any) -> None:
        await items.aclose() if self.is_async else items.close()
