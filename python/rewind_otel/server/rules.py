"""The engine's patterns for credentials and telemetry, under its names. `.build/python-rules.js` writes them out."""

import json
import re
from pathlib import Path

DATA = json.loads(Path(__file__).with_suffix(".json").read_text())
RULES = {name: re.compile(source, re.ASCII) for name, source in DATA["rules"].items()}


def fits(rule: str, text: str) -> bool:
    return RULES[rule].search(text) is not None
