import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { rewind, tempDir, writeFiles } from "../support/cli.js";
import { corpusPath, INSTALL_TIMEOUT_MS, installedAgents, settingsFor } from "./support/corpus.js";

const NOWHERE = "http://127.0.0.1:9";

describe("replay from third-party spans", () => {
  let cwd;
  before(async function () {
    this.timeout(INSTALL_TIMEOUT_MS);
    cwd = await installedAgents();
    const weather = fs.readFileSync(path.join(cwd, "apps/weather.mjs"), "utf8");
    fs.cpSync(path.join(cwd, "apps"), path.join(cwd, "edited"), { recursive: true });
    writeFiles(cwd, { "edited/weather.mjs": weather.replace("terse", "chatty") });
  });

  for (const name of fs.readdirSync(corpusPath("captures"))) {
    const file = (base) => corpusPath("captures", name, base);
    const { app, expected } = JSON.parse(fs.readFileSync(file("meta.json"), "utf8"));
    const script = `${app.replace(".langfuse", "")}.mjs`;

    it(`${name}: ${expected}, and a changed system prompt is drift if the spans kept it`, async () => {
      const env = { ...settingsFor(script, NOWHERE), REWIND_STORE: tempDir() };
      const files = ["traces.json", "logs.json"].map(file).filter((one) => fs.existsSync(one));
      const imported = await rewind(["import", ...files, "--id", "s"], { env });
      expect(imported.code, imported.stderr).to.equal(0);

      const replay = (folder) => rewind(["replay", "s", "--", "node", `${folder}/${script}`], { cwd, env });
      const same = await replay("apps");
      if (expected === "refused") {
        expect(same.code, same.stderr).to.equal(3);
        expect(same.stderr).to.include("cannot be served");
        return;
      }
      expect(same, same.stderr).to.include({ code: 0, stdout: fs.readFileSync(file("stdout.txt"), "utf8") });
      if (!files.some((one) => fs.readFileSync(one, "utf8").includes("terse"))) return;
      const edited = await replay("edited");
      expect(edited.code, edited.stderr).to.equal(3);
      expect(edited.stderr).to.include("[-terse-]{+chatty+}");
    });
  }
});
