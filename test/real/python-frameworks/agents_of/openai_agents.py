from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool
from openai import AsyncOpenAI

from . import MODELS, SYSTEM, weather


async def ask(api, stream, question):
    model = OpenAIChatCompletionsModel(MODELS[api], AsyncOpenAI()) if api == "chat" else MODELS[api]
    agent = Agent(name="forecaster", instructions=SYSTEM, model=model, tools=[function_tool(weather)])
    if not stream:
        return (await Runner.run(agent, question)).final_output
    result = Runner.run_streamed(agent, question)
    async for _ in result.stream_events():
        pass
    return result.final_output
