import { execFile } from "node:child_process";
import { hash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { ROOT } from "../../support/cli.js";
import { installConda, installOnce } from "../support/install.js";

const run = promisify(execFile);
const BUILDER = "go.opentelemetry.io/collector/cmd/builder@v0.165.0";
const MANIFEST = path.join(ROOT, "test/real/collector/builder.yaml");

/** Gives the path of an OpenTelemetry Collector, built from its Go modules. */
export async function installCollector() {
  const name = `otelcol-${hash("sha256", BUILDER + fs.readFileSync(MANIFEST)).slice(0, 16)}`;
  const folder = await installOnce(name, async (cwd) => {
    const env = { ...process.env, CGO_ENABLED: "0" };
    await run("go", ["version"]).catch(async () => {
      const go = await installConda("TEST_GO", "go", "go-nocgo=1.26");
      env.PATH = [path.dirname(go), env.PATH].join(path.delimiter);
    });
    await run("go", ["run", BUILDER, "--config", MANIFEST], { cwd, env });
  });
  return path.join(folder, "build/otelcol");
}
