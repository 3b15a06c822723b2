"""A server that has made and used its agents before it imports rewind_otel. Prints the tools that have spans."""

import importlib

import agents
import pydantic_ai
import shop
from langchain.agents import create_agent
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

first = create_agent("openai:gpt-4o-mini", [shop.weather])
second = agents.Agent(name="forecaster", model="gpt-4o-mini", tools=[agents.function_tool(shop.weather)])
third = pydantic_ai.Agent("openai-chat:gpt-4o-mini", tools=[shop.weather])


def handle():
    first.invoke({"messages": [("user", shop.question())]})
    agents.Runner.run_sync(second, shop.question())
    third.run_sync(shop.question())


exporter, provider = InMemorySpanExporter(), TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(exporter))
handle()
with importlib.import_module("rewind_otel").session("chat", tracer_provider=provider):
    handle()
handle()
print(*filter(None, (span.attributes.get("gen_ai.tool.name") for span in exporter.get_finished_spans())))
