"""A loop over a vendor's own client: `sdks.py VENDOR sync|async whole|stream`."""

import asyncio
import inspect
import json
import sys

import rewind_otel
import shop

vendor, is_async, is_streamed = sys.argv[1], sys.argv[2] == "async", sys.argv[3] == "stream"
weather = rewind_otel.tool(shop.weather)


async def done(result):
    return await result if inspect.isawaitable(result) else result


async def pieces(stream):
    return [piece async for piece in stream] if is_async else list(stream)


async def openai():
    from openai import AsyncOpenAI, OpenAI

    client = AsyncOpenAI() if is_async else OpenAI()
    items = [{"role": "user", "content": shop.question()}]
    tools = [{"type": "function", **shop.TOOL, "parameters": shop.SCHEMA}]
    while True:
        answer = await done(client.responses.create(model="gpt-4o-mini", input=items, tools=tools, stream=is_streamed))
        answer = (await pieces(answer))[-1].response if is_streamed else answer
        calls = [item for item in answer.output if item.type == "function_call"]
        if not calls:
            return answer.output_text
        for call in calls:
            result = {"call_id": call.call_id, "output": weather(**json.loads(call.arguments))}
            items += [call.model_dump(exclude_none=True), {"type": "function_call_output", **result}]


async def anthropic():
    from anthropic import Anthropic, AsyncAnthropic

    client = AsyncAnthropic() if is_async else Anthropic()

    async def ask(**request):
        if not is_streamed:
            return await done(client.messages.create(**request))
        if is_async:
            async with client.messages.stream(**request) as stream:
                return await stream.get_final_message()
        with client.messages.stream(**request) as stream:
            return stream.get_final_message()

    messages = [{"role": "user", "content": shop.question()}]
    tools = [{**shop.TOOL, "input_schema": shop.SCHEMA}]
    while True:
        answer = await ask(model="claude-haiku-4-5", max_tokens=500, messages=messages, tools=tools)
        calls = [block for block in answer.content if block.type == "tool_use"]
        if not calls:
            return answer.content[0].text
        results = [{"type": "tool_result", "tool_use_id": call.id, "content": weather(**call.input)} for call in calls]
        blocks = [block.model_dump(exclude_none=True) for block in answer.content]
        messages += [{"role": "assistant", "content": blocks}, {"role": "user", "content": results}]


async def google():
    """The SDK calls the function by itself."""
    from google import genai

    client = genai.Client()
    models = client.aio.models if is_async else client.models
    generate = models.generate_content_stream if is_streamed else models.generate_content
    answer = await done(generate(model="gemini-2.5-flash", contents=shop.question(), config={"tools": [weather]}))
    answers = await pieces(answer) if is_streamed else [answer]
    return "".join(part.text or "" for one in answers for part in one.parts or [])


print(asyncio.run(globals()[vendor]()))
