import { brotliCompressSync, gzipSync } from "node:zlib";
import { expect } from "chai";
import fc from "fast-check";
import { bodyBytes, bodyOf } from "../../../dist/exporters/body.js";
import { decodeContent, encodeContent } from "../../../dist/exporters/content-encoding.js";
import { redactSpan } from "../../../dist/exporters/redact-span.js";
import { withoutTags } from "../../../dist/exporters/redaction/placeholder.js";
import { redactorWith, SEEDED, untagged } from "./fixtures.js";

const json = JSON.stringify;
const base64 = (text) => Buffer.from(text).toString("base64");

/** Where a credential of no known shape can sit. */
const PLACES = {
  "an error's headers": (s) => json({ config: { headers: { Cookie: `a=1; sid=${s}` } } }),
  "a token header": (s) => json({ headers: { "PRIVATE-TOKEN": s } }),
  "a list of cookies": (s) => json({ "set-cookie": ["lang=nb", `sid=${s}; Path=/`] }),
  "raw headers": (s) => json({ rawHeaders: ["Host", "a", "X-Auth-Token", s] }),
  "a request's head": (s) => `GET / HTTP/1.1\r\nHost: a\r\nX-Api-Token: ${s}\r\nCookie: b=${s}\r\n\r\n`,
  "a printed object": (s) => `{ headers: { 'x-auth-token': '${s}' } }`,
  "curl's header": (s) => `curl -H "Authorization: Token ${s}" localhost`,
  "curl's user": (s) => `curl -s -u ann:${s} localhost`,
  "a flag": (s) => `deploy --token ${s} --fast`,
  "a list of arguments": (s) => json(["deploy", "--api-key", s]),
  "a query": (s) => `see https://a.invalid/b?x=1&key=${s}#top`,
  "a URL's user": (s) => `git clone https://${s}@a.invalid/b`,
  "a remote tool's token": (s) => json({ mcp_servers: [{ type: "url", authorization_token: s }] }),
  "a remote tool's header": (s) => json({ tools: [{ type: "mcp", authorization: s, headers: { "X-Tenant-Key": s } }] }),
  "a data source's key": (s) => json({ authentication: { type: "api_key", key: s } }),
  "a name and a value": (s) => json({ env: [{ name: "DB_PASSWORD", value: s }] }),
  "a browser's cookie": (s) => json({ cookies: [{ name: "connect.sid", value: s }] }),
  "a database URL": (s) => `mongodb+srv://app:${s}@db/x`,
  "a connection string": (s) => `Server=db;User Id=app;Password=${s};Encrypt=true`,
  "a storage account": (s) => `AccountName=a;AccountKey=${s};EndpointSuffix=b`,
  "libpq's settings": (s) => `host=db user=app password=${s} dbname=x`,
  "a statement": (s) => `ALTER ROLE app PASSWORD '${s}'`,
  "a variable's line": (s) => `HOME=/root\nSTRIPE_KEY=${s}\nLANG=C`,
  "an exported variable": (s) => `export DEPLOY_TOKEN="${s}"`,
  "a line of YAML": (s) => `db:\n  password: ${s}\n`,
  "a log-in's answer, and then a path": (s) => json({ token: s, next: `/bot/${s}/send` }),
};
const WRAPPERS = [(text) => text, (text) => json({ text }), (text) => json({ content: base64(text) })];

const character = fc.constantFrom(..."abcdefghijkmnopqrstuvwyzABCDEFGHIJKLMNOPQRSTUVWYZ0123456789");
const secret = fc.string({ unit: character, minLength: 16, maxLength: 40 }).map((text) => `q7${text}Z2k9`);
const place = fc.constantFrom(...Object.keys(PLACES));
const wrappers = fc.array(fc.nat(WRAPPERS.length - 1), { maxLength: 3 });
const planted = (name, value, layers) => layers.reduce((text, layer) => WRAPPERS[layer](text), PLACES[name](value));
/** The text with all that its base64 spells. */
const spelled = (text, depth = 4) =>
  depth === 0
    ? text
    : text + (text.match(/[\w+/]{24,}/g) ?? []).map((run) => spelled(`${Buffer.from(run, "base64")}`, depth - 1));

/** Each part of a span that can hold text. */
const PARTS = {
  request: (text) => ({ attributes: { "rewind.request.body": text } }),
  response: (text) => ({ attributes: { "rewind.response.body": text } }),
  error: (text) => ({ attributes: { "rewind.error": json({ message: text }) } }),
  facts: (text) => ({ attributes: { "rewind.facts": json({ input: text }) } }),
  output: (text) => ({ attributes: { "rewind.output": json([{ lines: [text] }]) } }),
  attribute: (text) => ({ attributes: { "input.value": [text] } }),
  status: (text) => ({ status: { code: 2, message: text } }),
  event: (text) => ({ events: [{ name: "exception", attributes: { "exception.message": text } }] }),
  log: (text) => ({ log: { body: { text } } }),
  resource: (text) => ({ resource: { "process.command_line": text } }),
};

describe("a planted credential", () => {
  it("is gone from every place, under any wrapping, in every part of a span", () => {
    const part = fc.constantFrom(...Object.keys(PARTS));
    const property = fc.property(place, secret, wrappers, part, (name, value, layers, where) => {
      const span = { name: "a", attributes: {}, resource: {}, ...PARTS[where](planted(name, value, layers)) };
      const redacted = redactSpan(span, redactorWith());
      expect(spelled(json(span))).to.include(value);
      expect(spelled(json(redacted))).not.to.include(value.slice(2, 12));
      expect(redactSpan(redacted, redactorWith())).to.equal(redacted);
    });
    fc.assert(property, { ...SEEDED, numRuns: 1500 });
  });

  it("matches itself and its own placeholder, and no other value", () => {
    const property = fc.property(place, secret, secret, (name, value, other) => {
      fc.pre(value !== other);
      const recorded = redactorWith().text(PLACES[name](value));
      const [served] = recorded.match(/__REDACTED_\w+?__/);
      const matches = (live) => {
        const redactor = redactorWith();
        return redactor.comparison().same(recorded, redactor.text(PLACES[name](live)));
      };
      expect([value, served, other].map(matches)).to.eql([true, true, false]);
    });
    fc.assert(property, SEEDED);
  });

  it("is gone from a body in each compression", () => {
    const compress = { gzip: gzipSync, br: brotliCompressSync, zstd: (bytes) => encodeContent(bytes, "zstd") };
    for (const [name, pack] of Object.entries(compress)) {
      const text = (value) => json({ filler: "x".repeat(300_000), password: value });
      const { body } = redactorWith().response(bodyOf(pack(Buffer.from(text("hunter2")))), [], name);
      expect(withoutTags(`${decodeContent(bodyBytes(body), name)}`) === text("__REDACTED_VALUE__"), name).to.equal(
        true,
      );
    }
  });

  it("is gone however a tool or a stream cuts it into pieces", () => {
    const frames = [(piece) => `${json(piece)}\n`, (piece) => `data: ${piece}\n\n`, (piece) => `0:${json(piece)}\n`];
    const property = fc.property(secret, fc.integer({ min: 1, max: 12 }), fc.nat(2), (value, size, form) => {
      const stream = value.match(new RegExp(`.{1,${size}}`, "g")).map(frames[form]);
      const { body } = redactorWith({}, { A_TOKEN: value }).response(bodyOf(stream.join("")), []);
      expect(body.data).to.equal(stream.map((_, at) => frames[form](at ? "" : "__REDACTED_A_TOKEN__")).join(""));
    });
    fc.assert(property, SEEDED);
  });
});

describe("presets", () => {
  const rules = { presets: ["email", "phone", "card", "iban"] };
  const KINDS = {
    EMAIL: ["ann.o'neil+shop@mail.example.co.uk", "bjørn@example.no"],
    PHONE: ["+47 912 34 567", "+14155550132", "(415) 555-0132", "415-555-0132", "020 7946 0958", "+44 (0)20 7946 0958"],
    CARD: ["4111 1111 1111 1111", "5555-5555-5555-4444", "378282246310005"],
    IBAN: ["DE89 3704 0044 0532 0130 00", "NO9386011117947", "GB82WEST12345698765432"],
  };

  it("hide each kind, and keep an address an address", () => {
    for (const [kind, values] of Object.entries(KINDS)) {
      const hidden = `__REDACTED_${kind}__${kind === "EMAIL" ? "@redacted.invalid" : ""}`;
      for (const value of values) expect(untagged(rules).text(`to ${value}.`), value).to.equal(`to ${hidden}.`);
    }
    expect(untagged(rules).text('{"card":4111111111111111}')).to.equal('{"card":"__REDACTED_CARD__"}');
    expect(untagged(rules).text("4111 1111 1111 1111 123")).to.equal("__REDACTED_CARD__ 123");
  });

  it("keep different values apart, and one value the same in any spelling", () => {
    const redactor = redactorWith(rules);
    const values = Object.values(KINDS).flat();
    expect(new Set(values.map((value) => redactor.text(value))).size).to.equal(values.length - 1);
    const hidden = redactor.text("ann+1@example.com");
    for (const spelling of ["Ann+1@Example.com", hidden.toLowerCase()])
      expect(redactor.text(spelling)).to.equal(hidden);
    const url = (to) => `/send?${new URLSearchParams({ to })}`;
    expect(redactor.url(url("ann+1@example.com"))).to.equal(url(hidden));
  });

  it("leave dates, ids, versions and other numbers alone", () => {
    const text = `2026-12-31T10:20:30+01:00 01.02.2026 10:20 1767225600 1767225600000 192.168.100.200 0.4111111111111111
      4111111111111112 DE00370400440532013000 550e8400-e29b-41d4-a716-446655440000 zod@4.6.7 logo@2x.png {"n":4155550132}`;
    expect(untagged(rules).text(text)).to.equal(text);
  });
});
