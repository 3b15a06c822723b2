import { expect } from "chai";
import { redactSpan } from "../../dist/exporters/redact-span.js";
import { withoutTags } from "../../dist/exporters/redaction/placeholder.js";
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
    log: { body: { nested: [text] }, ordinal: 0 },
    resource: { text },
    scope: { name: text },
  };
}

describe("redactSpan", () => {
  const redactor = new Redactor(undefined, { DB_PASSWORD: SECRET });

  it("follows rules that were added after its first use", () => {
    const growing = new Redactor(undefined, {});
    const span = spanWith("text", { "user.email": "a@example.com" });
    expect(redactSpan(span, growing)).to.equal(span);
    growing.addRules({ keys: ["email"] });
    expect(redactSpan(span, growing).attributes["user.email"]).to.match(/^__REDACTED_VALUE_[a-z]+__$/);
  });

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

  it("hides what goes under a credential's name or a chosen key, in attributes, events and log bodies", () => {
    const chosen = new Redactor({ patterns: [], keys: ["email", "id", "status", "x-tenant"], env: [] }, {});
    const secrets = (value) => ({
      "http.request.header.authorization": [value],
      "http.response.header.set_cookie": [value, value],
      "http.request.header.x_tenant": value,
      "db.password": value,
      "user.email": value,
      "http.url": `http://127.0.0.1/?key=${value}`,
      "url.query": `sig=${value}`,
      nested: { list: [{ api_key: value }] },
    });
    const kept = { "session.id": "s1", "gen_ai.request.max_tokens": 5, schema: { password: { type: "string" } } };
    const spanOf = (value, email) => ({
      ...spanWith("harmless", { ...secrets(value), ...kept, "rewind.response.status": 200 }),
      events: [{ name: "event", time: "1", attributes: secrets(value), body: { password: value } }],
      resource: secrets(value),
      log: { body: { email, ...kept }, ordinal: 0 },
    });
    const hidden = spanOf("__REDACTED_VALUE__", "__REDACTED_VALUE__");
    const redacted = JSON.stringify(redactSpan(spanOf("pla1n", { any: 1 }), chosen));
    expect(JSON.parse(withoutTags(redacted))).to.deep.equal(hidden);
    expect(redactSpan(hidden, chosen)).to.equal(hidden);
  });
});
