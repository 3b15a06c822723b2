import fs from "node:fs";
import path from "node:path";
import { ROOT, tempDir, writeFiles } from "../support/cli.js";
import { linkPackages } from "../support/link-packages.js";
import { typeCheck } from "../support/type-check.js";

const PROGRAMS = { openai: "openai.ts", "@anthropic-ai/sdk": "anthropic.ts" };

/** Our package is copied: through a link, the compiler would find the SDKs that we develop with. */
function projectWith(sdks) {
  const dir = tempDir();
  const installed = path.join(dir, "node_modules/rewind-otel");
  fs.cpSync(path.join(ROOT, "dist/types"), path.join(installed, "dist/types"), { recursive: true });
  fs.copyFileSync(path.join(ROOT, "package.json"), path.join(installed, "package.json"));
  fs.cpSync(path.join(ROOT, "test/types/programs"), dir, { recursive: true });
  writeFiles(dir, { "package.json": '{ "type": "module" }' });
  linkPackages(dir, ["@types/node", ...sdks]);
  return dir;
}

describe("the declarations", () => {
  for (const sdks of [["openai", "@anthropic-ai/sdk"], ["openai"], ["@anthropic-ai/sdk"], []]) {
    it(`carry types with ${sdks.join(" and ") || "no SDK"} installed`, () =>
      typeCheck(projectWith(sdks), ["no-sdk.ts", ...sdks.map((sdk) => PROGRAMS[sdk])]));
  }
});
