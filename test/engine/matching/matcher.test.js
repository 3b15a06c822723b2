import { expect } from "chai";
import fc from "fast-check";
import { bodyOf } from "../../../dist/exporters/body.js";
import { Redactor } from "../../../dist/exporters/redaction/redactor.js";
import { Matcher } from "../../../dist/src/engine/matching/matcher.js";

const http = { method: "POST", url: "http://127.0.0.1:1/x", headers: [] };
const callOf = (text) => ({ kind: "http", name: "x", http, body: bodyOf(text) });
const stepOf = (text, step) => ({
  step,
  kind: "http",
  name: "x",
  payload: {
    http,
    hasRequestBody: ({ data }) => data === text,
    requestLength: () => text.length,
    requestBody: () => bodyOf(text),
    requestHeaders: () => [],
  },
});
const reversed = (_, value) =>
  value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
const bodies = fc.array(fc.oneof(fc.constantFrom(1, "1", [], {}), fc.jsonValue({ maxDepth: 2 })), {
  minLength: 1,
  maxLength: 12,
});

describe("the matcher", () => {
  it("serves equal requests in order and each once, however they are written and whichever begins first", () => {
    const cases = bodies.chain((values) =>
      fc.tuple(fc.constant(values), fc.shuffledSubarray(values, { minLength: values.length })),
    );
    fc.assert(
      fc.property(cases, ([recorded, live]) => {
        const canonical = (value) =>
          JSON.stringify({ value }, (_, item) =>
            item?.constructor === Object ? Object.fromEntries(Object.entries(item).sort()) : item,
          );
        const left = recorded.map(canonical);
        const matcher = new Matcher(recorded.map((value, step) => stepOf(JSON.stringify({ value }), step)));
        for (const value of live) {
          const first = left.indexOf(canonical(value));
          expect(matcher.take(callOf(JSON.stringify({ value }, reversed, 1))).step).to.equal(first);
          left[first] = undefined;
        }
        expect(matcher.take(callOf(JSON.stringify({ value: live[0] })))).to.equal(undefined);
      }),
      { seed: 2, numRuns: 200 },
    );
  });

  it("matches a request that was stored before a redaction rule came", () => {
    const redactor = new Redactor({ patterns: [], keys: ["a"], env: [] }, {});
    const call = callOf(redactor.text('{"a":"secret"}'));
    const steps = [stepOf('{"a":"secret"}', 0)];
    expect(new Matcher(steps).take(call)).to.equal(undefined);
    expect(new Matcher(steps, {}, false, redactor).take(call).step).to.equal(0);
  });

  it("looks at a few steps for each call, when none has its bytes and when the calls come in reverse", () => {
    const textOf = (at, day) => JSON.stringify({ text: `question ${1000 + at} on day ${day}` });
    for (const [day, order] of [
      [2, (at) => at],
      [1, (at) => 499 - at],
    ]) {
      let looks = 0;
      const counted = (step) => ({
        ...step,
        payload: new Proxy(step.payload, { get: (all, key) => ++looks && all[key] }),
      });
      const steps = Array.from({ length: 500 }, (_, at) => counted(stepOf(textOf(at, 1), at)));
      const matcher = new Matcher(steps, { patterns: ["day \\d"] });
      for (const at of steps.keys()) expect(matcher.take(callOf(textOf(order(at), day))).step).to.equal(order(at));
      expect(looks).to.be.below(500 * 30);
    }
  });

  it("never serves a request in which one value differs, and names its path", () => {
    fc.assert(
      fc.property(bodies, fc.nat(), (values, pick) => {
        const index = pick % values.length;
        const matcher = new Matcher([stepOf(JSON.stringify({ values }), 0)]);
        const call = callOf(JSON.stringify({ values: values.with(index, `not ${JSON.stringify(values[index])}`) }));
        expect(matcher.take(call)).to.equal(undefined);
        expect(matcher.explainMiss(call).difference.path).to.equal(`$.values[${index}]`);
      }),
      { seed: 3, numRuns: 200 },
    );
  });
});
