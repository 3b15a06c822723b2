import json

import litellm

from . import MODELS, SYSTEM, TOOL, weather


async def ask(api, stream, question):
    if api == "completions":
        return (await litellm.atext_completion(model=MODELS[api], prompt=question)).choices[0].text
    model = f"{'openai' if api == 'chat' else api}/{MODELS[api]}"
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": question}]
    while True:
        tools = [{"type": "function", "function": TOOL}]
        response = await litellm.acompletion(model=model, messages=messages, tools=tools, stream=stream)
        if stream:
            response = litellm.stream_chunk_builder([chunk async for chunk in response])
        answer = response.choices[0].message
        if not answer.tool_calls:
            return answer.content
        messages.append(answer.model_dump(exclude_none=True))
        for call in answer.tool_calls:
            result = json.dumps(weather(**json.loads(call.function.arguments)))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
