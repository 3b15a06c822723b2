import { ConfigurationError } from "../../base/errors.js";
import type { ProviderClient } from "../../providers/sdk-clients.js";
import type { Work } from "../../runners/function/function-runner.js";
import { createContext } from "./context.js";
import { checkHarness, type Tools } from "./define.js";

export interface Binding {
  client: ProviderClient | undefined;
  /** The preset's tools. An agent's own come first. */
  tools: Tools | undefined;
  /** Whether tools may really run. Replay needs only their names. */
  recording: boolean;
}

/** A harness or an agent, ready to be called in a run. */
export function bindHarness(runnable: unknown, { client, tools: shared, recording }: Binding): Work {
  const agent =
    typeof runnable === "object" && runnable !== null ? (runnable as { tools?: Tools; harness?: unknown }) : undefined;
  const harness = checkHarness(agent ? agent.harness : runnable);
  const { declaredTools = {} } = harness as { declaredTools?: Tools };
  const passed = { ...shared, ...agent?.tools };
  const missing = Object.keys(declaredTools).filter((name) => !Object.hasOwn(passed, name));
  if (recording && missing.length > 0) {
    throw new ConfigurationError(`The harness was defined with tools that were never passed: ${missing.join(", ")}.`, {
      next: "Run defineAgent({ tools, harness }), or pass tools to the preset.",
    });
  }
  const tools = { ...declaredTools, ...passed };
  return (scope, input) => harness(createContext({ scope, input, client, tools }));
}
