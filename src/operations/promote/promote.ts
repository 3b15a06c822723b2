import fs from "node:fs";
import path from "node:path";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import { checkSessionId } from "../../../exporters/stores/session-id.js";
import { shellWords } from "../../base/command-line.js";
import { messageOf, RewindError } from "../../base/errors.js";
import { scannedCopy } from "../../catalog/packing.js";
import { exitCodeOf } from "../../cli/agent-run/launch.js";
import { goalTest } from "../../explore/goals.js";
import { APIS } from "../../providers/registry.js";
import { replayAgent } from "../../runners/command/replay-agent.js";
import { redactedWords } from "../../runners/preload/identity.js";
import { readSession, type Session } from "../../session/session.js";
import { Fixture } from "../fixtures/fixture.js";
import { checkReplay, isAtEdit } from "./check-replay.js";
import { realPath, relativePath } from "./portable.js";
import type { PromotedTest } from "./promoted-test.js";
import { agentOf } from "./test-agent.js";
import { type Runner, testSource } from "./test-source.js";

export interface Promotion {
  out: string;
  name: string;
  runner: Runner;
  force: boolean;
  test: Omit<PromotedTest, "session" | "cwd" | "fromStep" | "exitCode">;
}

export interface Promoted {
  file: string;
  session: string;
  test: PromotedTest;
  /** The edited step whose request the agent does not send yet. Until it does, the test fails. */
  awaitsFixAtStep: number | null;
}

/** Tries the test, and writes it unless it fails for some reason other than that a fork's edit is not in the code yet. */
export async function promote(original: Session, promotion: Promotion): Promise<Promoted> {
  const { name, runner, force } = promotion;
  const root = process.cwd();
  const file = realPath(path.resolve(promotion.out, `${checkSessionId(name)}.test.mjs`));
  const home = path.dirname(file);
  const fixture = new Fixture(name, path.join(home, "recordings"));
  const taken = force ? undefined : [file, fixture.folder].find((one) => fs.existsSync(one));
  if (taken) {
    throw new RewindError("BAD_INPUT", `${relativePath(root, taken)} exists already.`, {
      next: "Choose another --name, or add --force to replace the test and its session.",
    });
  }
  if (promotion.test.goals) goalTest(promotion.test.goals);
  refuseUnfinished(original);
  refuseSecrets(original, promotion.test);

  const { files } = scannedCopy(original);
  const session = readSession(files, APIS);
  const planned = {
    session: relativePath(home, fixture.folder),
    cwd: relativePath(home, root),
    ...promotion.test,
    fromStep: (promotion.test.goals ?? promotion.test.scorer) ? forkStepOf(session) : undefined,
  };
  const { test, awaitsFixAtStep } = await tryOut(planned, root, session);
  try {
    await fixture.adopt(files);
    fs.writeFileSync(file, testSource(runner, name, test));
  } catch (cause) {
    const next = "Choose another folder with --out.";
    throw new RewindError("BAD_INPUT", `Cannot write the test to ${promotion.out}: ${messageOf(cause)}`, {
      next,
      cause,
    });
  }
  return { file, session: fixture.folder, test, awaitsFixAtStep };
}

async function tryOut(planned: PromotedTest, root: string, session: Session) {
  const strict = await replayAgent(session, agentOf(planned, root));
  const replay = isAtEdit(strict.drift, session) ? await replayAgent(session, agentOf(planned, root, false)) : strict;
  // A run may be meant to end badly, as when it refuses an order. A crash that the code has since mended is not.
  const exitCode = exitCodeOf(replay.exit);
  const isAsRecorded = session.facts.exit !== undefined && exitCode === exitCodeOf(session.facts.exit);
  const test = { ...planned, exitCode: isAsRecorded && exitCode !== 0 ? exitCode : undefined };
  await checkReplay(test, root, session, replay);
  return { test, awaitsFixAtStep: strict.drift?.step ?? null };
}

/** Goals judge a fork from its fork step on. The test keeps the number, since a refreshed session is no fork. */
function forkStepOf({ steps, facts }: Session): number | undefined {
  return (facts.parent && (steps.findLast(({ forkPoint }) => forkPoint)?.step ?? facts.parent.step)) || undefined;
}

/** The file is made to be committed, and a placeholder in it would not work. */
function refuseSecrets({ facts }: Session, { command = [], goals, ignore }: Promotion["test"]): void {
  const redactor = new Redactor(facts.rules);
  const texts = [...Object.values(goals ?? {}), ...Object.values(ignore ?? {})].flat().map(String);
  const redacted = [...redactedWords(command, redactor), ...texts.map((text) => redactor.text(text))];
  const at = [...command, ...texts].findIndex((word, index) => word !== redacted[index]);
  if (at < 0) return;
  const place = shellWords(at < command.length ? redacted.slice(0, at + 1) : redacted.slice(at, at + 1));
  throw new RewindError("BAD_INPUT", `This holds a secret, which the test file would then hold too: ${place}`, {
    next: "Leave it out, or let the agent read it from an environment variable.",
  });
}

function refuseUnfinished({ id, facts }: Session): void {
  if (facts.stopped === undefined) return;
  throw new RewindError("BAD_INPUT", `Session "${id}" is unfinished, so no test could pass on it. ${facts.stopped}`, {
    next: "Fork again, and promote a child that ran to its end.",
  });
}
