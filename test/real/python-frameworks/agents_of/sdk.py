"""The vendors' own clients, with no framework."""

import json

from anthropic import Anthropic
from openai import OpenAI

from . import MODELS, SCHEMA, SYSTEM, TOOL, weather

wrap = {"openai": lambda client: client, "anthropic": lambda client: client}


async def ask(api, stream, question):
    client = wrap["anthropic"](Anthropic()) if api == "anthropic" else wrap["openai"](OpenAI())
    return globals()[api](client, {"model": MODELS[api], **({"stream": True} if stream else {})}, question)


def completions(client, request, question):
    answer = client.completions.create(**request, prompt=question)
    return "".join(choice.text for piece in (answer if "stream" in request else [answer]) for choice in piece.choices)


def chat(client, request, question):
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": question}]
    while True:
        asked = {"model": request["model"], "messages": messages, "tools": [{"type": "function", "function": TOOL}]}
        if "stream" in request:
            text, calls = "", {}
            for chunk in client.chat.completions.create(**asked, stream=True, stream_options={"include_usage": True}):
                for delta in (choice.delta for choice in chunk.choices):
                    text += delta.content or ""
                    for piece in delta.tool_calls or []:
                        call = calls.setdefault(piece.index, [piece.id, piece.function.name, ""])
                        call[2] += piece.function.arguments or ""
            calls = list(calls.values())
        else:
            answer = client.chat.completions.create(**asked).choices[0].message
            text, calls = answer.content, [[c.id, c.function.name, c.function.arguments] for c in answer.tool_calls or []]
        if not calls:
            return text
        listed = [{"id": id, "type": "function", "function": {"name": name, "arguments": a}} for id, name, a in calls]
        messages.append({"role": "assistant", "content": text, "tool_calls": listed})
        messages += [{"role": "tool", "tool_call_id": id, "content": run(json.loads(a))} for id, _, a in calls]


def responses(client, request, question):
    items = [{"role": "user", "content": question}]
    while True:
        answer = client.responses.create(**request, instructions=SYSTEM, input=items, tools=[{"type": "function", **TOOL}])
        if "stream" in request:
            answer = list(answer)[-1].response
        calls = [item for item in answer.output if item.type == "function_call"]
        if not calls:
            return answer.output_text
        items = items + [item.model_dump(exclude_none=True) for item in answer.output]
        items += [{"type": "function_call_output", "call_id": c.call_id, "output": run(json.loads(c.arguments))} for c in calls]


def anthropic(client, request, question):
    messages = [{"role": "user", "content": question}]
    tools = [{"name": TOOL["name"], "description": TOOL["description"], "input_schema": SCHEMA}]
    while True:
        asked = {"model": request["model"], "max_tokens": 500, "system": SYSTEM, "messages": messages, "tools": tools}
        if "stream" in request:
            with client.messages.stream(**asked) as events:
                for _ in events:
                    pass
                answer = events.get_final_message()
        else:
            answer = client.messages.create(**asked)
        calls = [block for block in answer.content if block.type == "tool_use"]
        if not calls:
            return answer.content[0].text
        results = [{"type": "tool_result", "tool_use_id": call.id, "content": run(call.input)} for call in calls]
        blocks = [block.model_dump(exclude_none=True) for block in answer.content]
        messages = [*messages, {"role": "assistant", "content": blocks}, {"role": "user", "content": results}]


def run(arguments):
    return json.dumps(weather(**arguments))
