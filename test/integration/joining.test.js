import fs from "node:fs";
import { expect } from "chai";
import { DirectoryStore } from "../../dist/exporters/stores/directory-store.js";
import { importFiles } from "../../dist/src/catalog/received/importing.js";
import { tempDir } from "../support/cli.js";
import { corpusPath } from "./support/corpus.js";

/** The SDK's own two spans hold no content, and no id that the other instrumentation has. */
const SESSIONS = { "openinference-anthropic+native--anthropic-stream": 3 };

function filesOf(capture) {
  const files = ["logs.pb", "traces.pb"].map((name) => corpusPath("captures", capture, name));
  return files.filter((file) => fs.existsSync(file));
}

/** Each session as the ids of its spans. */
async function imported(files) {
  const sessions = [];
  for await (const { spans } of importFiles(files, new DirectoryStore(tempDir()), { warn() {} })) {
    sessions.push(spans.map(({ spanId }) => spanId).join());
  }
  return sessions;
}

describe("joining what real instrumentations exported", () => {
  it("makes one session of each capture, alone or among all the others", async () => {
    const captures = fs.readdirSync(corpusPath("captures"));
    const isRefused = (name) =>
      JSON.parse(fs.readFileSync(corpusPath("captures", name, "meta.json"))).expected === "refused";
    const together = await imported(captures.flatMap(filesOf));
    const wrong = [];
    for (const capture of captures) {
      const alone = await imported(filesOf(capture));
      if (alone.length !== (SESSIONS[capture] ?? 1) && !isRefused(capture))
        wrong.push(`${capture} makes ${alone.length} sessions`);
      if (!alone.every((session) => together.includes(session))) wrong.push(`${capture} differs among the others`);
    }
    expect(captures).to.not.be.empty;
    expect(wrong).to.deep.equal([]);
  });
});
