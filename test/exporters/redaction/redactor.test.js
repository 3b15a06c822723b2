import { expect } from "chai";
import fc from "fast-check";
import { bodyBytes, bodyOf } from "../../../dist/exporters/body.js";
import { AWKWARD, filler, OPENAI_KEY, redactorWith, SEEDED, untagged } from "./fixtures.js";

const RULES = { patterns: ["ACME-\\d+", "[A-Z_]{6,}", 'n["\\\\]+.', "tok=\\S+", "[a-c]_", "^\\W"], keys: ["ssn"] };
const FRAGMENTS = [OPENAI_KEY, AWKWARD, "ACME-12", "tok=", "Bearer ", "__REDACTED_X__", "password=", "ssn", '{"ssn":'];
const fragment = fc.constantFrom(...FRAGMENTS, ...'"\\\n{}[]:,&?_ nabc1😀');
const prose = fc.array(fragment, { maxLength: 12 }).map((parts) => parts.join(""));
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(prose, fc.integer(), fc.constant(null)),
    fc.array(tie("json"), { maxLength: 3 }),
    fc.dictionary(fc.oneof(prose, fc.constantFrom("ssn", "password")), tie("json"), { maxKeys: 3 }),
    tie("json").map((value) => JSON.stringify(value)),
  ),
}));
const document = fc.tuple(json, fc.constantFrom(0, 2)).map(([value, indent]) => JSON.stringify([value], null, indent));

describe("Redactor", () => {
  const redactor = redactorWith(RULES, { A_KEY: AWKWARD });

  it("gives back its input when there is nothing to hide", () => {
    const chunks = [2];
    for (const body of [bodyOf("{}"), bodyOf(Buffer.from([0xff, 0]))]) {
      expect(redactorWith().body(body)).to.equal(body);
      expect(redactorWith().response(body, chunks).body).to.equal(body);
      expect(redactorWith().response(body, chunks).chunks).to.equal(chunks);
    }
  });

  it("removes a secret planted at any depth of escaping, and nothing else", () => {
    const plain = untagged({ patterns: ["ACME-\\d+"] }, { A_KEY: AWKWARD });
    const secrets = fc.constantFrom([AWKWARD, "A_KEY"], [OPENAI_KEY, "OPENAI_KEY"], ["ACME-123", "PATTERN"]);
    const noise = fc.string({ unit: fc.constantFrom(...'"\\\n{}[]:, a1é😀') });
    const property = fc.property(noise, secrets, noise, fc.nat(4), (before, [secret, name], after, depth) => {
      const plant = (value) => {
        let text = `${before}\n${value} ${after}`;
        for (let level = 0; level < depth; level++) text = JSON.stringify({ n: level, text });
        return text;
      };
      expect(plain.text(plant(secret))).to.equal(plant(`__REDACTED_${name}__`));
    });
    fc.assert(property, SEEDED);
  });

  it("sees through escapes that JSON.stringify would not write", () => {
    const escaped = OPENAI_KEY.replaceAll("-", "\\u002d");
    expect(untagged().text(`{"a":"\\u00e9 ${escaped}\\/"}`)).to.equal('{"a":"\\u00e9 __REDACTED_OPENAI_KEY__\\/"}');
  });

  it("is idempotent", () => {
    const property = fc.property(fc.oneof(prose, document), (text) => {
      for (const redact of [(value) => redactor.text(value), (value) => redactor.url(value)]) {
        expect(redact(redact(text))).to.equal(redact(text));
      }
    });
    fc.assert(property, SEEDED);
  });

  it("keeps JSON valid and characters whole", () => {
    const property = fc.property(document, (text) => {
      expect(() => JSON.parse(redactor.text(text))).not.to.throw();
      expect(redactor.text(text).isWellFormed()).to.equal(true);
    });
    fc.assert(property, SEEDED);
  });

  it("gives one result whether a variable holds its secret, another one or its placeholder", () => {
    const part = fc.constantFrom("tok=", "Bearer ", "password=", "ACME-1", " ", "&", "a", null);
    const property = fc.property(fc.array(part), fc.constantFrom("text", "ssn", "api_key"), (parts, key) => {
      const results = [filler(24), OPENAI_KEY, "__REDACTED_A_KEY__"].map((value) => {
        const request = JSON.stringify({ [key]: parts.map((text) => text ?? value).join("") });
        return redactorWith(RULES, { A_KEY: value }).text(request);
      });
      expect(new Set(results).size).to.equal(1);
    });
    fc.assert(property, SEEDED);
  });

  it("applies patterns to strings, nested numbers included, and not to a body's own numbers", () => {
    const body = (id, card) => JSON.stringify({ created: 1234567, id, arguments: JSON.stringify({ card }) });
    const hidden = "__REDACTED_PATTERN__";
    expect(untagged({ patterns: ["\\d{7}"] }).text(body("[1234567]", 1234567))).to.equal(body(`["${hidden}"]`, hidden));
  });

  it("changes only the secret's bytes in a binary body", () => {
    const plain = redactorWith({}, { A_KEY: AWKWARD });
    const noise = fc.uint8Array({ maxLength: 200, size: "max" });
    const property = fc.property(noise, noise, (before, after) => {
      const bytes = (text) => Buffer.concat([before, Buffer.from(text), after, Buffer.from([0xed, 0xb2, 0x80, 0xe2])]);
      expect(bodyBytes(plain.body(bodyOf(bytes(AWKWARD))))).to.eql(bytes("__REDACTED_A_KEY__"));
    });
    fc.assert(property, SEEDED);
  });
});
