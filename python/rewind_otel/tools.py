"""A tool is a step. When it is served, its body does not run."""

from __future__ import annotations

import functools
from collections.abc import AsyncIterator, Callable, Generator
from typing import Any, NamedTuple, TypeVar, cast, overload

from .calls import Call, finish
from .link import Message
from .scope import Scope, current, inside
from .values import decode, encode

Function = TypeVar("Function", bound=Callable[..., Any])
ANY_ID = '"tool_call_id":"$this_call"'


class Step(NamedTuple):
    name: str
    input: Any
    function: Any
    """What does the tool's work, so that a call which passes through two of our wrappers is one step."""
    call_id: str | None = None
    """The model's id for the call. A result may hold it, and be served in a fork to a call with another."""


class ToolCall(Call):
    def __init__(self, scope: Scope, step: Step, body: Callable[[], Any], is_async: bool) -> None:
        super().__init__(scope, is_async)
        self.step, self.body = step, body
        self.own_id = f'"tool_call_id":{encode(step.call_id)}' if step.call_id else ANY_ID
        self.inner = scope
        self.value: Any = None
        self.items: Any = None
        self.is_live = False

    async def begin(self, live: Callable[[], Any], yields: bool) -> Message:
        async def enter(need: Message) -> Message:
            self.is_live = True
            self.inner = Scope(self.scope.link, {**self.scope.settings, **need}, self.step.function)
            with inside(self.inner):
                answer: Message = await live()
                return answer

        return await self.run("tool", enter, name=self.step.name, input=encode(self.step.input), yields=yields)

    def keep(self, value: Any) -> Message:
        losses: list[str] = []
        self.value = value
        return {"json": encode(value, losses).replace(self.own_id, ANY_ID), "losses": losses}

    def given(self, reply: Message) -> Any:
        return self.value if self.is_live else decode(reply["json"].replace(ANY_ID, self.own_id))

    async def result(self) -> Any:
        async def live() -> Message:
            return self.keep(await self.body() if self.is_async else self.body())

        return self.given(await self.begin(live, False))

    async def item(self) -> Any:
        """The next thing that a generator yields, or StopIteration itself."""

        async def start() -> Message:
            self.items = self.body()
            return {}

        async def live(_: Message) -> Message:
            with inside(self.inner):
                value = await self.take(self.items)
            return {"done": True} if value is StopIteration else self.keep(value)

        if self.items is None:
            self.items = ()
            await self.begin(start, True)
        reply = await self.run("read", live)
        return StopIteration if reply.get("done") else self.given(reply)

    async def close(self) -> None:
        self.tell("close")
        if self.is_live and self.items:
            with inside(self.inner):
                await self.drop(self.items)


def captured(function: Function, describe: Callable[..., Step | None]) -> Function:
    """`describe` gets a call's arguments, and gives nothing if the call is to be no step."""
    import inspect

    def call_of(args: Any, kwargs: Any, is_async: bool) -> ToolCall | None:
        if not (scope := current()) or not (step := describe(*args, **kwargs)):
            return None
        step = step._replace(function=inspect.unwrap(step.function))
        body = functools.partial(function, *args, **kwargs)
        return None if scope.tool is step.function else ToolCall(scope, step, body, is_async)

    def plain(*args: Any, **kwargs: Any) -> Any:
        call = call_of(args, kwargs, False)
        return finish(call.result()) if call else function(*args, **kwargs)

    async def awaited(*args: Any, **kwargs: Any) -> Any:
        call = call_of(args, kwargs, True)
        return await (call.result() if call else function(*args, **kwargs))

    def generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        if not (call := call_of(args, kwargs, False)):
            return (yield from function(*args, **kwargs))
        try:
            while (item := finish(call.item())) is not StopIteration:
                yield item
        finally:
            finish(call.close())

    async def async_generator(*args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        if not (call := call_of(args, kwargs, True)):
            async for item in function(*args, **kwargs):
                yield item
            return
        try:
            while (item := await call.item()) is not StopIteration:
                yield item
        finally:
            await call.close()

    kinds: Any = {
        inspect.iscoroutinefunction: awaited,
        inspect.isgeneratorfunction: generator,
        inspect.isasyncgenfunction: async_generator,
    }
    wrapper = next((it for test, it in kinds.items() if test(function)), plain)
    return cast(Function, functools.wraps(function)(wrapper))


@overload
def tool(function: Function, *, name: str | None = None) -> Function: ...
@overload
def tool(*, name: str | None = None) -> Callable[[Function], Function]: ...
def tool(function: Any = None, *, name: str | None = None) -> Any:
    """Makes each call of a function a step, named after the function unless `name` is given.

    Replay matches the arguments, apart from `self` and `cls`, and gives the recorded result.
    Outside a run it is a plain call.
    """
    import inspect

    if function is None:
        return functools.partial(tool, name=name)
    # A framework's decorator has made it a tool object, whose calls are steps already.
    if type(function).__module__.startswith(("langchain_core.tools.", "agents.tool")):
        return function
    signature = inspect.signature(function)

    def describe(*args: Any, **kwargs: Any) -> Step:
        given = signature.bind(*args, **kwargs).arguments
        arguments = {key: value for key, value in given.items() if key not in ("self", "cls")}
        return Step(name or function.__name__, arguments, function)

    return captured(function, describe)
