"""Each way to make a Pydantic AI tool, and each way in which one steers the run. The argument is the approval's note."""

import sys

import rewind_otel
from pydantic import BaseModel
from pydantic_ai import (
    Agent,
    ApprovalRequired,
    CallDeferred,
    DeferredToolRequests,
    DeferredToolResults,
    FunctionToolset,
    ModelRetry,
    RunContext,
    Tool,
    ToolReturn,
)
from shop import calling, order


class Receipt(BaseModel):
    id: str


def buy(item: str):
    return Receipt(id=order(item))


toolsets = [FunctionToolset([buy]).prefixed("shop")]
agent = Agent(
    "openai-chat:gpt-4o-mini", tools=[Tool(buy, name="built")], toolsets=toolsets, output_type=[str, DeferredToolRequests]
)


@agent.tool
@rewind_otel.tool
async def with_context(ctx: RunContext, item: str):
    return ToolReturn(order(item), metadata={"seen": True})


@agent.tool_plain
def retries(item: str):
    raise ModelRetry(f"Try again, {order(item)}")


@agent.tool_plain
def defers(item: str):
    raise CallDeferred({"ticket": order(item)})


@agent.tool
def asks(ctx: RunContext, item: str):
    if not ctx.tool_call_approved:
        raise ApprovalRequired({"why": "dear"})
    return order([item, ctx.tool_call_metadata])


names = ["built", "shop_buy", "with_context", "retries", "defers", "asks"]
first = agent.run_sync(calling(*[(name, {"item": name}) for name in names]))
[deferred], [asked] = first.output.calls, first.output.approvals
print(first.output.metadata[deferred.tool_call_id], first.output.metadata[asked.tool_call_id])
results = DeferredToolResults(
    calls={deferred.tool_call_id: "late"},
    approvals={asked.tool_call_id: True},
    metadata={asked.tool_call_id: {"note": sys.argv[1]}},
)
print(agent.run_sync(message_history=first.all_messages(), deferred_tool_results=results).output)
