import { expect } from "chai";
import { chat, toolCall, writeSession } from "../../support/scripted-session.js";
import { workspace } from "../../support/workspace.js";

describe("show and context", () => {
  let run, json;
  before(() => {
    const space = workspace();
    ({ run, json } = space);
    const undecodable = { "rewind.response.headers": '[["content-encoding","gzip"]]' };
    writeSession(space.dir, "s", [
      toolCall("lookup", { id: 7 }, { name: "Ada" }),
      chat({ prompt: "First question", answer: "First answer", "rewind.site": "triage" }),
      chat({ prompt: "Second question", "rewind.site": "loop" }),
      chat({ "rewind.site": "loop", ...undecodable }),
    ]);
  });

  it("chooses a step by position, --step or --site", async () => {
    for (const choice of [["1"], ["--step", "1"], ["--site", "triage"]]) {
      expect((await run(["show", "s", ...choice])).stdout)
        .to.include("First question")
        .and.include("First answer");
    }
  });

  it("shows the wire's view on request, and a tool's values", async () => {
    expect((await run(["show", "s", "1", "--raw"])).stdout)
      .to.include("content-length: ")
      .and.include('"choices"');
    expect((await run(["show", "s", "0"])).stdout)
      .to.include('"id": 7')
      .and.include('"name": "Ada"');
    expect((await json(["show", "s", "0"])).response.json).to.deep.equal({ name: "Ada" });
  });

  it("shows a body that cannot be decompressed as it is stored", async () => {
    expect((await json(["show", "s", "3"])).response.body).to.include("choices");
  });

  it("gives the first model call's prompt by default, without the answer", async () => {
    const { stdout } = await run(["context", "s"]);
    expect(stdout).to.include("Be brief.").and.include("First question").and.not.include("First answer");
    expect((await json(["context", "s", "--step", "2"])).messages[1].parts[0].content).to.equal("Second question");
  });

  const MISTAKES = [
    ["show s", /has 4 steps:\n {2}step 0: tool lookup/],
    ["show s 4", /its steps are 0 to 3/],
    ["show s 1 --step 2", /Two steps/],
    ["show s 1 --site loop", /not at the site "loop"/],
    ["context s --site loop", /step 2: .*\n {2}step 3: /],
    ["context s --site nowhere", /triage\n {2}loop/],
    ["context s 0", /not a model step/],
  ];
  for (const [line, message] of MISTAKES) {
    it(`explains the mistake in: ${line}`, async () => {
      const { code, stderr } = await run(line.split(" "));
      expect(code).to.equal(2);
      expect(stderr).to.match(message);
    });
  }
});
