"""The tools of agent frameworks are steps, with no edit to the agent.

Only a tool's own work is the step, so approvals, callbacks and error handlers run on replay as they did. A tool that
forwards to an MCP server or to a running shell is none: its request is the step, or is input that a command waits for.
"""

from __future__ import annotations

import contextlib
import functools
import json
import sys
from collections.abc import Callable
from typing import Any

from .entropy import draw
from .link import Message, warn_once
from .patching import when_imported
from .scope import Scope, patch
from .tools import Step, captured

FORWARDERS = ("langchain.mcp.", "langchain_mcp_adapters.", "langchain.agents.middleware.shell_tool")
SCRATCHPAD, RESUME_MAP = "__pregel_scratchpad", "__pregel_resume_map"


def install() -> None:
    when_imported("langchain_core.tools.base", hook_langchain)
    when_imported("agents.agent", hook_agents)
    when_imported("pydantic_ai.toolsets.function", hook_pydantic_ai)


def if_it_fits(work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """For what reads a framework's objects as a tool is called. Its failure must not become the tool's."""
    try:
        return work(*args, **kwargs)
    except Exception as error:
        warn_once(f"a tool is not a step, since this version of its framework cannot be hooked ({error!r}).")


def capture(owner: Any, name: str, describe: Callable[..., Step], adapt: Any = lambda it: it) -> None:
    method = getattr(owner, name)
    if not hasattr(method, "is_step"):
        wrapper = captured(adapt(method), functools.partial(if_it_fits, describe))
        wrapper.is_step = True
        setattr(owner, name, wrapper)


class StandIn:
    """Passes for a tool in one call, since the tool itself is shared with other calls and may be copied or pickled."""

    def __init__(self, tool: Any) -> None:
        self.stands_for = tool

    def __getattribute__(self, name: str) -> Any:
        own = object.__getattribute__(self, "__dict__")
        return own[name] if name in own else getattr(own["stands_for"], name)


def hook_langchain(module: Any) -> None:
    def run(scope: Scope, original: Any, tool: Any, tool_input: Any, *args: Any, **options: Any) -> Any:
        with contextlib.ExitStack() as after:
            stand_in = if_it_fits(langchain_step, scope, tool, "_run", tool_input, options, after)
            return original(stand_in or tool, tool_input, *args, **options)

    async def arun(scope: Scope, original: Any, tool: Any, tool_input: Any, *args: Any, **options: Any) -> Any:
        with contextlib.ExitStack() as after:
            stand_in = if_it_fits(langchain_step, scope, tool, "_arun", tool_input, options, after)
            return await original(stand_in or tool, tool_input, *args, **options)

    patch(module.BaseTool, "run", run)
    patch(module.BaseTool, "arun", arun)


def langchain_step(scope: Scope, tool: Any, method: str, given: Any, options: Message, after: Any) -> StandIn | None:
    coroutine = getattr(tool, "coroutine", None) if method == "_arun" else None
    function = coroutine or getattr(tool, "func", None) or getattr(tool, method)
    if str(getattr(function, "__module__", "")).startswith(FORWARDERS):
        return None
    arguments = tool._filter_injected_args(given) if isinstance(given, dict) else {"input": given}
    step = Step(tool.name, arguments | resumed(scope, tool, options, after), function, options.get("tool_call_id"))
    stand_in = StandIn(tool)
    capture(stand_in, method, lambda *_, **__: step)
    return stand_in


def resumed(scope: Scope, tool: Any, options: Message, after: Any) -> Message:
    """What a LangGraph graph was resumed with decides a tool's result as much as its arguments do."""
    import dataclasses

    def count() -> int:
        asked.append(pad.interrupt_counter())
        return asked[-1]

    def catch_up() -> None:
        """The graph saves which answers were taken, so a served tool must take those that it took when it ran."""
        site = {"packageName": f"{tool.name} was given {len(answers)} answers", "lines": [], "points": []}
        for _ in range(len(asked), int(draw(scope, "fact", str(len(asked)), site))):
            with contextlib.suppress(sys.modules["langgraph.errors"].GraphInterrupt):
                sys.modules["langgraph.types"].interrupt(None)

    config = sys.modules["langchain_core.runnables.config"].ensure_config(options.get("config"))
    settings = config["configurable"]
    if not (pad := settings.get(SCRATCHPAD)):
        return {}
    answers = [it for it in (*pad.resume, pad.get_null_resume(False), settings.get(RESUME_MAP)) if it is not None]
    if not answers:
        return {}
    asked: list[int] = []
    counting = dataclasses.replace(pad, interrupt_counter=count)
    options["config"] = {**config, "configurable": {**settings, SCRATCHPAD: counting}}
    after.callback(catch_up)
    return {"$resume": answers}


def hook_agents(module: Any) -> None:
    async def get_all_tools(_: Scope, original: Any, *args: Any, **kwargs: Any) -> Any:
        tools = await original(*args, **kwargs)
        for tool in tools:
            if_it_fits(capture_agents_tool, tool)
        return tools

    # An app may well have its own `agents.agent`.
    if "agents.run_context" in sys.modules:
        patch(module.AgentBase, "get_all_tools", get_all_tools)


def capture_agents_tool(tool: Any) -> None:
    def invoked(context: Any, text: str) -> Step:
        arguments = {"input": text}
        with contextlib.suppress(ValueError):
            arguments = json.loads(text or "{}") if hasattr(tool, "params_json_schema") else arguments
        function = getattr(tool, "__wrapped__", invoker)
        return Step(getattr(context, "qualified_tool_name", tool.name), arguments, function)

    def acting(action: Any) -> Step:
        names = getattr(action, "__dataclass_fields__", None) or vars(action)
        return Step(tool.name, {it: getattr(action, it) for it in names if it not in ("ctx_wrapper", "call_id")}, tool)

    def clicked(computer: Any, call: Any) -> Step:
        return Step("computer", call.model_dump(include={"action", "actions"}, exclude_none=True), computer)

    # The other origins are MCP servers, and agents, which run again with their own calls served.
    if (origin := getattr(tool, "_tool_origin", None)) and origin.type != "function":
        return
    if invoker := getattr(tool, "on_invoke_tool", None):
        # `function_tool` puts its error handler around this.
        name = "_invoke_tool_impl" if hasattr(invoker, "_invoke_tool_impl") else "on_invoke_tool"
        capture(invoker if hasattr(invoker, name) else tool, name, invoked, awaiting)
    elif getattr(tool, "executor", None):
        capture(tool, "executor", lambda request: acting(request.data.action), awaiting)
    elif hasattr(tool, "editor"):
        for name in ("create_file", "update_file", "delete_file"):
            capture(tool.editor, name, acting)
    elif hasattr(tool, "computer"):
        capture(sys.modules["agents.run_internal.tool_actions"].ComputerAction, "_execute_action_and_capture", clicked)


def awaiting(function: Callable[..., Any]) -> Callable[..., Any]:
    """A lambda or a callable object does not show whether its result is to be awaited."""

    @functools.wraps(function)
    async def call(*args: Any, **kwargs: Any) -> Any:
        result = function(*args, **kwargs)
        return await result if hasattr(result, "__await__") else result

    return call


def hook_pydantic_ai(module: Any) -> None:
    def describe(_: Any, name: str, tool_args: Message, ctx: Any, tool: Any) -> Step:
        approval = {"$approved": getattr(ctx, "tool_call_metadata", None) or True} if ctx.tool_call_approved else {}
        function = getattr(getattr(tool.call_func, "__self__", None), "function", tool)
        # Defaults are the tool's own business, and the spans of other instrumentations lack them.
        parts = [part for message in ctx.messages[-2:] for part in message.parts if part.part_kind == "tool-call"]
        given = next((it.args_as_dict() for it in parts if it.tool_call_id == ctx.tool_call_id), tool_args)
        schemas = tool.tool_def.parameters_json_schema.get("properties", {})
        own = {
            key: it for key, it in tool_args.items() if key in given or it != schemas.get(key, {}).get("default", ...)
        }
        # Two toolsets may have tools of the same name, which the model tells apart by a prefix.
        return Step(getattr(ctx, "_dispatched_tool_name", None) or name, own | approval, function)

    capture(module.FunctionToolset, "call_tool", describe)
