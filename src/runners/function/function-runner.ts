/** Runs a function inside this process, beside any number of other runs. */
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import { installBoundaries } from "../../boundaries/list.js";
import { inScope, outsideRuns, type Scope } from "../../engine/scope.js";
import { outsideRunNotices, placeholderWarnings } from "../../session/replayable.js";
import type { Track } from "../../session/tracks.js";
import { judgeRun } from "../judge-run.js";
import { type OpenedRun, openRun, type RunHost } from "../open-run.js";
import { type Ending, outcomeOf, type Runner, type RunOutcome, type RunPlan, type RunReport } from "../runner.js";
import { answerFacts, inputOf, type TurnStart, turnFacts, turnsToRun } from "../turns.js";
import { drained } from "./streamed-results.js";

/** A test runner keeps timers of its own, so a stuck replay is never seen to be idle. This is below their usual timeouts. */
const PATIENCE_MS = 1000;

/** One turn of an agent, called inside its run. */
export type Work = (scope: Scope, input: unknown) => unknown;

/** `turn` is what a recording starts with. */
export function functionRunner(
  work: Work,
  {
    apis,
    serializers = [],
    entropy: wanted,
    outlastsDrift,
  }: Pick<RunHost, "apis" | "serializers" | "entropy" | "outlastsDrift">,
  turn: TurnStart = {},
): Runner {
  return { run };

  async function run(plan: RunPlan): Promise<RunOutcome> {
    const { mode, rules, notify } = plan;
    if (mode.kind === "replay") {
      const notices = [...outsideRunNotices(mode.from), ...placeholderWarnings(mode.from.steps, "will be")];
      for (const notice of notices) notify?.(notice);
    }
    // A fork whose tools may run for real must leave them the real files.
    const isReal =
      mode.kind === "record" || plan.runEffects || (mode.kind === "fork" && mode.settings.toolMiss === "live");
    const overlay = isReal
      ? undefined
      : outsideRuns(() => fs.mkdtempSync(path.join(fs.realpathSync(os.tmpdir()), "rewind-overlay-")));
    const hostFor = (track: Track | undefined): RunHost => {
      const entropy = wanted ?? (mode.kind === "record" || track?.facts.entropy === true);
      installBoundaries("run");
      const redactor = new Redactor(rules);
      const facts = mode.kind === "record" ? turnFacts(turn, redactor, serializers) : undefined;
      const waiting = { patienceMs: PATIENCE_MS, sharesProcess: true, realTimers: !entropy };
      return { apis, serializers, redactor, entropy, facts, waiting, overlay, outlastsDrift, hasBoundaries: true };
    };
    return runTurns(plan, hostFor, async (scope, input) =>
      drained(await work(scope, mode.kind === "record" ? turn.input : input)),
    ).finally(() => overlay && outsideRuns(() => fs.rmSync(overlay, { recursive: true, force: true })));
  }
}

/**
 * Calls `work` for each turn, as a track of its own, until one fails to match. A turn that throws as it did when
 * recording does not keep the next from running. The ending is the last turn's.
 */
export async function runTurns(
  plan: RunPlan,
  hostFor: (track: Track | undefined) => RunHost,
  work: Work,
  onOpen?: (opened: OpenedRun) => void,
): Promise<RunOutcome> {
  const reports: RunReport[] = [];
  let ending: Ending = { exit: { code: 0, signal: null }, interrupted: false };
  let fork: RunHost["fork"];

  // A recording is one call. So is a session with no turn, in which all is drift.
  const turns = plan.mode.kind === "record" ? [] : turnsToRun(plan.mode.from, plan.turn);
  for (const track of turns.length > 0 ? turns : [undefined]) {
    const host = hostFor(track);
    const firstReport = reports.length;
    let stop = () => {};
    const stopped = new Promise<never>((_, reject) => (stop = () => reject(opened.run.drift ?? plan.signal?.reason)));
    const report = (one: RunReport) => {
      reports.push(one);
      host.report?.(one);
      // At once, since the agent may catch the error and take another path, or wait for ever.
      if (one.type === "blocked")
        opened.run.stop({ reason: "blocked", step: opened.run.player?.dueStep ?? 0, address: one.address });
      if (one.type === "drift" && !host.outlastsDrift) stop();
    };
    // A fork's turn keeps its parent's input and tags, so that it can be run again in the same way.
    const { input, tags, startUp, unhooked, language, turn = plan.turn } = track?.facts ?? {};
    const facts = { input, tags, startUp, unhooked, language, turn, entropy: host.entropy || undefined, ...host.facts };
    const opened = openRun(plan, track, { fork, ...host, facts, report });
    onOpen?.(opened);

    const scope = { run: opened.run };
    plan.signal?.addEventListener("abort", stop);
    const running = inScope(scope, async () => {
      plan.signal?.throwIfAborted();
      return work(scope, inputOf(track, host.serializers ?? []));
    });
    const ended = await Promise.race([running, stopped]).then(
      (result) => ({ exit: { code: 0, signal: null }, result }),
      (error) => ({ exit: { code: 1, signal: null }, thrown: { error } }),
    );
    plan.signal?.removeEventListener("abort", stop);
    const firstThrown = ending.firstThrown ?? ending.thrown;
    ending = { ...ended, firstThrown, interrupted: plan.signal?.aborted === true };
    // Only a server's turn has an answer. What a harness returns may be anything, a secret too.
    if ("result" in ended && (track?.facts.sequence || track?.facts.answer))
      opened.run.recorder?.addFacts(answerFacts(ended.result, opened.run.redactor));
    opened.end();

    fork = opened.run.fork;
    const outcome = outcomeOf(ending, reports.slice(firstReport), track ? [track] : []);
    const verdict = judgeRun(plan, { ...outcome, forkedAt: fork?.forkedAt });
    if (verdict.kind === "forked") fork?.leaveParent(verdict.step);
    else if ("drift" in verdict || verdict.kind === "interrupted") break;
  }
  return outcomeOf(ending, reports, turns);
}
