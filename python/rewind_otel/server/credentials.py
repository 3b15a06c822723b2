"""Takes credentials out of a turn before it leaves the process, with the placeholders that the engine would give.

The receiver redacts again with the full rules.
"""

from __future__ import annotations

import base64
import contextlib
import functools
import hmac
import itertools
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from urllib.parse import quote, quote_plus, unquote

from .rules import DATA, RULES, fits

SHAPES = [(names, re.compile(source, re.ASCII)) for names, source in DATA["shapes"]]
MIN_SECRET_LENGTH, MIN_LEARNED_LENGTH = 8, 12
MAX_ESCAPING = 2
"""A tag is made from the value itself, which may stand in JSON inside JSON."""
SIGNATURE = "__REDACTED_SIGNATURE__"
HIDDEN = re.compile(r"((?:eyJ[\w-]+\.[\w-]+\.)?__REDACTED_\w+?__)")
NAME = rf"(?P<name>[\w.-]{{0,64}}?(?i:{RULES['ANY_ENDING'].pattern[4:-1]}|_secret_value))"
# JSON may be inside a string of other JSON, where each of its quotes follows the same run of backslashes.
MEMBER = re.compile(rf'"{NAME}(\\*)"\s*:\s*\2"(?P<value>.*?(?<!\\)(?:\2\2\\\\)*)\2"')
PARAMETER = re.compile(rf"""(?:^|[?&#\[]|%5B){NAME}(?:\]|%5D)?=(?![\w.]*\()(?P<value>[^&#\s"'<>\\$]+)""")
LABELLED = re.compile(
    rf"""(?: (?<![\w.\\-]) | (?<=\\n) ) {NAME} \\*["']?
    (?: = | [:,]?\  | , (?:\ ?\\*"value\\*":\ ?)? )  # As in a setting, a header, a flag or a list.
    (?:b'|\\*["'])? (?i:(?:bearer|basic|token)\ )? (?P<value>[^\s"'`\\,;&|<>()\[\]{{}}$]+)""",
    re.VERBOSE,
)
USERINFO = re.compile(r"(?:^\w+://|(?<=[^/]):)([^/?#:]+)(?=[^/?#]*@)")
COOKIE = re.compile(r'(?:^|[;,] ?)([^\s=;,]+)="?([^\s;,"]+)')
RANDOM_RUN = re.compile(r"(?=[A-Za-z]*\d)[A-Za-z\d]{16}")
DELTA_KEYS = ("content", "text", "delta", "arguments", "partial_json", "thinking", "reasoning", "response")
DELTAS = [re.compile(rf'{lead}"((?:[^"\\]|\\.)+)"') for lead in ("(?m)^", *(f'"{key}": ?' for key in DELTA_KEYS))]


def is_word(text: str) -> bool:
    return fits("WORD", text) and not fits("UNPRONOUNCEABLE", text)


def is_ordinary(text: str) -> bool:
    return all(fits("SHORT_OR_CAMEL_CASE", part) or is_word(part) for part in RULES["SEPARATORS"].split(text))


@functools.lru_cache(4096)
def is_secret_variable(name: str) -> bool:
    spelled = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).upper()
    words = re.split(r"[^A-Z0-9]+", spelled)
    has_word = any(fits("SECRET_WORD", word) for word in words) and not fits("SETTING_WORD", words[-1])
    return not fits("NOT_SECRET", spelled) and (has_word or fits("ALSO_SECRET", spelled))


def is_credential(name: str, value: str, is_parameter: bool) -> bool:
    """A parameter is in a URL or a header. In a body, `key` and `signature` mean too many things."""
    if fits("NOT_A_CREDENTIAL", name):
        return False
    # That is where pydantic keeps the text of a `SecretStr`.
    if fits("CERTAIN", name) or name == "_secret_value":
        return True
    is_likely = fits("PASSWORD", name) or fits("LIKELY", name)
    if is_likely and is_parameter:
        return not (fits("LOOKUP", value) and is_ordinary(value))
    may_be = is_likely or (fits("POSSIBLE", name) and (is_parameter or fits("NO_FIELD", name)))
    if not may_be or re.search(r"\s", RULES["KNOWN_SCHEME"].sub("", value)):
        return False
    if is_ordinary(value):
        return fits("PASSWORD", name) and fits("WORD_AS_PASSWORD", value)
    return fits("PASSWORD", name) or len(value) >= MIN_SECRET_LENGTH


@functools.cache
def machine_key() -> str:
    """With no home folder to keep it in, the key lasts as long as the process."""
    key = os.urandom(32).hex()
    with contextlib.suppress(OSError, RuntimeError):
        file = Path.home() / ".config/rewind-otel/redaction.key"
        if not file.exists():
            file.parent.mkdir(0o700, parents=True, exist_ok=True)
            with open(file, "x", opener=lambda path, flags: os.open(path, flags, 0o600)) as created:
                created.write(f"{key}\n")
        return file.read_text().strip() or key
    return key


def tag_of(value: str) -> str:
    key = (os.environ.get("REWIND_REDACTION_KEY") or machine_key()).encode()
    digest = hmac.digest(key, b"", "sha256")[:4]
    digest += hmac.digest(key, f"={unquote(value)}".encode(errors="replace"), "sha256")[:10]
    return "".join(DATA["tagLetters"][byte % 16] for byte in digest)


def placeholder(name: str) -> str:
    return f"__REDACTED_{'_'.join(re.findall('[A-Za-z0-9]+', name))}__"


def edited(pieces: list[str], pattern: re.Pattern[str], change: Callable[[re.Match[str]], str]) -> list[str]:
    """Changes the last group of each match in the joined pieces. The new text goes into the piece where it starts."""
    whole = "".join(pieces)
    cells: list[str] = []
    for match in pattern.finditer(whole):
        start, end = match.span(match.lastindex or 0)
        if (text := change(match)) != whole[start:end]:
            cells = cells or list(whole)
            cells[start:end] = [text, *[""] * (end - start - 1)]
    offsets = itertools.pairwise(itertools.accumulate(map(len, pieces), initial=0))
    return ["".join(cells[start:end]) for start, end in offsets] if cells else pieces


def next_of(texts: Iterator[str], _: object) -> str:
    return next(texts)


class Redactor:
    def __init__(self) -> None:
        self.known: dict[str, str] = {}
        """The placeholder of each value that is hidden wherever it shows."""
        self.variables: dict[str, str] = {}
        """Those of the secret variables, by value. A short one is hidden only under a credential's name."""

    def read_variables(self, env: Mapping[str, str]) -> dict[str, str]:
        """Gives the placeholder of each secret variable, by name."""
        found = {}
        for name in sorted(filter(is_secret_variable, env)):
            value = env.get(name, "").strip()
            may_be_data = name.endswith("_KEY") and not fits("LIKELY", name) and is_ordinary(value)
            if value and not (may_be_data and fits("LOOKUP", value)):
                own = placeholder(f"{name}_{tag_of(value)}" if may_be_data else name)
                found[name] = self.variables.setdefault(value, own)
                if len(value) >= MIN_SECRET_LENGTH and not is_word(value):
                    self.learn(value, found[name])
        return found

    def learn(self, value: str, hidden: str) -> None:
        escaped = [json.dumps(value, ensure_ascii=is_ascii)[1:-1] for is_ascii in (True, False)]
        in_urls = [unquote(value), *(write(value, safe="", errors="replace") for write in (quote, quote_plus))]
        for spelling in (value, *escaped, *(json.dumps(it)[1:-1] for it in escaped), *in_urls):
            self.known.setdefault(spelling, hidden)

    def hide(self, kind: str, value: str) -> str:
        """Keeps the parts that are hidden already."""
        parts = HIDDEN.split(value)
        if len(parts) > 1:
            parts[::2] = [self.hide(kind, part) if re.search(r"[^\W_]", part) else part for part in parts[::2]]
            return "".join(parts)
        if kind == "JWT":
            return f"{value.rpartition('.')[0]}.{SIGNATURE}"
        identity = value
        with contextlib.suppress(ValueError):
            for _ in range(MAX_ESCAPING):
                identity = json.loads(f'"{identity}"')
            # On replay the agent encodes placeholders, so such a pair is known by what stands for its parts.
            if kind == "BASIC_AUTH":
                identity = ",".join(map(self.identity_of, base64.b64decode(value).decode().split(":", 1)))
        hidden = self.known.get(value) or self.variables.get(value) or placeholder(f"{kind}_{tag_of(identity)}")
        if len(value) >= MIN_LEARNED_LENGTH and not is_ordinary(value) and not re.search(r"\s", value):
            self.learn(value, hidden)
        return hidden

    def identity_of(self, value: str) -> str:
        return self.variables[value].removeprefix("__REDACTED_")[:-2] if value in self.variables else tag_of(value)

    def under(self, name: str, value: str, is_parameter: bool) -> str:
        if not value or not is_credential(name, value, is_parameter):
            return value
        if fits("COOKIE_HEADER", name) and "=" in value:
            return edited([value], COOKIE, self.cookie)[0]
        has_scheme = name.lower().endswith("authorization") or fits("KNOWN_SCHEME", value)
        scheme = found[0] if has_scheme and (found := RULES["SCHEME"].match(value)) else ""
        if fits("SIGNATURE_NAME", name) or (scheme and fits("SIGNED", value)):
            return scheme + SIGNATURE
        rest = self.shapes([value[len(scheme) :]])[0]
        return scheme + self.hide("BASIC_AUTH" if scheme.lower() == "basic " else "VALUE", rest)

    def cookie(self, match: re.Match[str]) -> str:
        name, value = match.groups()
        is_setting = fits("COOKIE_SETTING", value) and not fits("SESSION_COOKIE", name)
        is_attribute = match.start() > 0 and fits("COOKIE_ATTRIBUTE", name)
        return value if is_setting or is_attribute else self.hide("COOKIE", self.text(value))

    def labelled(self, match: re.Match[str]) -> str:
        """In prose and in source code, what follows a credential's name is seldom its value."""
        name, value = match.groups()
        is_setting = match.string[match.end(1)] == "=" and (name.isupper() or name[0] == "-") and not is_ordinary(value)
        is_random = RANDOM_RUN.search(value) and not is_ordinary(re.sub(r"\d{1,3}", "", value, count=1))
        return self.under(name, value, name[0] == "-") if is_setting or is_random else value

    def shapes(self, pieces: list[str]) -> list[str]:
        def hide(names: list[str], match: re.Match[str]) -> str:
            group = match.lastindex or 0
            return self.hide(names[group - 1], match[group])

        for names, shape in SHAPES:
            pieces = edited(pieces, shape, functools.partial(hide, names))
        return pieces

    def known_values(self, pieces: list[str]) -> list[str]:
        whole = "".join(pieces)
        present = sorted((it for it in self.known if it in whole), key=len, reverse=True)
        pattern = re.compile("|".join([r"__REDACTED_\w+?__", *map(re.escape, present)]))
        return edited(pieces, pattern, lambda it: self.known.get(it[0], it[0])) if present else pieces

    def pieces(self, pieces: list[str]) -> list[str]:
        """Redacts a text that came in pieces, and gives as many back."""
        pieces = self.known_values(pieces)
        pieces = edited(pieces, MEMBER, lambda it: self.under(it["name"], it["value"], False))
        pieces = edited(pieces, PARAMETER, lambda it: self.under(it["name"], it["value"], it[0][0] in "?&#"))
        return self.known_values(edited(self.shapes(pieces), LABELLED, self.labelled))

    def events(self, pieces: list[str]) -> list[str]:
        """The same for a stream, whose events may spell a secret together."""
        for pattern in DELTAS:
            if len(deltas := pattern.findall("".join(pieces))) > 1:
                pieces = edited(pieces, pattern, functools.partial(next_of, iter(self.pieces(deltas))))
        return self.pieces(pieces)

    def text(self, text: str) -> str:
        # An exporter cannot encode a lone surrogate.
        return self.pieces([text])[0].encode(errors="backslashreplace").decode()

    def url(self, url: str) -> str:
        return self.text(edited([url], USERINFO, lambda it: self.hide("VALUE", it[1]))[0])

    def headers(self, headers: Iterable[list[str]]) -> list[list[str]]:
        hidden = [[name, self.under(name, self.known_values([value])[0], True)] for name, value in headers]
        return [[name, self.text(value)] for name, value in hidden]
