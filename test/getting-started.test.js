import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { marked } from "marked";
import { CLI, project, ROOT, start, writeFiles } from "./support/cli.js";
import { nonce, startProvider } from "./support/servers.js";

const page = fs.readFileSync(path.join(ROOT, "docs/getting-started.md"), "utf8");
const blocks = marked.lexer(page).filter(({ type }) => type === "code");

const answer = ({ messages }) =>
  `${JSON.stringify(messages[0]).includes("30 days") ? "No, it is past 30 days" : "Of course"} (${nonce()})`;

describe("docs/getting-started.md", () => {
  it("works as written, goes live twice, and ends in a test that holds the fix", async () => {
    const provider = await startProvider(answer);
    const [{ text: source }, ...steps] = blocks;
    const cwd = project({ "agent.mjs": source });
    const shell = (line) => {
      const command = line.replace("npx rewind-otel", 'node "$REWIND_CLI"');
      return start("sh", ["-c", command], { cwd, env: { ...provider.env, REWIND_CLI: CLI } }).done;
    };

    const outputs = [];
    for (const { lang, text } of steps) {
      if (lang === "diff") {
        const [before, after] = text.split("\n").map((line) => line.slice(1));
        writeFiles(cwd, { "agent.mjs": source.replace(before, after) });
        continue;
      }
      for (const line of text.split("\n")) {
        const { code, stdout, stderr } = await shell(line);
        expect(code, `${line}\n${stdout}${stderr}`).to.equal(line.includes(" diff ") ? 1 : 0);
        outputs.push(stdout);
      }
    }
    expect(outputs[1]).to.equal(outputs[0]).and.include("Of course");
    expect(provider.requests).to.have.length(2);

    writeFiles(cwd, { "agent.mjs": source });
    expect((await shell(steps.at(-1).text.split("\n").at(-1))).stdout).to.include("Drift at step 1");
  });
});
