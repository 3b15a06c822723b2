/** A fork with no agent: the child is the parent's steps before the fork step, and that one call made again. */

import { placeholdersIn } from "../../../exporters/redaction/placeholder.js";
import { RewindError } from "../../base/errors.js";
import { sendUpstream } from "../../boundaries/fetch/send-upstream.js";
import type { Call } from "../../engine/call.js";
import { copyDraws, copySteps, resultOf } from "../../engine/fork/copy-step.js";
import type { OpenCall } from "../../engine/open-call.js";
import type { WireRequest } from "../../engine/port.js";
import type { Run } from "../../engine/run.js";
import type { RecordingStep, TrackRecorder } from "../../engine/track-recorder.js";
import { ParentFiles } from "../../engine/workspace/parent-files.js";
import type { Facts } from "../../session/facts.js";
import { readJournal } from "../../session/journal.js";
import { readNotes } from "../../session/notes.js";
import type { Step } from "../../session/step.js";
import type { Track } from "../../session/tracks.js";
import { openRun } from "../open-run.js";
import { type Mode, outcomeOf, type Runner, type RunOutcome, type RunPlan, type RunReport } from "../runner.js";
import { rebuildCall, withPayload, withRecordedVendor } from "./one-call.js";
import type { PartialAnswer } from "./partial-answer.js";

// biome-ignore format: one list
const INHERITED_FACTS = [
  "process", "pid", "ppid", "insideTool", "secretEnv", "sharedSecrets", "input", "tags", "entropy", "proxy", "roots",
  "otherRoots", "folders", "fullCapture", "unhooked", "shortSites", "startUp", "ignoreHosts", "turn", "language",
  "listens",
] as const;

type Copies = Map<number, RecordingStep>;

/** Keys and base URLs come from `env`. Those of `clientEnv` come first, unless the fork names another provider. */
export function resendRunner(
  env: NodeJS.ProcessEnv,
  clientEnv: NodeJS.ProcessEnv = {},
  partial?: PartialAnswer,
): Runner {
  return {
    withoutAgent: true,
    async run(plan) {
      const { mode } = plan;
      const step = mode.kind === "fork" ? mode.from.steps[mode.settings.at ?? -1] : undefined;
      if (mode.kind !== "fork" || !step)
        throw new RewindError("BAD_INPUT", "With no agent, only a step can be forked.");
      const settings = withRecordedVendor(step, mode.settings);
      return resend(
        { ...plan, mode: { ...mode, settings } },
        step,
        settings.request.provider ? env : { ...env, ...clientEnv },
        partial,
      );
    },
  };
}

async function resend(
  plan: RunPlan & { mode: Mode & { kind: "fork" } },
  step: Step,
  env: NodeJS.ProcessEnv,
  partial?: PartialAnswer,
): Promise<RunOutcome> {
  const { from, settings } = plan.mode;
  const call = rebuildCall(from, step, settings, env);
  const reports: RunReport[] = [];
  const report = (one: RunReport) => reports.push(one);

  /** The place that each step of the parent has in the child, by its track and `seq`. */
  const places = new Map<string, Facts["insideStep"]>();
  const firstStep = ({ steps }: Track) => steps[0]?.step ?? Infinity;
  // In this order a command is copied before the tracks that ran inside it.
  const past = from.tracks.filter((track) => firstStep(track) <= step.step).sort((a, b) => firstStep(a) - firstStep(b));
  for (const track of past) {
    const isForked = track.steps.includes(step);
    const insideStep = places.get(`${track.facts.insideStep?.track} ${track.facts.insideStep?.seq}`);
    const facts = { ...Object.fromEntries(INHERITED_FACTS.map((name) => [name, track.facts[name]])), insideStep };
    // The past is copied and not served, so the fork step is all that the engine may be asked for.
    const due = { ...withPayload(step), within: undefined, problem: undefined, rebuilt: undefined };
    const served = {
      ...track,
      facts: { ...track.facts, insideTool: undefined },
      outsideRun: false,
      steps: [due],
      spans: [],
    };
    const { run, end } = openRun(plan, served, { apis: from.apis, env, facts, outsideRun: track.outsideRun, report });
    try {
      const copies: Copies = new Map();
      if (track === past[0] && from.facts.roots)
        for (const note of new ParentFiles(from, run.redactor).inheritance(step.step))
          run.recorder?.note("changes", note);
      if (run.recorder) copyPast(track, step, run.recorder, copies);
      for (const [seq, copy] of copies)
        places.set(`${track.id} ${seq}`, { track: run.recorder?.track ?? "", seq: copy.seq });
      if (run.recorder && isForked) await makeCall(run, call, copies.get(step.within ?? -1), plan, partial);
    } catch (error) {
      // An answer that cannot be replaced has been reported as drift.
      if (error !== run.drift) throw error;
    } finally {
      end();
    }
  }
  return outcomeOf({ exit: { code: 0, signal: null }, interrupted: plan.signal?.aborted === true }, reports, []);
}

/** With the steps go the files, variables, clocks and order that the agent will need to get to the fork step again. */
function copyPast(track: Track, until: Step, recorder: TrackRecorder, copies: Copies): void {
  for (const kind of ["files", "variables"] as const)
    for (const note of readNotes(track.spans, kind)) recorder.note(kind, note);
  copySteps(track.steps.filter(({ step }) => step < until.step).map(withPayload), recorder, copies);
  const { draws, order } = readJournal(track.spans);
  copyDraws(draws, recorder, copies, true);
  const lastSource = track.steps.includes(until) ? String(until.seq) : undefined;
  for (const { source } of order) {
    if (source === lastSource) return;
    const copy = /^t\d+$/.test(source) ? source : copies.get(Number(source))?.seq;
    if (copy !== undefined) recorder.noteEvent(String(copy));
  }
}

async function makeCall(
  run: Run,
  call: Call,
  tool: RecordingStep | undefined,
  plan: RunPlan,
  partial?: PartialAnswer,
): Promise<void> {
  const scope = { run, tool: tool && ({ recording: tool } as OpenCall) };
  if (!call.wire || !call.authorizeAs) {
    const open = run.begin(() => call, scope);
    const { answer } = open;
    if (answer.from === "recording") open.end(() => resultOf(answer.step, withPayload(answer.step).payload));
    return;
  }
  if (placeholdersIn(call.body.data).length > 0)
    plan.notify?.("A secret was redacted from this request when recording, so a placeholder is sent in its place.");
  const request = { ...call.wire, signal: plan.signal };
  const send = async (edited: WireRequest = request) => {
    const response = await sendUpstream(edited);
    return partial?.watch(edited, response, run.redactor) ?? response;
  };
  try {
    const { body } = await run.exchange(request, scope, send, call);
    while (await body?.read());
  } catch {
    // A call that failed has its error in its step, and one that cannot go live has been reported as drift.
  }
}
