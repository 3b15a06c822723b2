import { CLI } from "../../support/cli.js";

/** Runs `send(url)` while `collect` listens at that URL in the network, and gives its result. */
export async function whileCollecting(network, cwd, send) {
  const receiver = network.start([process.execPath, CLI, "collect", "--port", "0", "--json"], { cwd });
  try {
    return await send(JSON.parse((await receiver.printed("}\n")).stdout).url);
  } finally {
    receiver.child.kill();
    await receiver.done;
  }
}
