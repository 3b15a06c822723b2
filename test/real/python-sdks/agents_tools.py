"""Each kind of tool in the OpenAI Agents SDK that does its work here."""

import json

import rewind_otel
from agents import (
    Agent,
    ApplyPatchTool,
    Computer,
    ComputerTool,
    CustomTool,
    FunctionTool,
    RunContextWrapper,
    Runner,
    ShellTool,
    function_tool,
)
from agents.testing import ScriptedModel, assistant_message
from openai.types.responses import (
    ResponseApplyPatchToolCall,
    ResponseComputerToolCall,
    ResponseCustomToolCall,
    ResponseFunctionShellToolCall,
)
from shop import SCHEMA, calling, order, weather


class Declined(Exception):
    pass


@function_tool
@rewind_otel.tool
def with_context(context: RunContextWrapper, item: str):
    return order(item)


@function_tool(failure_error_function=lambda _, error: f"{isinstance(error, Declined)}, {error}")
async def refuses(item: str):
    raise Declined(order(item))


async def by_hand(_, text):
    return order(json.loads(text))


expert = Agent(name="expert", model="gpt-4o-mini", tools=[function_tool(weather)])
tools = [with_context, refuses, FunctionTool("by_hand", "", SCHEMA, by_hand), expert.as_tool("expert", "")]
question = calling(
    ("with_context", {"item": "a"}),
    ("refuses", {"item": "b"}),
    ("by_hand", {"city": "c"}),
    ("expert", {"input": calling(("weather", {"city": "d"}))}),
)
print(Runner.run_sync(Agent(name="buyer", model="gpt-4o-mini", tools=tools), question).final_output)


class Shell:
    async def __call__(self, request):
        return order(request.data.action.commands)


class Editor:
    def create_file(self, operation):
        return order(operation.path)

    update_file = delete_file = create_file


class Screen(Computer):
    def screenshot(self):
        return order("screenshot")

    click = double_click = drag = keypress = move = scroll = type = wait = lambda *_: None


def made(kind, type, **fields):
    return [kind.model_validate({"id": type, "call_id": type, "type": type, "status": "completed", **fields})]


steps = [
    made(ResponseFunctionShellToolCall, "shell_call", action={"commands": ["ls"]}),
    made(ResponseApplyPatchToolCall, "apply_patch_call", operation={"type": "create_file", "path": "a", "diff": "+a"}),
    made(ResponseCustomToolCall, "custom_tool_call", name="custom", input="free text"),
    made(ResponseComputerToolCall, "computer_call", action={"type": "wait"}, pending_safety_checks=[]),
    [assistant_message("done")],
]
local = [
    ShellTool(executor=Shell()),
    ApplyPatchTool(editor=Editor()),
    CustomTool("custom", "", lambda _, text: order(text)),
    ComputerTool(Screen()),
]
result = Runner.run_sync(Agent(name="worker", model=ScriptedModel(steps), tools=local), "Work.")
print([item.output for item in result.new_items if item.type == "tool_call_output_item"])
