"""An agent in a framework, with no word of rewind-otel: `frameworks.py FRAMEWORK sync|async whole|stream`."""

import asyncio
import sys

import shop

framework, is_async, is_streamed = sys.argv[1], sys.argv[2] == "async", sys.argv[3] == "stream"


async def weather(city: str) -> str:
    """Buys a forecast."""
    return await asyncio.to_thread(shop.weather, city)


tool = weather if is_async else shop.weather


def langchain():
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    agent = create_agent(ChatOpenAI(model="gpt-4o-mini", streaming=is_streamed), [tool])
    question = {"messages": [("user", shop.question())]}
    state = asyncio.run(agent.ainvoke(question)) if is_async else agent.invoke(question)
    return state["messages"][-1].text


def agents():
    from agents import Agent, Runner, function_tool

    agent = Agent(name="forecaster", model="gpt-4o-mini", tools=[function_tool(tool)])

    async def stream():
        result = Runner.run_streamed(agent, shop.question())
        async for _ in result.stream_events():
            pass
        return result

    return (asyncio.run(stream()) if is_streamed else Runner.run_sync(agent, shop.question())).final_output


def pydantic_ai():
    from pydantic_ai import Agent

    agent = Agent("anthropic:claude-haiku-4-5", tools=[tool])

    async def stream():
        async with agent.run_stream(shop.question()) as result:
            return await result.get_output()

    return asyncio.run(stream()) if is_streamed else agent.run_sync(shop.question()).output


print(globals()[framework]())
