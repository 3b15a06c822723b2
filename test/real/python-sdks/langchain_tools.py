"""Each way to make a LangChain tool, and each kind of result."""

import asyncio
from typing import Annotated

import rewind_otel
from langchain.agents import create_agent
from langchain.tools import InjectedState, ToolRuntime
from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, InjectedToolCallId, Tool, ToolException, tool
from langchain_openai import ChatOpenAI
from langgraph.types import Command
from pydantic import BaseModel, field_validator
from shop import calling, order


class Receipt(BaseModel):
    id: str

    @field_validator("id")
    @classmethod
    def is_known(cls, id):
        raise ValueError(f"{id} is unknown")


class Subclass(BaseTool):
    name: str = "subclass"
    description: str = "Has only _run."

    def _run(self, item: str, config: RunnableConfig, run_manager=None):
        assert run_manager and config
        return order(item)


class Both(Subclass):
    name: str = "both"

    async def _arun(self, item: str):
        return order(item)


@tool
@rewind_otel.tool
def command(item: str, runtime: ToolRuntime, state: Annotated[dict, InjectedState]):
    """Updates the state."""
    return Command(update={"messages": [ToolMessage(order(item), tool_call_id=runtime.tool_call_id)]})


@rewind_otel.tool
@tool
def message(item: str, call_id: Annotated[str, InjectedToolCallId]):
    """Makes its own message."""
    return ToolMessage(order(item), tool_call_id=call_id)


@tool(response_format="content_and_artifact")
def artifact(item: str):
    """Keeps something from the model."""
    return "kept", {"receipt": order(item)}


@tool
def refuses(item: str):
    """Fails."""
    raise ToolException(f"refused, {order(item)}")


@tool
def invalid(item: str):
    """Fails to validate something."""
    return Receipt(id=order(item))


refuses.handle_tool_error = True
invalid.handle_validation_error = lambda error: f"{error} {error.errors()}"
tools = [Subclass(), Both(), command, message, artifact, refuses, invalid]
agent = create_agent(ChatOpenAI(model="gpt-4o-mini"), tools)
question = {"messages": [("user", calling(*[(one.name, {"item": one.name}) for one in tools]))]}
for state in (agent.invoke(question), asyncio.run(agent.ainvoke(question))):
    for one in state["messages"][2:-1]:
        print(one.name, one.status, repr(one.content), one.artifact)
print(Tool("single", order, "Takes a string.").run("single"))
