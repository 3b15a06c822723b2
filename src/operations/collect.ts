import * as z from "zod";
import { DRAIN_TIMEOUT_MS, startReceiver } from "../../collector/receiver.js";
import { Redactor } from "../../exporters/redaction/redactor.js";
import { option } from "../base/advice.js";
import { prepareReceived } from "../catalog/received/prepare.js";
import { Indexer } from "./collect/indexer.js";
import { portNumber, redactionInput, redactionRules } from "./inputs.js";
import { hostInput, LOOPBACK, tokenIn } from "./listening.js";
import { defineOperation, type OperationContext } from "./operation.js";

const WARN_EVERY_MS = 60_000;
const MAX_KINDS_OF_WARNING = 100;

const input = redactionInput.extend({
  host: hostInput,
  port: portNumber,
  grpcPort: portNumber.optional(),
  tokenEnv: z.string().optional(),
});

/** It returns as soon as the ports are open, and the collector runs until the caller closes it. */
export const collect = defineOperation({
  name: "collect",
  summary: "Receive OTLP traces and logs into the store",
  effects: "writes",
  input,
  async run({ tokenEnv, ...options }, { store, env, onEvent }) {
    const token = tokenIn(env, tokenEnv);
    const prepare = prepareReceived(new Redactor(redactionRules(options), env));
    const warn = throttledWarning(onEvent);
    const receiver = await startReceiver({ ...options, token, writer: store.inbox.writer(), prepare, onProblem: warn });
    if (!token && !LOOPBACK.test(options.host)) {
      warn(`Anyone who can reach ${options.host} can add sessions. Require a token with ${option("tokenEnv")}.`);
    }
    const { url, port, grpcUrl = null, grpcPort = null, stored } = receiver;
    const indexer = new Indexer({ store, env }, () => stored.traces + stored.logs, warn);
    const close = async () => {
      const deadline = AbortSignal.timeout(DRAIN_TIMEOUT_MS);
      await receiver.close();
      await indexer.close(deadline);
    };
    return { address: { url, port, grpcUrl, grpcPort, store: store.location }, stored, close };
  },
});

/** A sender repeats its mistake with every batch, so each kind of warning is given once a minute. */
function throttledWarning(onEvent: OperationContext["onEvent"]): (message: string) => void {
  const given = new Set<string>();
  setInterval(() => given.clear(), WARN_EVERY_MS).unref();
  return (message) => {
    const kind = message.replace(/\d+/g, "");
    if (given.has(kind) || given.size >= MAX_KINDS_OF_WARNING) return;
    given.add(kind);
    onEvent({ type: "warning", message });
  };
}
