"""What the agents share: an effect that the model's server counts, and a prompt that is never the same twice."""

import datetime
import json
import os
import uuid

import httpx

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
TOOL = {"name": "weather", "description": "Buys a forecast."}


def order(item):
    httpx.post(os.environ["SHOP_URL"], json=item)
    return uuid.uuid4().hex


def weather(city: str) -> str:
    """Buys a forecast."""
    return f"Rain in {city}, receipt {order(city)}"


def question():
    return f"It is {datetime.datetime.now(datetime.timezone.utc).isoformat()}. Will it rain?"


def calling(*calls):
    """A question that makes the model call these tools, each a name and its arguments."""
    return json.dumps(calls)
