"""Uploads that replay swallows. They hold other conversations, and how often they are sent differs on every run."""

from __future__ import annotations

from urllib.parse import urlsplit

from ..link import Message
from .rules import fits
from .steps import header


def is_telemetry(request: Message) -> bool:
    path, headers = urlsplit(request["url"]).path, request["headers"]
    call, agent = f"{request['method']} {path}", header(headers, "user-agent")
    is_protobuf = header(headers, "content-type").startswith("application/x-protobuf")
    return bool(
        "OTel-OTLP-Exporter" in agent
        or (request["method"] == "POST" and fits("OTLP_PATH", path) and is_protobuf)
        or fits("LANGFUSE_CALL", call)
        or (agent.startswith("langsmith-py") and fits("LANGSMITH_CALL", call) and not fits("LANGSMITH_RESOURCE", path))
        or header(headers, "openai-beta").startswith("traces=")
        or header(headers, "x-sentry-auth")
        or header(headers, "bugsnag-payload-version")
    )
