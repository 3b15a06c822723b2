import { spawn } from "node:child_process";
import { once } from "node:events";
import { start } from "../../support/cli.js";

const PORT = 18080;

/** Where the model is, inside the network. */
export const MODEL_URL = `http://127.0.0.1:${PORT}`;

/** Keeps the namespace alive, and hands over a listening socket in it whenever it is asked. */
const KEEPER = `
  process.on("message", () => {
    const server = require("node:net").createServer().listen(${PORT}, "127.0.0.1", () => {
      process.send("listening", server, () => server.close());
    });
  });
  process.send("ready");`;

/** A Linux network namespace that has only loopback, so that nobody's agent can reach anything but our model. */
export async function startNetwork() {
  const script = 'ip link set lo up && exec "$@"';
  const args = ["--map-root-user", "--net", "sh", "-c", script, "sh", process.execPath, "--eval", KEEPER];
  const env = { PATH: `${process.env.PATH}:/usr/sbin:/sbin` };
  const keeper = spawn("unshare", args, { env, stdio: ["ignore", "inherit", "inherit", "ipc"] });
  const [first] = await Promise.race([once(keeper, "message"), once(keeper, "exit")]);
  if (first !== "ready")
    throw new Error("These tests need unshare, nsenter and ip, and leave to make user namespaces.");

  const enter = ["nsenter", "--target", String(keeper.pid), "--user", "--net", "--preserve-credentials"];
  return {
    /** What to put before a command, to run it in the network. */
    enter,
    start: (command, options) => start(enter[0], [...enter.slice(1), ...command], options),
    /** Makes a server of this process listen at `MODEL_URL`. */
    async listen(server) {
      keeper.send("listen");
      const [, socket] = await once(keeper, "message");
      await once(server.listen(socket), "listening");
    },
    close: () => keeper.disconnect(),
  };
}
