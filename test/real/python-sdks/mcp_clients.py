"""An agent whose tool is an MCP server's: `mcp_clients.py FRAMEWORK [URL]`. With no URL, it starts the server."""

import asyncio
import os
import sys

import shop

framework, url = [*sys.argv[1:], None][:2]
script = os.path.join(os.path.dirname(__file__), "mcp_server.py")
# With -E it cannot join the run, so it is a command, as a server in another language is.
server = {"command": sys.executable, "args": ["-E", "-B", script], "env": {"SHOP_URL": os.environ["SHOP_URL"]}}


def transport():
    from fastmcp.client.transports import StdioTransport

    return url or StdioTransport(**server, keep_alive=False)


async def langchain():
    from langchain.agents import create_agent
    from langchain.mcp import MCPAdapter

    async with MCPAdapter(transport()) as adapter:
        agent = create_agent("openai:gpt-4o-mini", await adapter.list_tools())
        return (await agent.ainvoke({"messages": [("user", shop.question())]}))["messages"][-1].text


async def agents():
    from agents import Agent, Runner
    from agents.mcp import MCPServerStdio, MCPServerStreamableHttp

    limit = {"client_session_timeout_seconds": 300}
    async with MCPServerStreamableHttp({"url": url}, **limit) if url else MCPServerStdio(server, **limit) as connected:
        agent = Agent(name="forecaster", model="gpt-4o-mini", mcp_servers=[connected])
        return (await Runner.run(agent, shop.question())).final_output


async def pydantic_ai():
    from pydantic_ai import Agent
    from pydantic_ai.mcp import MCPToolset

    agent = Agent("openai-chat:gpt-4o-mini", toolsets=[MCPToolset(transport(), init_timeout=300)])
    return (await agent.run(shop.question())).output


print(asyncio.run(globals()[framework]()))
