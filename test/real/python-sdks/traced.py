"""Runs frameworks.py with the framework's own tracing on, which uploads to TRACES_URL."""

import os
import runpy
import sys

url = os.environ["TRACES_URL"]
if sys.argv[1] == "langchain":
    os.environ.update(LANGSMITH_TRACING="true", LANGSMITH_ENDPOINT=url, LANGSMITH_API_KEY="test-langsmith-key")
elif sys.argv[1] == "agents":
    from agents import set_tracing_disabled
    from agents.tracing.processors import default_exporter

    default_exporter().endpoint = f"{url}/v1/traces/ingest"
    set_tracing_disabled(False)
else:
    from opentelemetry import trace
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor
    from pydantic_ai import Agent

    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(f"{url}/v1/traces")))
    trace.set_tracer_provider(provider)
    Agent.instrument_all()

runpy.run_module("frameworks")
