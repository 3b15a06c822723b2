import { RewindError } from "../base/errors.js";
import { describeAdapterReplay } from "../operations/adapters/describe-replay.js";
import { type AdaptersInput, replayAdapters as operation } from "../operations/replay-adapters.js";
import { type Cli, ExitCode } from "./cli.js";

/** `replay --adapters`. */
export async function replayWithModule(
  cli: Cli,
  session: string,
  adapters: string,
  options: Omit<AdaptersInput, "session" | "adapters">,
): Promise<void> {
  if (cli.agentCommand.length > 0) {
    throw new RewindError("BAD_INPUT", "--adapters runs no agent.", { next: 'Leave out the command after "--".' });
  }
  const result = await guardProcess(cli, () => cli.run(operation, { ...options, session, adapters }));
  const { divergence } = result;
  const [first = "", ...rest] = describeAdapterReplay(result);
  const showsFingerprints = divergence?.reason === "output-differs" || divergence?.reason === "adapter-threw";
  if (showsFingerprints && !options.showValues) rest.push(cli.out.paint("dim", "Add --show-values to see the values."));
  cli.printResult(result, () => [divergence ? cli.out.paint("red", first) : first, ...rest].join("\n"));
  if (divergence) cli.exitCode = ExitCode.drift;
}

/** Adapters run in our process. They must neither print into our JSON, nor end the process with a code that means a match. */
export async function guardProcess<T>(cli: Cli, work: () => Promise<T>): Promise<T> {
  const { write } = process.stdout;
  const onExit = () => {
    cli.err.print(`${cli.err.paint("red", "error:")} An adapter ended the process, or never gave its output.`);
    process.exitCode = ExitCode.badInput;
  };
  process.once("exit", onExit);
  if (cli.json) process.stdout.write = process.stderr.write.bind(process.stderr);
  try {
    return await work();
  } finally {
    process.stdout.write = write;
    process.off("exit", onExit);
  }
}
