import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { assertConfig } from "../../base/assertions.js";
import { tellUser } from "../../base/tell-user.js";
import { DriftError } from "../../engine/drift.js";
import { Fixture } from "../../operations/promote/fixture.js";
import {
  checkReplay,
  IN_GOAL_VARIABLE,
  isAtEdit,
  type PromotedTest,
  testRequest,
  testRunner,
} from "../../operations/promote/promoted-test.js";
import { replaySession } from "../../runners/run-session.js";
import type { Session } from "../../session/session.js";
import { withReport } from "../explain-error.js";
import { isUpdating, updateAdvice, updateFixture } from "./update-fixture.js";

/**
 * What a test written by `promote` calls, with its own `import.meta.url`. Under `REWIND_MODE=update` the agent goes
 * live from its first difference, and the new session is kept only if this test passes on it.
 */
export function assertPromoted(testUrl: string, test: PromotedTest): Promise<void> {
  return runPromoted(testUrl, test, {});
}

/** For a test in Python: `python` is the one that runs it. */
export async function runPromoted(testUrl: string, test: PromotedTest, { python }: { python?: string }): Promise<void> {
  if (process.env[IN_GOAL_VARIABLE])
    return tellUser("A promoted test does not run inside the goal command of another.");
  const home = path.dirname(fileURLToPath(testUrl));
  const folder = path.resolve(home, test.session);
  const fixture = new Fixture(path.basename(folder), path.dirname(folder));
  const session = fixture.read();
  const next = "Restore it from git, or promote a session again with --force.";
  assertConfig(session, `This test's session is missing from ${folder}.`, next);
  const place = { root: fs.realpathSync(path.resolve(home, test.cwd)), env: process.env, python };
  const runner = testRunner(test, place);
  const request = { ...testRequest(test), notify: tellUser };
  const check = async (kept: Session) => {
    const onSkip = kept === session ? tellUser : undefined;
    await checkReplay(test, { ...place, onSkip }, kept, await replaySession(runner, kept, request));
  };
  try {
    await (isUpdating() ? updateFixture(fixture.id, fixture, session, runner, { ...request, check }) : check(session));
  } catch (error) {
    // The usual advice alone would be the wrong way to deal with a fix that is missing.
    const lacksFix = error instanceof DriftError && isAtEdit(error.drift, session) && !isUpdating();
    const question =
      "This request was edited in a fork, and the agent must now send it itself: is the fix in its code?";
    const advice = lacksFix ? `${question}\n${updateAdvice()}` : updateAdvice();
    // An update is served from this session too, and would stop at the same place.
    const cannotServe = error instanceof DriftError && error.drift.reason === "effect";
    throw withReport(error, cannotServe ? "Record the agent again, and promote that session with --force." : advice);
  }
}
