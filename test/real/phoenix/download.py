"""Waits until Phoenix has stored a number of spans, then saves them in each form that it offers."""

import json
import sys
import time
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

from phoenix.client import Client

url, count = sys.argv[1], int(sys.argv[2])


def page(path):
    try:
        return urlopen(f"{url}/v1/projects/default/{path}").read()
    except HTTPError:
        return b'{"data":[]}'


while len(json.loads(page("spans"))["data"]) < count:
    time.sleep(0.2)

Path("rest.json").write_bytes(page("spans"))
Path("rest-otlp.json").write_bytes(page("spans/otlpv1"))

# The web page makes its two downloads of the same two lists.
spans, otlp = (json.loads(page(path))["data"] for path in ("spans", "spans/otlpv1"))
Path("page.jsonl").write_text("".join(json.dumps(span) + "\n" for span in spans))
Path("page-otlp.json").write_text(json.dumps({"resource_spans": [{"scope_spans": [{"spans": otlp}]}]}))

frame = Client(base_url=url).spans.get_spans_dataframe(project_identifier="default")
frame.to_json("columns.json", date_format="iso")
frame.to_json("records.jsonl", orient="records", lines=True, date_format="epoch")
