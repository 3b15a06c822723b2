import { expect } from "chai";
import fc from "fast-check";
import { bodyOf } from "../../../dist/exporters/body.js";
import { AWKWARD, OPENAI_KEY, redactorWith, SEEDED } from "./fixtures.js";

const message = (turn, extra = "") => ({ role: "user", content: `${`turn ${turn}, and so on. `.repeat(12)}${extra}` });
const history = (turns, extra) => Array.from({ length: turns }, (_, turn) => message(turn, extra?.(turn)));

describe("scanning a resent history", () => {
  it("equals a full scan after any series of edits, even ones that break the JSON", () => {
    const extras = ["", OPENAI_KEY, "ACME-1", '{"ssn":[1,2]}', AWKWARD, "", "sk-"];
    const start = JSON.stringify({ a: history(12, (turn) => extras[turn % 7]), b: history(6), ssn: history(3) });
    const insertion = fc.constantFrom("", '"', "\\", "]}", "[", "{", ",", '"ssn":', "ACME-", "7", ` ${OPENAI_KEY} `);
    const edit = fc.record({
      at: fc.nat(start.length),
      snapTo: fc.constantFrom("", '{"role', "sk-", "ACME", '"ssn', '"b"'),
      remove: fc.constantFrom(0, 0, 1, 3, 600),
      insert: fc.oneof(insertion, fc.constant(`${JSON.stringify(message(99, OPENAI_KEY))},`)),
    });
    const property = fc.property(fc.array(edit, { minLength: 1, maxLength: 6 }), (edits) => {
      const redactor = redactorWith({ patterns: ["ACME-\\d+"], keys: ["ssn"] }, { A_KEY: AWKWARD });
      let text = start;
      redactor.body(bodyOf(text));
      for (const { at, snapTo, remove, insert } of edits) {
        const offset = Math.max(0, text.indexOf(snapTo, at));
        text = text.slice(0, offset) + insert + text.slice(offset + remove);
        expect(redactor.body(bodyOf(text)).data).to.equal(redactor.text(text));
      }
    });
    fc.assert(property, SEEDED);
  });

  it("looks again at old text once the environment has a new secret", () => {
    const env = {};
    const redactor = redactorWith({}, env);
    const body = bodyOf(JSON.stringify(history(30, (turn) => (turn === 15 ? "late-s3cret" : ""))));
    expect(redactor.body(body)).to.equal(body);
    env.A_KEY = "late-s3cret";
    redactor.refreshEnv();
    expect(redactor.body(body).data).to.equal(body.data.replace("late-s3cret", "__REDACTED_A_KEY__"));
  });

  it("reads little of a history that holds a secret, with a new timestamp and a sliding window", () => {
    let read = 0;
    const redactor = redactorWith();
    const { find } = redactor.values;
    redactor.values.find = (text) => {
      read += text.length;
      return find.call(redactor.values, text);
    };
    const messages = history(201, (turn) => (turn === 100 ? OPENAI_KEY : ""));
    redactor.body(bodyOf(JSON.stringify({ now: 1, messages: messages.slice(0, 200) })));
    read = 0;
    const next = JSON.stringify({ now: 22, messages: messages.slice(1) });
    expect(redactor.body(bodyOf(next)).data).to.equal(next.replace(OPENAI_KEY, redactor.text(OPENAI_KEY)));
    expect(read).to.be.within(1, next.length / 10);
  });
});
