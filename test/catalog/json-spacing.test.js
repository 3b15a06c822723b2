import fs from "node:fs";
import { expect } from "chai";
import { payloadLength } from "../../dist/exporters/attributes.js";
import { chainLine, FORMAT_NAME } from "../../dist/exporters/format/lines.js";
import { chat, writeSession } from "../support/scripted-session.js";
import { workspace } from "../support/workspace.js";

const TRACE_ID = "ab".repeat(16);

/** JSON on one line, with a space around every colon and after every comma and bracket. */
function spaced(value) {
  if (Array.isArray(value)) return `[ ${value.map(spaced).join(", ")} ]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const members = Object.entries(value).map(([key, item]) => `${JSON.stringify(key)} : ${spaced(item)}`);
  return `{ ${members.join(", ")} }`;
}

/** Writes a sealed session of one step as another language's recorder might, with a valid chain. */
function writeSpaced(dir, id, facts) {
  const place = { "rewind.track": "a", "rewind.index": 0, "rewind.seq": 0 };
  const attributes = JSON.parse(JSON.stringify({ ...chat(), ...place, "rewind.facts": spaced(facts) }));
  attributes["rewind.length"] = payloadLength(attributes);
  const ids = { traceId: TRACE_ID, spanId: "1".repeat(16) };
  const times = { start: "1760000000000000000", end: "1760000001000000000" };
  const lines = [
    {
      type: "header",
      format: FORMAT_NAME,
      version: 1,
      session: id,
      role: "run",
      createdAt: "2025-10-09T00:00:00.000Z",
    },
    { type: "span", ...ids, name: "chat", kind: 3, ...times, attributes, resource: {}, scope: { name: "test" } },
    { type: "seal", lines: 2, segments: [] },
  ];
  let previous = "";
  const texts = lines.map((line) => {
    const { text, hash } = chainLine(previous, spaced(line));
    previous = hash;
    return `${text}\n`;
  });
  fs.mkdirSync(`${dir}/.rewind/${id}`);
  fs.writeFileSync(`${dir}/.rewind/${id}/run.jsonl`, texts.join(""));
}

describe("a segment written with other JSON spacing", () => {
  let json;
  before(() => {
    const space = workspace();
    json = space.json;
    writeSession(space.dir, "parent", [chat()]);
    const input = spaced({ $type: "undefined", value: null });
    writeSpaced(space.dir, "spaced", { parent: { id: "parent", step: 0 }, input });
  });

  it("is intact and exact, and a turn without input still has none", async () => {
    const timeline = await json(["inspect", "spaced"]);
    expect(timeline).to.deep.include({ integrity: "intact", fidelity: "exact", stepCount: 1, turns: [] });
  });

  it("is found by its trace id", async () => {
    expect(await json(["inspect", TRACE_ID])).to.include({ id: "spaced" });
  });

  it("is found as a fork of its parent", async () => {
    const { forks } = await json(["inspect", "parent"]);
    expect(forks.map(({ id }) => id)).to.eql(["spaced"]);
  });
});
