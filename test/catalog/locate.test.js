import fs from "node:fs";
import { expect } from "chai";
import { chat, writeSession } from "../support/scripted-session.js";
import { workspace } from "../support/workspace.js";

describe("naming a session", () => {
  let dir, run, json;
  before(async () => {
    ({ dir, run, json } = workspace());
    writeSession(dir, "refund", [chat()], { at: "2025-01-01" });
    writeSession(dir, "refund-2", [chat()], { at: "2025-01-02" });
    writeSession(dir, "alpha", [chat()], { at: "2025-01-03" });
    writeSession(dir, "fix", [chat()], { at: "2025-01-04", facts: { parent: { id: "refund", step: 0 } } });
    fs.cpSync(`${dir}/.rewind/alpha`, `${dir}/renamed`, { recursive: true });
    fs.copyFileSync(`${dir}/.rewind/alpha/agent.jsonl`, `${dir}/lone.jsonl`);
    fs.mkdirSync(`${dir}/al`);
    await json(["pack", "alpha", "bug.rewind"]);
  });

  const FORMS = [
    ["refund", "refund", 2],
    ["al", "alpha", 2],
    ["latest", "alpha", 2],
    ["latest-fork", "fix", 2],
    ["renamed", "renamed", 2],
    ["renamed/agent.jsonl", "renamed", 2],
    [".rewind/alpha/run.jsonl", "alpha", 2],
    ["lone.jsonl", "alpha", 1],
    ["bug.rewind", "alpha", 2],
  ];
  for (const [selector, id, spans] of FORMS) {
    it(`opens ${selector}`, async () => {
      expect(await json(["inspect", selector])).to.include({ id, spans, sealed: true });
    });
  }

  const MISTAKES = [
    ["ref", /begins 2 session ids:\n {2}refund\n {2}refund-2/],
    ["alpah", /Did you mean:\n {2}alpha/],
    ["../x", /no session at \.\.\/x/],
    [".rewind", /holds no \.jsonl segments.*\n.*list --store \.rewind/],
    ["", /empty/],
  ];
  for (const [selector, message] of MISTAKES) {
    it(`explains why "${selector}" names no session`, async () => {
      const { code, stderr } = await run(["inspect", selector]);
      expect(code).to.equal(2);
      expect(stderr).to.match(message);
    });
  }
});
