from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI

from . import MODELS, SYSTEM, weather


async def ask(api, stream, question):
    if api == "anthropic":
        model = ChatAnthropic(model=MODELS[api], streaming=stream, max_tokens=500)
    else:
        model = ChatOpenAI(model=MODELS[api], streaming=stream, stream_usage=True, use_responses_api=api == "responses")
    agent = create_agent(model, [weather], system_prompt=SYSTEM)
    state = agent.invoke({"messages": [("user", question)]}, {"configurable": {"thread_id": f"{api}-{stream}"}})
    return str(state["messages"][-1].text)
