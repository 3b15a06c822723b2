import { expect } from "chai";
import { redactSpan } from "../../dist/exporters/redact-span.js";
import { Redactor } from "../../dist/exporters/redaction/redactor.js";

const SECRET = "correct-horse-battery";

function spanWith(text, attributes = {}) {
  const ids = { traceId: "1".repeat(32), spanId: "2".repeat(16) };
  return {
    ...ids,
    name: text,
    kind: 1,
    start: "1000",
    end: "2000",
    status: { code: 2, message: text },
    attributes: { text, nested: [{ deep: text }], "rewind.response.headers": `[["x-note","${text}`, ...attributes },
    events: [{ name: text, time: "1500", attributes: { text } }],
    links: [{ ...ids, attributes: { text } }],
    resource: { text },
    scope: { name: text },
  };
}

describe("redactSpan", () => {
  const redactor = new Redactor(undefined, { DB_PASSWORD: SECRET });

  it("reaches every string, and leaves its input alone", () => {
    const span = spanWith(SECRET);
    expect(redactSpan(span, redactor)).to.deep.equal(spanWith("__REDACTED_DB_PASSWORD__"));
    expect(span).to.deep.equal(spanWith(SECRET));
  });

  it("gives the same object when there is nothing to hide", () => {
    const span = spanWith("harmless");
    expect(redactSpan(span, redactor)).to.equal(span);
  });

  it("keeps ids, times and our own JSON readable under a broad pattern", () => {
    const digits = new Redactor({ patterns: ["\\d{4}"], keys: [], env: [] }, {});
    const ours = { "rewind.track": "ab1234", "rewind.response.chunks": "4096", "rewind.journal": "[1750000000]" };
    const span = spanWith("harmless", ours);
    expect(redactSpan(span, digits)).to.equal(span);
  });
});
