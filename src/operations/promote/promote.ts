import fs from "node:fs";
import path from "node:path";
import * as z from "zod";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import { checkSessionId } from "../../../exporters/stores/session-id.js";
import { option } from "../../base/advice.js";
import { assertInput } from "../../base/assertions.js";
import { PROGRAM, shellWords } from "../../base/command-line.js";
import { messageOf, RewindError } from "../../base/errors.js";
import { scannedCopy } from "../../catalog/packing.js";
import { DriftError } from "../../engine/drift.js";
import { type Goals, goalTest } from "../../explore/goals.js";
import { filesRead } from "../../inspect/inputs-read.js";
import { describeSteps } from "../../inspect/row-id.js";
import { wasMadeUp } from "../../inspect/totals.js";
import { systemTextOf } from "../../providers/messages.js";
import type { ModelRequest } from "../../providers/provider.js";
import { replaySession } from "../../runners/run-session.js";
import { effectOptions, exitCodeOf } from "../../runners/runner.js";
import { originalRequestOf } from "../../session/exact-step.js";
import { redactedWords } from "../../session/portable.js";
import { refuseUnreplayable } from "../../session/replayable.js";
import { readSession, type Session } from "../../session/session.js";
import { warnOfRepeats } from "../agent.js";
import { turnInput } from "../inputs.js";
import { installCommand } from "../install-advice.js";
import { defineOperation } from "../operation.js";
import { liveInput, openRerun, rerunInput, withDetails } from "../rerun.js";
import { askAgain, callsToAskAgain } from "./ask-again.js";
import { Fixture } from "./fixture.js";
import { checkReplay, isAtEdit, type PromotedTest, type TestPlace, testRequest, testRunner } from "./promoted-test.js";
import { isPythonAgent, localPython, pytestFor } from "./python-agent.js";
import {
  namesOutsideFile,
  portableWord,
  realPath,
  relativePath,
  TEST_FRAMEWORKS,
  type TestFramework,
  testFileName,
  testSource,
} from "./test-source.js";

export const FRAMEWORK_NAMES = [...Object.keys(TEST_FRAMEWORKS), "pytest"] as TestFramework[];

/** Tries the test, and writes it unless it fails for some reason other than that a fork's edit is not in the code yet. */
export const promote = defineOperation({
  name: "promote",
  summary: "Keep a session as a regression test",
  effects: "runs-agent",
  input: rerunInput.extend({
    out: z.string().min(1, "it is empty"),
    runner: z.enum(FRAMEWORK_NAMES).optional(),
    name: z.string().optional(),
    force: z.boolean().optional(),
    goal: z.custom<Goals>().optional(),
    scorer: z.string().optional(),
    drift: z.enum(["strict", "live"]).optional(),
    ...liveInput.pick({ toolMiss: true, baseUrl: true }).shape,
    ...turnInput,
  }),
  async run(input, context) {
    const { session: original, agent } = await openRerun(input, context);
    refuseUnreplayable(original);
    const noAgent = "promote needs the agent. A command stored in a session is never run.";
    assertInput(agent, noAgent, "Give its command, or a handler.");
    const warn = (message: string) => context.onEvent({ type: "warning", message });
    warnOfRepeats(context, original);
    const { drift, toolMiss, baseUrl, turn } = input;
    const needsLive = `${option("toolMiss")} and ${option("baseUrl")} need ${option("drift", "live")}.`;
    assertInput(drift === "live" || (toolMiss ?? baseUrl) === undefined, needsLive);

    // The id of a received session is a label from outside, and need not be a file name.
    const { out, goal: goals, name = new Fixture(original.id, ".").id } = input;
    const { runner = isPythonAgent(agent, original) ? "pytest" : "node" } = input;
    const python = runner === "pytest" ? localPython(agent) : undefined;
    const root = process.cwd();
    const file = realPath(path.resolve(out, testFileName(runner, checkSessionId(name))));
    const home = path.dirname(file);
    const fixture = new Fixture(name, path.join(home, "recordings"));
    const [shownFile, shownFolder] = [relativePath(root, file), relativePath(root, fixture.folder)];
    const taken = [shownFile, shownFolder].find((one) => fs.existsSync(one));
    const replace = `Choose another ${option("name")}, or add ${option("force")} to replace the test and its session.`;
    assertInput(input.force || !taken, `${taken} exists already.`, replace);

    const portable = (word: string) => portableWord(word, root);
    const { ignore: paths, ignorePattern: patterns, ignoreHeader: headers, allowHost, ignoreHost } = agent;
    const planned: PromotedTest = {
      session: relativePath(home, fixture.folder),
      cwd: relativePath(home, root),
      command: agent.command?.map((word, index) => (index === 0 && python ? "python" : portable(word))),
      handler: agent.handler && portable(agent.handler),
      proxy: agent.proxy || undefined,
      ignore: (paths ?? patterns ?? headers) && {
        paths: paths?.slice(),
        patterns: patterns?.slice(),
        headers: headers?.slice(),
      },
      allowHosts: allowHost?.slice(),
      ignoreHosts: ignoreHost?.slice(),
      turn,
      ...effectOptions(input),
      goals,
      scorer: input.scorer && portable(input.scorer),
      fromStep: (goals ?? input.scorer) ? firstJudgedStep(original) : undefined,
    };
    if (goals) goalTest(goals);
    const { stopped } = original.facts;
    const unfinished = `Session "${original.id}" is unfinished, so no test could pass on it. ${stopped}`;
    assertInput(stopped === undefined, unfinished, "Fork again, and promote a child that ran to its end.");
    refuseSecrets(original, planned);

    const place = { root, env: context.env, python };
    const { kept, files, test, awaitsFixAtStep } = await tryOut(planned, place, original).catch(async (error) => {
      if (!(error instanceof DriftError)) throw error;
      const calls = await callsToAskAgain(original, error.drift, turn);
      if (drift !== "live" && !calls) throw error;
      if (drift !== "live") {
        warn(`${calls} To ask them and keep the answers in the test, add ${option("drift", "live")}.`);
        throw error;
      }
      if (calls) context.onEvent({ type: "notice", message: calls });
      const live = { store: context.store, signal: context.signal, toolMiss, baseUrl };
      return tryOut(planned, place, await askAgain(original, planned, place, live));
    });
    try {
      await fixture.adopt(files);
      fs.writeFileSync(file, testSource(runner, name, test));
    } catch (cause) {
      const next = `Choose another folder with ${option("out")}.`;
      throw new RewindError("BAD_INPUT", `Cannot write the test to ${out}: ${messageOf(cause)}`, { next, cause });
    }
    const note = awaitsFixAtStep !== undefined && turn === undefined && sharedPromptNote(kept);
    const { command, install } = runner === "pytest" ? await pytestFor(agent, place) : nodeRunnerFor(runner, file);
    const needs = install && `The test imports ${PROGRAM}, so install it there: ${install}`;
    const warnings = [...(note ? [note] : []), ...warningsOf(kept, test), ...(needs ? [needs] : [])];
    warnings.forEach(warn);
    const result = {
      id: original.id,
      file,
      session: fixture.folder,
      runner,
      run: shellWords([...command, shownFile]),
      passes: awaitsFixAtStep === undefined,
      warnings,
    };
    return withDetails(result, { awaitsFixAtStep, written: [shownFile, shownFolder] });
  },
});

/** `awaitsFixAtStep` is the edited step whose request the agent does not send yet. Until it does, the test fails. */
async function tryOut(planned: PromotedTest, place: TestPlace, kept: Session) {
  const { files } = scannedCopy(kept);
  const session = readSession(files, kept.apis);
  const replay = (sentOnly: boolean) =>
    replaySession(testRunner(planned, place), session, { ...testRequest(planned), sentOnly });
  const strict = await replay(true);
  const replayed = isAtEdit(strict.outcome.drift, session) ? await replay(false) : strict;
  // A run may be meant to end badly, as when it refuses an order. A crash that the code has since mended is not.
  const exitCode = exitCodeOf(replayed.outcome.exit);
  const isAsRecorded = session.facts.exit !== undefined && exitCode === exitCodeOf(session.facts.exit);
  const test = { ...planned, exitCode: isAsRecorded && exitCode !== 0 ? exitCode : undefined };
  await checkReplay(test, place, session, replayed);
  return { kept, files, test, awaitsFixAtStep: strict.outcome.drift?.step };
}

/** Goals judge a fork from its fork step on. The test keeps the number, since a refreshed session is no fork. */
function firstJudgedStep({ steps, facts }: Session): number | undefined {
  return (facts.parent && (steps.findLast(({ forkPoint }) => forkPoint)?.step ?? facts.parent.step)) || undefined;
}

/** The file is made to be committed, and a placeholder in it would not work. */
function refuseSecrets({ facts }: Session, { command = [], goals, ignore }: PromotedTest): void {
  const redactor = new Redactor(facts.rules);
  const texts = [...Object.values(goals ?? {}), ...Object.values(ignore ?? {})].flat().map(String);
  const redacted = [...redactedWords(command, redactor), ...texts.map((text) => redactor.text(text))];
  const at = [...command, ...texts].findIndex((word, index) => word !== redacted[index]);
  if (at < 0) return;
  const place = shellWords(at < command.length ? redacted.slice(0, at + 1) : redacted.slice(at, at + 1));
  const next = "Leave it out, or let the agent read it from an environment variable.";
  throw new RewindError("BAD_INPUT", `This holds a secret, which the test file would hold too: ${place}`, { next });
}

/** What would make the test weaker than it looks, fail on another machine, or give more away than is meant. */
function warningsOf(session: Session, test: PromotedTest): string[] {
  const { steps } = session;
  const { command = [], handler = "", scorer = "", goals, exitCode, runEffects } = test;
  const outside = [...command, handler, scorer].filter(namesOutsideFile);
  // A write that went nowhere has no answer to doubt, and a history that holds the fork's answers was not made up.
  const madeUp = steps.filter(
    (step) =>
      (wasMadeUp(step) || (step.forkPoint && step.provenance === "edited" && step.kind !== "model")) && !step.traits,
  );
  const personal = filesRead(session).find((stored) => stored.startsWith("~/"));
  const warnings = [
    !goals && !scorer && "The test has no goal, so REWIND_MODE=update will accept any answer.",
    madeUp.length > 0 &&
      `A fork made up the answer at ${madeUp.map(({ step }) => `step ${step}`).join(", ")}. The test serves what was made up, and cannot tell what the real call would give.`,
    runEffects === true &&
      `With ${option("runEffects")}, what the session cannot serve is done for real each time the test runs.`,
    exitCode !== undefined &&
      `The agent ends with exit code ${exitCode}, as it did when recording. The test expects that.`,
    outside.length > 0 &&
      `The test names files outside this folder, which another machine may lack: ${outside.join(", ")}.`,
    personal !== undefined &&
      `The session holds what the agent read in your home folder, such as ${personal}. Check the list in its transcript.txt before you commit it.`,
  ];
  return warnings.filter((warning) => warning !== false);
}

function nodeRunnerFor(runner: keyof typeof TEST_FRAMEWORKS, file: string) {
  const { command } = TEST_FRAMEWORKS[runner];
  return { command, install: installCommand(file, "npm install --save-dev") };
}

/**
 * A system prompt is usually one constant for all of an agent's turns. Mending it in the code then changes requests from
 * before the fork too, whose recorded answers no longer hold. Nothing when no earlier step shares the edited prompt.
 */
function sharedPromptNote({ steps }: Session): string | undefined {
  const systemOf = (request: ModelRequest | undefined) => request && systemTextOf(request.messages);
  const edited = steps.find(({ payload }) => payload?.originalBody);
  const before = edited && systemOf(originalRequestOf(edited));
  if (!edited || !before || before === systemOf(edited.modelRequest())) return undefined;

  const sharing = steps
    .slice(0, edited.step)
    .filter((step) => step.kind === "model" && systemOf(step.modelRequest()) === before)
    .map(({ step }) => step);
  if (sharing.length === 0) return undefined;
  const where = `The old system prompt is also in ${describeSteps(sharing)}, before the edit.`;
  const next = `Then promote again with ${option("drift", "live")} and ${option("force")}, which asks those calls again.`;
  return `${where} If the fix in your code changes it there too, that is drift. ${next}`;
}
