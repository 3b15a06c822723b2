"""Each instrumentation, set up as its own documentation says. A function gives the coroutine that flushes it."""

import asyncio
import os
from importlib.metadata import entry_points


def none():
    return lambda: asyncio.sleep(0)


def otel():
    from opentelemetry import _logs, trace
    from opentelemetry.exporter.otlp.proto.http._log_exporter import OTLPLogExporter
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk._logs import LoggerProvider
    from opentelemetry.sdk._logs.export import BatchLogRecordProcessor
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    traces, logs = TracerProvider(), LoggerProvider()
    traces.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    logs.add_log_record_processor(BatchLogRecordProcessor(OTLPLogExporter()))
    trace.set_tracer_provider(traces)
    _logs.set_logger_provider(logs)
    # Both flush when the process ends.
    return none()


def instrumentors(prefix):
    flush = otel()
    for entry in entry_points(group="opentelemetry_instrumentor"):
        if entry.module.startswith(prefix) and entry.name in os.environ["INSTRUMENT"].split():
            entry.load()().instrument()
    return flush


def openinference():
    return instrumentors("openinference.")


def openllmetry():
    return instrumentors("opentelemetry.")


def pydantic_ai():
    from pydantic_ai import Agent

    Agent.instrument_all()
    return otel()


def langsmith():
    otel()
    os.environ.update(LANGSMITH_TRACING="true", LANGSMITH_TRACING_MODE="otel")
    from agents_of import sdk
    from langsmith import run_trees, wrappers

    sdk.wrap.update(openai=wrappers.wrap_openai, anthropic=wrappers.wrap_anthropic)
    return lambda: asyncio.to_thread(run_trees.get_cached_client().flush)


def langfuse():
    os.environ.update(
        LANGFUSE_BASE_URL=os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"],
        LANGFUSE_OTEL_TRACES_EXPORT_PATH="v1/traces",
        LANGFUSE_PUBLIC_KEY="unused",
        LANGFUSE_SECRET_KEY="unused-too",
    )
    import langfuse.openai

    return lambda: asyncio.to_thread(langfuse.get_client().flush)


def litellm():
    import litellm
    from litellm.litellm_core_utils.logging_worker import GLOBAL_LOGGING_WORKER

    otel()
    litellm.callbacks = ["otel"]

    async def flush():
        # The last call's callback is queued only after the call has returned.
        await asyncio.sleep(1)
        await GLOBAL_LOGGING_WORKER.flush()

    return flush


def mlflow():
    os.environ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"] = f"{os.environ.pop('OTEL_EXPORTER_OTLP_ENDPOINT')}/v1/traces"
    import mlflow

    for name in os.environ["INSTRUMENT"].split():
        getattr(mlflow, name).autolog()
    return none()
