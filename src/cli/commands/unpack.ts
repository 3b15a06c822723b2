import type { Command } from "commander";
import { PACK_LIMITS } from "../../../exporters/pack/pack-format.js";
import { counted } from "../../base/quantities.js";
import { unpackSession } from "../../catalog/packing.js";
import { summarize } from "../../inspect/summary.js";
import type { Cli } from "../cli.js";
import { safeLine } from "../terminal.js";

export function declare(command: Command, cli: Cli): void {
  command
    .argument("<file>", `a pack, of at most ${PACK_LIMITS}`)
    .option("--id <id>", "store it under this id (default: the one it was packed with)")
    .action(async (file: string, options: { id?: string }) => {
      const summary = await summarize(await unpackSession(file, cli.store, options.id));
      const { id, stepCount, path, integrity } = summary;
      if (integrity === "unsealed") cli.warn(`Session "${id}" is unsealed: its run was killed or had not ended.`);
      const done = `Unpacked "${id}" (${counted(stepCount, "step")}) into ${safeLine(path)}.`;
      cli.printResult(summary, () => `${done}\nnext: ${cli.suggest("inspect", id)}`);
    });
}
