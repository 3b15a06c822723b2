"""The work behind one request. It imports no server, so `--handler` can call it on its own."""

import json
import sqlite3
from collections.abc import AsyncIterator
from contextlib import closing
from datetime import datetime, timezone

from openai import AsyncOpenAI
from pydantic import BaseModel
from rewind_otel import tool

POLICY = "Never promise money."
SCHEMA = """
    create table if not exists turns (id integer primary key, conversation text, messages text);
    create table if not exists refunds (order_id text, at text);
"""
ORDER = {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"], "additionalProperties": False}

client = AsyncOpenAI()


class Chat(BaseModel):
    conversation_id: str
    user_id: int
    text: str


def query(statement: str, *values: str) -> list[tuple]:
    with closing(sqlite3.connect("support.db", isolation_level=None)) as db:
        return db.executescript(SCHEMA).execute(statement, values).fetchall()


@tool
def load_history(conversation: str) -> list[dict]:
    turns = query("select messages from turns where conversation = ? order by id", conversation)
    return [message for (messages,) in turns for message in json.loads(messages)]


@tool
def save_turn(conversation: str, messages: list[dict]) -> None:
    query("insert into turns (conversation, messages) values (?, ?)", conversation, json.dumps(messages))


@tool
def lookup_order(id: str) -> dict:
    return {"id": id, "item": "a lamp", "delivered": "12 days ago"}


@tool
def refund(id: str) -> str:
    query("insert into refunds values (?, ?)", id, datetime.now(timezone.utc).isoformat())
    return "paid"


TOOLS = {"lookupOrder": lookup_order, "refund": refund}


async def handle(chat: Chat) -> AsyncIterator[str]:
    history = [{"role": "system", "content": f"You are a shop's support agent. {POLICY}"}]
    history += load_history(chat.conversation_id)
    tools = [{"type": "function", "function": {"name": name, "parameters": ORDER, "strict": True}} for name in TOOLS]
    turn = [{"role": "user", "content": chat.text}]
    while turn[-1]["role"] != "assistant":
        async with client.chat.completions.stream(model="gpt-4o-mini", messages=history + turn, tools=tools) as stream:
            async for event in stream:
                if event.type == "content.delta":
                    yield event.delta
            answer = (await stream.get_final_completion()).choices[0].message
        turn.append({"role": "assistant", "content": answer.content})
        if answer.tool_calls:
            wanted = {"id": True, "type": True, "function": {"name", "arguments"}}
            turn[-1]["tool_calls"] = [call.model_dump(include=wanted) for call in answer.tool_calls]
        for call in answer.tool_calls or []:
            result = TOOLS[call.function.name](**json.loads(call.function.arguments))
            turn.append({"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)})
    save_turn(chat.conversation_id, turn)
