import { counted } from "../../base/quantities.js";
import { safeLine } from "../../base/safe-text.js";
import { PACK_LIMITS, unpack } from "../../operations/pack.js";
import type { Declare } from "../cli.js";

export const declare: Declare = (command, cli) => {
  command
    .argument("<file>", `a pack, of at most ${PACK_LIMITS}`)
    .option("--id <id>", "store it under this id (default: the one it was packed with)")
    .action(async (file: string, options: object) => {
      const summary = await cli.run(unpack, { file, ...options });
      const done = `Unpacked "${summary.id}" (${counted(summary.stepCount, "step")}) into ${safeLine(summary.path)}.`;
      cli.printResult(summary, () => `${done}\nnext: ${cli.suggest("inspect", summary.id)}`);
    });
};
