from google.adk.agents import Agent
from google.adk.agents.run_config import RunConfig, StreamingMode
from google.adk.runners import InMemoryRunner
from google.genai import types

from . import MODELS, SYSTEM, weather


async def ask(api, stream, question):
    runner = InMemoryRunner(Agent(name="forecaster", model=MODELS[api], instruction=SYSTEM, tools=[weather]))
    session = await runner.session_service.create_session(app_name=runner.app_name, user_id="u")
    events = runner.run_async(
        user_id="u",
        session_id=session.id,
        new_message=types.Content(role="user", parts=[types.Part(text=question)]),
        run_config=RunConfig(streaming_mode=StreamingMode.SSE if stream else StreamingMode.NONE),
    )
    return [event async for event in events][-1].content.parts[0].text
