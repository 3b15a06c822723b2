"""Asks an agent one question for each argument: `main.py AGENT API[+stream]...`. TELEMETRY names its instrumentation."""

import asyncio
import importlib
import os
import sys

import telemetry


async def main(agent, *calls):
    flush = getattr(telemetry, os.environ.get("TELEMETRY", "none"))()
    ask = importlib.import_module(f"agents_of.{agent}").ask
    for call in calls:
        api, _, stream = call.partition("+")
        question = f"{os.environ.get('QUESTION', 'Will it rain in Zürich?')} ({call})"
        print(call, repr(await ask(api, bool(stream), question)))
    await flush()


asyncio.run(main(*sys.argv[1:]))
