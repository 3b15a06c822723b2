"""`python agent.py [CASSETTE record|replay]`: holds the conversation, and fails on a wrong answer."""

import contextlib
import sys

from conversation import STREAM, SYSTEM, TURNS
from openai import OpenAI


def cassette(kind, mode):
    """vcrpy has no launcher. It is set to match on the body, which it ignores by default."""
    import vcr

    recorder = vcr.VCR(record_mode="all" if mode == "record" else "none", filter_headers=["authorization"])
    if kind == "tuned":
        # Its own matchers make a diff for each stored request that differs.
        recorder.register_matcher("body", lambda one, other: one.body == other.body)
    serializer = "json" if kind == "tuned" else "yaml"
    return recorder.use_cassette(f"cassettes/bench.{serializer}", serializer=serializer, match_on=["uri", "body"])


def ask(client, messages, turn):
    headers = {"x-turn": str(turn), "Accept": "text/event-stream" if STREAM else "application/json"}
    response = client.chat.completions.create(
        model="gpt-4o-mini", messages=messages, stream=STREAM, extra_headers=headers
    )
    if STREAM:
        return "".join(chunk.choices[0].delta.content for chunk in response)
    return response.choices[0].message.content


with cassette(*sys.argv[1:]) if sys.argv[1:] else contextlib.nullcontext():
    client = OpenAI(max_retries=0)
    history = [{"role": "system", "content": SYSTEM}]
    for turn, (asked, expected) in enumerate(TURNS):
        history.append({"role": "user", "content": asked})
        content = ask(client, history, turn)
        if content != expected:
            sys.exit(f"Turn {turn} got the wrong answer.")
        history.append({"role": "assistant", "content": content})
print(f"{len(TURNS)} right answers")
