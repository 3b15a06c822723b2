/** Runs a command in any language with no preload. Only its calls to the providers are seen: its tools run for real. */

import { Redactor } from "../../../exporters/redaction/redactor.js";
import { readSessionFolder } from "../../../exporters/stores/session-folder.js";
import { option } from "../../base/advice.js";
import { RewindError } from "../../base/errors.js";
import { counted } from "../../base/quantities.js";
import { warnUser } from "../../base/tell-user.js";
import { CHANNEL_VARIABLE } from "../../boundaries/children/variables.js";
import type { Run } from "../../engine/run.js";
import { toolCallsOf } from "../../providers/messages.js";
import { APIS } from "../../providers/registry.js";
import { readSession, type Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import { KINDS } from "../../session/step-kinds.js";
import type { Track } from "../../session/tracks.js";
import { agentEnv } from "../command/command-runner.js";
import { prepareCommand } from "../command/prepare-command.js";
import { effectsError, isOneProgram } from "../command/refusals.js";
import { type Launch, runCommand } from "../command/run-command.js";
import { openRun } from "../open-run.js";
import { type Mode, outcomeOf, type Runner, type RunOutcome, type RunPlan, type RunReport } from "../runner.js";
import type { RecordTarget } from "../track-file.js";
import { proxyTrack, refuseEmpty } from "./proxy-track.js";
import { proxiedEnv, upstreamsOf } from "./routes.js";
import { startProxy } from "./server.js";

const PATIENCE_MS = 10_000;
const SLOWDOWN = 3;
const NAMES_SHOWN = 5;

export function proxyRunner(launch: Launch): Runner {
  return { run };

  async function run(plan: RunPlan): Promise<RunOutcome> {
    const { env } = launch;
    const upstreams = upstreamsOf(env);
    const track = plan.mode.kind === "record" ? undefined : proxyTrack(plan.mode.from, upstreams);
    if (track && !plan.runEffects) refuseOtherPrograms(launch);
    const mode = track ? checkedMode(plan, track) : plan.mode;

    const redactor = new Redactor(plan.rules, env);
    const reports: RunReport[] = [];
    const drifted = new AbortController();
    const { run, end } = openRun({ ...plan, mode }, track, {
      apis: APIS,
      env,
      redactor,
      facts: { proxy: Object.values(upstreams).map(({ href }) => redactor.url(href)) },
      waiting: track && { patienceMs: patienceFor(track) },
      report(report) {
        reports.push(report);
        if (report.type === "drift") drifted.abort();
      },
    });
    const proxy = await startProxy({ run: () => run, upstreams, env, onWarning: warnUser });
    const stop = AbortSignal.any([drifted.signal, plan.signal ?? drifted.signal]);
    const proxied = { ...launch, env: proxiedEnv(agentEnv(mode, env), proxy.origin) };
    const ending = await runCommand(proxied, stop).finally(async () => {
      await proxy.close();
      if ("into" in mode) run.recorder?.safely(() => noteTools(run, mode.into));
      end();
    });
    const interrupted = ending.interrupted && !drifted.signal.aborted;
    return outcomeOf({ ...ending, interrupted }, reports, track ? [track] : []);
  }
}

/** The tools that a model asked for, and the other steps with effects. The proxy can neither serve nor stop them. */
function effectsOf({ steps, facts }: Session): string {
  const asked = steps.flatMap((step) => step.modelResponse()?.messages.flatMap(toolCallsOf) ?? []);
  const isHarmless = ({ payload }: Step) => payload?.http && (facts.proxy || payload.http.method === "GET");
  const made = steps.filter((step) => KINDS[step.kind].afterFork === "tool-miss" && !isHarmless(step));
  const names = [...new Set([...asked, ...made].map(({ name }) => name))];
  return names.slice(0, NAMES_SHOWN).join(", ") + (names.length > NAMES_SHOWN ? " and more" : "");
}

function noteTools(run: Run, { folder }: RecordTarget): void {
  const tools = effectsOf(readSession(readSessionFolder(folder), APIS));
  const remedy = `so it is not run again without ${option("runEffects")}`;
  if (tools) run.gap(`The proxy does not record the tools that the agent ran (${tools}), ${remedy}.`);
}

/** A script may start one program that we cannot read, which is then the agent. */
function refuseOtherPrograms({ command, env, cwd = process.cwd() }: Launch): void {
  const { effects, startsNode } = prepareCommand(command, { ...env, [CHANNEL_VARIABLE]: undefined }, cwd);
  if (effects.length > (startsNode && !isOneProgram(command, effects) ? 0 : 1)) throw effectsError(effects);
}

function refuseTools(session: Session): void {
  const tools = effectsOf(session);
  if (!tools) return;
  const message = `Session "${session.id}" shows tool calls (${tools}), and behind the proxy they would run again for real. The agent was not started.`;
  throw new RewindError("DRIFT", message, {
    next: `To let them run, add ${option("runEffects")}. A Node agent needs no proxy: record it without one, or add ${option("proxy", false)}.`,
  });
}

/** Refuses what the proxy cannot do, and gives the mode as it sees it: no tool is served, so no call is inside one. */
function checkedMode({ mode, realtime, runEffects, notify }: RunPlan, track: Track): Mode {
  if (realtime) {
    throw new RewindError("BAD_INPUT", "The proxy keeps neither the recorded order nor its pace.", {
      next: `Leave out ${option("realtime")} or, for a Node agent, replay with ${option("proxy", false)}.`,
    });
  }
  if (mode.kind === "replay") refuseEmpty(mode.from, track);
  if (mode.kind !== "record" && !runEffects) refuseTools(mode.from);
  if (mode.kind === "replay") notify?.(proxyNotice(mode.from, track));
  if (mode.kind !== "fork") return mode;
  const { at } = mode.settings;
  if (at !== undefined && !track.steps.some(({ step }) => step === at)) {
    throw new RewindError("BAD_INPUT", `The proxy cannot see step ${at}: it sees only calls to a provider's API.`);
  }
  return { ...mode, from: { ...mode.from, steps: mode.from.steps.map((step) => ({ ...step, within: undefined })) } };
}

/**
 * Between calls the client may take as long as it likes. Only a partial answer has a deadline: it stays open for the
 * client to give up as it did before, and waiting far longer than that is drift.
 */
export function patienceFor({ steps }: Track, graceMs = PATIENCE_MS): number {
  const partial = steps.filter(({ outcome, leftOpen }) => leftOpen || (outcome !== "complete" && outcome !== "error"));
  return graceMs + SLOWDOWN * partial.reduce((longest, { durationMs }) => Math.max(longest, durationMs), 0);
}

/** What a user must know before the proxy answers anything. */
export function proxyNotice({ steps }: Session, track: Track): string {
  const limits =
    "The proxy answers only calls to the vendors' base URL variables. Tools, clocks and files are real, and there is no network guard.";
  const visible = new Set(track.steps.map(({ step }) => step));
  const unseen = steps.filter(({ step }) => !visible.has(step));
  if (unseen.length === 0) return limits;
  const kinds = [...new Set(unseen.map(({ kind }) => kind))].join(", ");
  return `${limits}\nIt cannot see ${counted(unseen.length, "recorded step")} (${kinds}): not served, and not counted as unused.`;
}
