import { expect } from "chai";
import fc from "fast-check";
import { renderSegment } from "../../../dist/exporters/format/segment-writer.js";
import { openSession } from "../../../dist/src/catalog/locate.js";
import { readInbox } from "../../../dist/src/catalog/received/received-sessions.js";
import { EVIDENCE, reportedCalls } from "../../support/reported-calls.js";
import {
  asked,
  chat,
  contents,
  groupsOf,
  hexOf,
  logRecord,
  looseSpan,
  modelSpan,
  plainSpan,
  said,
  storeWith,
  toolResult,
  user,
} from "./spans.js";

const hi = [user("hi")];
const greeted = [...hi, said("Hello")];
const labelled = (label, key = "session.id") => ({ attributes: { [key]: label } });

describe("joining received traces", () => {
  it("follows each conversation, though they start alike and interleave", async () => {
    const groups = await groupsOf([
      chat("a1", 0, hi, said("Hello A")),
      chat("b1", 1, hi, asked("call_0")),
      chat("c1", 2, hi, asked("call_1")),
      chat("c2", 4, [...hi, asked("call_1"), toolResult("call_1")], said("Yes")),
      chat("b2", 5, [...hi, asked("call_0"), toolResult("call_0")], said("Yes")),
      chat("a2", 6, [{ role: "system", content: "It is 10:02" }, ...hi, said("Hello A"), user("more")], said("Yes")),
      chat("d2", 7, [user("other"), asked("call_0"), toolResult("call_0")], said("Yes")),
    ]);
    expect(groups).to.deep.equal(["a1 a2", "b1 b2", "c1 c2", "d2"]);
  });

  it("does not guess between two calls that got the same answer, unless only one is still waiting", async () => {
    const opening = (name, second) => chat(name, second, hi, said("Hello"));
    const next = (name, second) => chat(name, second, [...greeted, user(name)], said("Yes"));
    const atOnce = [opening("a1", 0), opening("b1", 0), next("a2", 2), next("b2", 2)];
    expect(await groupsOf(atOnce)).to.deep.equal(["a1", "a2", "b1", "b2"]);
    const inTurn = [opening("a1", 0), next("a2", 2), opening("b1", 4), next("b2", 6)];
    expect(await groupsOf(inTurn)).to.deep.equal(["a1 a2", "b1 b2"]);
  });

  it("follows response ids, item references, tool call ids, trimmed histories and loose tools", async () => {
    const long = said("A long answer that no other call gave.");
    const item = {
      type: "message",
      id: "msg_0123456789ab",
      role: "assistant",
      content: [{ type: "output_text", text: "Hi" }],
    };
    const responses = (name, second, request, response) =>
      modelSpan(name, second, "openai-responses", request, { output: [], ...response });
    const groups = await groupsOf([
      responses("p1", 9, { input: "one" }, { id: "resp_1" }),
      responses("p2", 2, { input: "two", previous_response_id: "resp_1" }, { id: "resp_2" }),
      responses("r1", 0, { input: "three" }, { output: [item] }),
      responses("r2", 2, { input: [{ type: "item_reference", id: item.id }, user("four")] }),
      chat("t1", 0, hi, asked("call_0123456789")),
      looseSpan("tool", 2, "tool", { "rewind.name": "find", "rewind.request.body": '{"a":2,"b":1}' }),
      chat("t2", 4, [asked("call_0123456789"), toolResult("call_0123456789")], said("Yes")),
      chat("w1", 0, [...greeted, user("why")], long),
      chat("w2", 2, [user("why"), long, user("and")], said("Yes")),
    ]);
    expect(groups).to.deep.equal(["p2 p1", "r1 r2", "t1 tool t2", "w1 w2"]);
  });

  it("joins two instrumentations' reports of one call by an id, and by nothing else", async () => {
    const other = { scope: { name: "other" } };
    const elsewhere = { ...other, resource: { "service.name": "gateway" } };
    const answered = (name, second, id, options) =>
      modelSpan(name, second, "openai-chat", { messages: hi }, { id, choices: [{ message: said("Hello") }] }, options);
    const groups = await groupsOf([
      ...[answered("a", 0, "chatcmpl-Bou3CDQS"), answered("a-again", 9, "chatcmpl-Bou3CDQS", elsewhere)],
      ...[chat("b", 0, hi, asked("call_w0eKlvnaE7")), chat("b-again", 1, hi, asked("call_w0eKlvnaE7"), other)],
      ...[answered("c", 0, "chatcmpl-512"), answered("c-again", 1, "chatcmpl-512", other)],
      answered("c-elsewhere", 0, "chatcmpl-512", elsewhere),
      ...[chat("d", 2, hi, said("Hello")), chat("d-alike", 2, hi, said("Hello"), other)],
      ...[chat("e", 3, hi, asked("call_0")), chat("e-alike", 3, hi, asked("call_0"), other)],
      ...["m1", "m2"].map((name) => answered(name, 4, "chatcmpl-mocked")),
      answered("m3", 4, "chatcmpl-mocked", other),
    ]);
    expect(groups.join()).to.equal("a a-again,b b-again,c c-again,c-elsewhere,d,d-alike,e,e-alike,m1,m2,m3");
  });

  it("loses and doubles no call, whatever the timing", async () => {
    const property = fc.asyncProperty(reportedCalls(EVIDENCE), async ({ spans, calls, callsOf }) => {
      const { sessions } = await readInbox(storeWith(spans));
      const opened = await Promise.all(sessions.map((session) => session.open()));
      expect(callsOf(opened.flatMap(({ steps }) => steps))).to.eql(calls);
    });
    await fc.assert(property, { seed: 19, numRuns: 40 });
  });

  it("joins by label, never across two labels, and gives every session an id that can be typed", async () => {
    const store = storeWith([
      chat("a1", 0, hi, said("Hello"), labelled("a")),
      chat("a2", 2, [user("new")], said("No"), { resource: { "gen_ai.conversation.id": "a" } }),
      chat("a3", 4, [user("new"), said("No"), user("oh")], said("Yes")),
      chat("b", 4, [...greeted, user("more")], said("Yes"), labelled("b", "langfuse.session.id")),
      chat("path", 5, [user("x")], said("y"), labelled("../up")),
      chat("clash", 6, [user("x")], said("y"), labelled("mine")),
      chat("hidden1", 7, [user("x")], said("y"), labelled("__REDACTED_PATTERN__")),
      chat("hidden2", 8, [user("x")], said("y"), labelled("__REDACTED_PATTERN__")),
    ]);
    const bytes = renderSegment([plainSpan("recorded", 0)], { session: "mine", role: "run" });
    await store.put({ id: "mine", segments: [{ name: "run.jsonl", bytes }] });
    expect(await contents(store)).to.deep.equal({
      a: "a1 a2 a3",
      b: "b",
      mine: "recorded",
      [`mine-${hexOf("label mine", 8)}`]: "clash",
      [`up-${hexOf("label ../up", 8)}`]: "path",
      [hexOf("hidden1")]: "hidden1",
      [hexOf("hidden2")]: "hidden2",
    });
    expect((await openSession(hexOf("a3"), store)).id).to.equal("a");
    expect((await openSession(hexOf("recorded").toUpperCase(), store)).id).to.equal("mine");
    expect((await openSession("up-", store)).spans[0].name).to.equal("path");
  });

  it("makes no session of traces that show no agent", async () => {
    const spans = [
      plainSpan("db", 0, { "session.id": "a" }),
      looseSpan("get", 1, "http"),
      looseSpan("tool", 2, "tool"),
      plainSpan("set-up", 4, { "gen_ai.operation.name": "create_agent" }),
    ];
    expect(await groupsOf([...spans, looseSpan("named", 3, "tool", { "session.id": "b" })])).to.deep.equal(["named"]);
  });

  it("gives the same sessions whatever the order, the duplicates, the writers and the moments of reading", async () => {
    const logged = plainSpan("logged", 3, { "gen_ai.system": "openai", "session.id": "a" });
    const spans = [
      chat("a1", 0, hi, said("Hello A"), labelled("a")),
      chat("a2", 5, [...hi, said("Hello A"), user("more")], said("Yes")),
      chat("b1", 0, hi, said("Hello")),
      chat("b2", 2, [...greeted, user("more")], said("Yes")),
      chat("b3", 4, [...greeted, user("more"), said("Yes"), user("end")], said("Bye")),
      logged,
      ...["one", "one", "two"].map((text, ordinal) => logRecord(logged, ordinal, "user", text)),
    ];
    const spansOf = async (store) => {
      const ids = Object.keys(await contents(store));
      return Promise.all(ids.map(async (id) => [id, (await openSession(id, store)).spans]));
    };
    expect(await groupsOf(spans)).to.deep.equal(["a1 logged a2", "b1 b2 b3"]);
    const expected = await spansOf(storeWith(spans));
    const arrivals = fc.shuffledSubarray([...spans, ...spans], { minLength: spans.length * 2 });
    const property = fc.asyncProperty(arrivals, fc.infiniteStream(fc.nat(5)), async (arrived, dice) => {
      const store = storeWith();
      const writers = [0, 1, 2].map(() => store.inbox.writer());
      for (const span of arrived) {
        writers[dice.next().value % 3].write(span);
        if (dice.next().value === 0) await contents(store);
      }
      expect(await spansOf(store)).to.deep.equal(expected);
    });
    await fc.assert(property, { seed: 4, numRuns: 15 });
  });
});
