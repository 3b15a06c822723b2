"""The shell starts before the tool is called, and the tool writes to it."""

from langchain.agents import create_agent
from langchain.agents.middleware import ShellToolMiddleware
from shop import calling

agent = create_agent("openai:gpt-4o-mini", [], middleware=[ShellToolMiddleware(workspace_root=".")])
question = calling(("shell", {"command": "echo ran >> effects; date +%N"}))
print(agent.invoke({"messages": [("user", question)]})["messages"][-1].text)
