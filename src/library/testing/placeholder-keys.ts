import { usualKeys } from "../../providers/registry.js";
import { missingSecrets } from "../../runners/command/replay-env.js";
import type { Facts } from "../../session/facts.js";

/** How many replays are using each variable that we set. */
const users = new Map<string, number>();

/** An SDK will not start without a key, so the missing ones have placeholders for as long as any replay needs them. */
export async function withPlaceholderKeys<T>(facts: Facts, work: () => Promise<T>): Promise<T> {
  const { secretEnv = usualKeys([], {}), sharedSecrets } = facts;
  const added = missingSecrets({ secretEnv, sharedSecrets }, process.env);
  const names = [...new Set([...Object.keys(added), ...secretEnv.filter((name) => users.has(name))])];
  Object.assign(process.env, added);
  for (const name of names) users.set(name, (users.get(name) ?? 0) + 1);
  try {
    return await work();
  } finally {
    for (const name of names) {
      users.set(name, (users.get(name) ?? 1) - 1);
      if (users.get(name) === 0 && users.delete(name)) delete process.env[name];
    }
  }
}
