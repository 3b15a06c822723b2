"""Serves one tool over stdio, or over HTTP at the port that is its argument."""

import sys

import shop
from mcp.server.mcpserver import MCPServer

server = MCPServer("shop")
server.tool()(shop.weather)
if sys.argv[1:]:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
