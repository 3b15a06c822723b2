import fs from "node:fs";
import path from "node:path";
import { CLI, ROOT, start } from "../../support/cli.js";
import { productionProject } from "./packages.js";

/** A copy of examples/express-server with its packages, and its stand-in provider running. */
export async function startExample() {
  const cwd = await productionProject({});
  fs.cpSync(path.join(ROOT, "examples/express-server"), cwd, { recursive: true });
  fs.cpSync(path.join(ROOT, "examples/support"), path.join(cwd, "../support"), { recursive: true });
  fs.mkdirSync(path.join(cwd, "node_modules/.bin"));
  fs.symlinkSync(CLI, path.join(cwd, "node_modules/.bin/rewind-otel"));
  const provider = start(process.execPath, ["provider.mjs"], { cwd });
  const { stdout } = await provider.printed("\n");
  const exported = [...stdout.matchAll(/(\w+)=(\S+)/g)].map(([, name, value]) => [name, value]);
  const env = { ...Object.fromEntries(exported), NODE_NO_WARNINGS: "1", npm_config_offline: "true" };
  const startServer = async (args = ["server.mjs"]) => {
    const server = start(process.execPath, args, { cwd, env: { ...env, PORT: "0" }, input: null });
    return { ...server, port: /:(\d+)\n/.exec((await server.printed("\n")).stdout)[1] };
  };
  return { cwd, env, startServer, stop: () => provider.child.kill() };
}
