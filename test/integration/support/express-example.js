import fs from "node:fs";
import path from "node:path";
import { startStandIn } from "../../../examples/support/stand-in.mjs";
import { ROOT, start } from "../../support/cli.js";
import { productionProject } from "./packages.js";

/** A copy of examples/express-server with its packages, and its stand-in provider running. */
export async function startExample() {
  const cwd = await productionProject({});
  fs.cpSync(path.join(ROOT, "examples/express-server"), cwd, { recursive: true });
  const provider = await startStandIn();
  const { baseURL: OPENAI_BASE_URL, apiKey: OPENAI_API_KEY } = provider.options;
  const env = { OPENAI_BASE_URL, OPENAI_API_KEY, NODE_NO_WARNINGS: "1" };
  const startServer = async (args = ["server.mjs"]) => {
    const server = start(process.execPath, args, { cwd, env: { ...env, PORT: "0" }, input: null });
    return { ...server, port: /:(\d+)\n/.exec((await server.printed("\n")).stdout)[1] };
  };
  return { cwd, env, startServer, stop: provider.stop };
}
