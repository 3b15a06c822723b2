import fs from "node:fs";
import path from "node:path";
import { ROOT, tempDir } from "../support/cli.js";
import { INSTALL_TIMEOUT_MS } from "./support/corpus.js";
import { followGuide } from "./support/guide.js";
import { runMinio } from "./support/minio.js";
import { installPacked } from "./support/packed.js";
import { newEnvironment, OFFLINE } from "./support/pytest.js";

describe("each guide, from a folder with only the packed package", function () {
  this.timeout(INSTALL_TIMEOUT_MS);
  let minio;
  let env;

  // What the guides take for granted: a registry, a bucket and an active virtual environment.
  before(async () => {
    minio = await runMinio();
    const folders = [await newEnvironment(), process.execPath].map((program) => path.dirname(program));
    env = {
      ...Object.fromEntries(
        Object.entries(process.env).filter(([name]) => /^npm_config_registry$|CERT|_PROXY$/i.test(name)),
      ),
      ...minio.env,
      ...OFFLINE,
      PATH: [...folders, process.env.PATH].join(path.delimiter),
      XDG_CACHE_HOME: tempDir(),
      npm_config_loglevel: "error",
      npm_config_update_notifier: "false",
    };
  });
  after(() => minio?.stop());

  for (const name of fs.readdirSync(path.join(ROOT, "docs/guides"))) {
    it(`${name} prints what it shows`, async () => {
      await followGuide(`docs/guides/${name}`, { cwd: (await installPacked()).dir, env });
    });
  }
});
