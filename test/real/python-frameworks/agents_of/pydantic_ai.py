from pydantic_ai import Agent

from . import MODELS, SYSTEM, weather

PROVIDERS = {"chat": "openai-chat", "responses": "openai-responses", "anthropic": "anthropic"}


async def drain(_, events):
    async for _ in events:
        pass


async def ask(api, stream, question):
    agent = Agent(f"{PROVIDERS[api]}:{MODELS[api]}", name="forecaster", instructions=SYSTEM, tools=[weather])
    return (await agent.run(question, event_stream_handler=drain if stream else None)).output
