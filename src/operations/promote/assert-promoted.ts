import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { ConfigurationError } from "../../base/errors.js";
import { runAgentOf } from "../../cli/agent-run/fork-agent.js";
import { DriftError } from "../../engine/drift.js";
import { withReport } from "../../library/testing/assert-replay.js";
import { replayAgent } from "../../runners/command/replay-agent.js";
import type { Session } from "../../session/session.js";
import { Fixture } from "../fixtures/fixture.js";
import { isUpdating, updateAdvice, updateFixture } from "../fixtures/update-fixture.js";
import { checkReplay, isAtEdit } from "./check-replay.js";
import type { PromotedTest } from "./promoted-test.js";
import { agentOf } from "./test-agent.js";

/**
 * What a test written by `promote` calls, with its own `import.meta.url`. Under `REWIND_MODE=update` the agent goes
 * live from its first difference, and the new session is kept only if this test passes on it.
 */
export async function assertPromoted(testUrl: string, test: PromotedTest): Promise<void> {
  const home = path.dirname(fileURLToPath(testUrl));
  const folder = path.resolve(home, test.session);
  const fixture = new Fixture(path.basename(folder), path.dirname(folder));
  const session = fixture.read();
  if (!session) {
    throw new ConfigurationError(`This test's session is missing from ${folder}.`, {
      next: "Restore it from git, or promote a session again with --force.",
    });
  }
  const root = fs.realpathSync(path.resolve(home, test.cwd));
  const agent = agentOf(test, root);
  const check = async (kept: Session) => checkReplay(test, root, kept, await replayAgent(kept, agent));
  try {
    await (isUpdating() ? updateFixture(fixture.id, fixture, session, runAgentOf(agent), { check }) : check(session));
  } catch (error) {
    throw withReport(error, adviceFor(error, session));
  }
}

/** Going by the usual advice would be the wrong way to deal with a fix that is missing. */
function adviceFor(error: unknown, session: Session): string | undefined {
  const isFix = error instanceof DriftError && isAtEdit(error.drift, session) && !isUpdating();
  if (!isFix) return updateAdvice();
  return `This request was edited in a fork, and the agent must now send it itself: is the fix in its code?\n${updateAdvice()}`;
}
