"""Tools that wait for a person, whose answers are the arguments. With `by-id`, a sub-agent's tool does."""

import sys

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt
from shop import calling, order

style, *answers = sys.argv[1:]
model = ChatOpenAI(model="gpt-4o-mini")


def buy(item: str):
    """Asks twice."""
    replies = [interrupt("Buy it?"), interrupt("Really?")]
    return order(item) if replies == ["yes", "yes"] else "declined"


def delegate(item: str):
    """Has another agent buy it."""
    state = create_agent(model, [buy]).invoke({"messages": [("user", calling(("buy", {"item": item})))]})
    return state["messages"][-1].text


agent = create_agent(model, [buy, delegate], checkpointer=InMemorySaver())
config = {"configurable": {"thread_id": "1"}}
call = ("delegate" if style == "by-id" else "buy", {"item": "coat"})
state = agent.invoke({"messages": [("user", calling(call))]}, config)
for answer in answers:
    [asked] = state["__interrupt__"]
    print(asked.value)
    state = agent.invoke(Command(resume={asked.id: answer} if style == "by-id" else answer), config)
print(state["messages"][-1].text)
