"""Calls that race, of an SDK and then of a framework's tools. The order in which they end is in a prompt and the output."""

import asyncio

import shop
from openai import AsyncOpenAI
from pydantic_ai import Agent
from pydantic_ai.capabilities import Hooks

client = AsyncOpenAI()
ended = []


async def ask(text, stream=False):
    messages = [{"role": "user", "content": text}]
    answer = await client.chat.completions.create(model="gpt-4o-mini", messages=messages, stream=stream)
    if not stream:
        return answer.choices[0].message.content
    return "".join([chunk.choices[0].delta.content or "" async for chunk in answer])


async def chain(number):
    await ask(f"first of {number}", stream=number % 2 == 0)
    ended.append(number)
    await ask(f"second of {number}, after {ended}")
    ended.append(number)


async def research(city: str):
    return await ask(f"about {city}")


async def note(ctx, *, call, tool_def, args, result):
    ended.append(args["city"])
    return result


async def main():
    await asyncio.gather(*map(chain, range(5)))
    agent = Agent("openai-chat:gpt-4o-mini", tools=[shop.weather, research], capabilities=[Hooks(after_tool_execute=note)])
    calls = [(name, {"city": f"{name} {number}"}) for number in range(3) for name in ("weather", "research")]
    await asyncio.gather(agent.run(shop.calling(*calls)), chain(5))
    print(ended)
    print(await ask(f"They ended in the order {ended}"))


asyncio.run(main())
