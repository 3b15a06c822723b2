"""Each request is the next turn of its conversation's session."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import rewind_otel
from agent import Chat, handle
from fastapi import FastAPI
from fastapi.responses import StreamingResponse
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor


@asynccontextmanager
async def telemetry(_: FastAPI) -> AsyncIterator[None]:
    """The app's own OpenTelemetry, with nothing of rewind-otel in it."""
    provider = TracerProvider(resource=Resource.create({"service.name": "support"}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
    yield
    provider.shutdown()


app = FastAPI(lifespan=telemetry)


@app.post("/chat")
async def chat(body: Chat) -> StreamingResponse:
    # The block is inside the generator, since that runs after this function has returned.
    async def answer() -> AsyncIterator[str]:
        with rewind_otel.session(body.conversation_id, input=body, tags={"user.id": body.user_id}):
            async for text in handle(body):
                yield text

    return StreamingResponse(answer(), media_type="text/plain")
