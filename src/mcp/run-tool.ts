/** Runs the operation behind a tool call, with what the user fixed when starting the server. */
import type { Store } from "../../exporters/stores/store.js";
import { asNumber, asObject, asString, definedFields, type JsonObject } from "../base/json.js";
import { setAt, valueAt } from "../base/json-path.js";
import type { SpendingLimits } from "../operations/inputs.js";
import { type Operation, type OperationEvent, runOperation } from "../operations/operation.js";
import { type AgentOutput, quietRunner } from "../operations/quiet-agent.js";
import type { RerunContext } from "../operations/rerun.js";
import { spentBySaved } from "../operations/shared-budget.js";
import { assertInStore } from "../operations/stored-only.js";
import type { ServerSettings } from "./settings.js";
import type { ToolRow } from "./tool-table.js";
import { shapeOf } from "./tools.js";

const OFFLINE_SECONDS = 120;

export interface CallHooks {
  signal: AbortSignal;
  onEvent(event: OperationEvent): void;
  onAgentEnd(output: AgentOutput): void;
}

export async function runTool(row: ToolRow, given: JsonObject, settings: ServerSettings, hooks: CallHooks) {
  const { env, agent, live } = settings;
  for (const selector of [given.session, given.other, given.sessions].flat())
    if (typeof selector === "string") await assertInStore(selector, settings.store);
  const input = withFixed(row, given, settings);

  const run = async (store: Store): Promise<unknown> => {
    hooks.signal.throwIfAborted();
    const { signal, release } = withTimeLimit(row, given, hooks);
    const runner = agent && quietRunner(agent, env, hooks.onAgentEnd);
    const context: RerunContext = {
      store,
      env,
      runner,
      scorer: live?.scorer,
      signal,
      kill: signal,
      onEvent: hooks.onEvent,
    };
    return runOperation(row.operation as Operation<unknown, unknown>, input, context).finally(release);
  };
  const { budgetAt } = row;
  if (!budgetAt || !live) return run(settings.store);
  const runWithin = async (store: Store, left: SpendingLimits) => {
    // A job that is resumed counts what it spent before against its limits.
    const before = await spentBySaved(row.operation.name, asString(given.resume), store);
    for (const [name, amount] of Object.entries(definedFields(left))) {
      const path = `${budgetAt}.${name}`;
      const most = amount + (name === "maxUsd" ? (before.costUsd ?? 0) : before.tokensSpent);
      if (most > 0) setAt(input, path, Math.min(most, asNumber(valueAt(input, path)) ?? most));
    }
    return run(store);
  };
  return given.dryRun ? runWithin(settings.store, live.budget.left) : live.budget.spend(settings.store, runWithin);
}

function withFixed(row: ToolRow, given: JsonObject, { fixed, live }: ServerSettings): JsonObject {
  const goal = live?.goal && { ...definedFields(live.goal), ...asObject(given.goal) };
  const merged = Object.entries(fixed).map(([name, value]) => [
    name,
    Array.isArray(value) ? value.concat(given[name] as string[]).filter(Boolean) : (given[name] ?? value),
  ]);
  const all = Object.entries({ ...given, ...Object.fromEntries(merged), goal: goal ?? given.goal });
  return Object.fromEntries(all.filter(([name, value]) => shapeOf(row)[name] && value !== undefined));
}

/** A change to the agent may make it hang, and its output then says where. */
function withTimeLimit({ operation, budgetAt }: ToolRow, given: JsonObject, { signal, onEvent }: CallHooks) {
  const isOffline = operation.effects === "runs-agent" && !budgetAt;
  const seconds = asNumber(given.timeoutSeconds) ?? (isOffline ? OFFLINE_SECONDS : undefined);
  const limit = new AbortController();
  const stop = () => {
    onEvent({ type: "warning", message: `It was stopped after ${seconds} s. For longer, give timeoutSeconds.` });
    limit.abort();
  };
  const timer = seconds === undefined ? undefined : setTimeout(stop, seconds * 1000);
  return { signal: AbortSignal.any([signal, limit.signal]), release: () => clearTimeout(timer) };
}
