import { placeholdersIn } from "../../../exporters/redaction/placeholder.js";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import { warnUser } from "../../base/tell-user.js";
import type { Call } from "../../engine/call.js";
import { copyDraws, copySteps, resultOf } from "../../engine/fork/copy-step.js";
import type { TransformRequest } from "../../engine/fork/edited-calls.js";
import { Fork } from "../../engine/fork/fork.js";
import { exchange } from "../../engine/http/exchange.js";
import { Run } from "../../engine/run.js";
import type { RecordingStep, TrackRecorder } from "../../engine/track-recorder.js";
import type { RunAgent } from "../../explore/fork.js";
import { APIS } from "../../providers/registry.js";
import { readJournal } from "../../session/journal.js";
import type { Step } from "../../session/step.js";
import type { Track } from "../../session/tracks.js";
import type { ForkLaunch } from "../fork-launch.js";
import { sendUpstream } from "../proxy/send-upstream.js";
import { openTrackFile, type TrackFile } from "../track-file.js";
import { callAgain } from "./one-call.js";
import { writtenOut } from "./written-out.js";

export interface ResendOptions {
  transform?: TransformRequest;
  /** Where keys and base URLs come from. Default: ours. */
  env?: NodeJS.ProcessEnv;
  signal?: AbortSignal;
}

/** A fork with no agent: the child is the parent's steps before the fork step, and that one call made again. */
export function resend({ transform, env = process.env, signal }: ResendOptions = {}): RunAgent {
  return async (launch) => {
    const { parent, settings } = launch;
    const step = parent.steps[settings.at ?? -1] as Step;
    const redactor = new Redactor(launch.rules, env);
    const fork = new Fork(parent, { ...settings, transform, env });
    const call = callAgain(step, settings, env);
    const answer = fork.atFork(writtenOut(step), call, redactor);
    if ("stop" in answer) return { exit: { code: 3, signal: null }, drift: { session: parent.id, ...answer.stop } };
    if (answer.from === "live" && placeholdersIn(call.body.data).length > 0) {
      warnUser("a secret was redacted from this request when recording, so a placeholder is sent in its place.");
    }

    for (const track of parent.tracks.filter(({ steps }) => steps.some((one) => one.step <= step.step))) {
      const { file, copies } = copyPast(track, step, launch, redactor);
      const { recorder } = file;
      if (recorder && track.steps.includes(step)) {
        const made = {
          ...(answer.call as Call),
          http: call.http && call.wire && { ...call.http, url: redactor.url(call.wire.url) },
        };
        const run = new Run({ apis: APIS, session: parent.id, redactor, recorder, decided: { ...answer, call: made } });
        if (answer.from === "recording")
          recorder
            .begin(made, "edited", copies.get(step.within ?? -1))
            .end(resultOf(answer.step, writtenOut(answer.step).payload));
        else await send(run, call, signal);
      }
      recorder?.end();
      file.seal();
    }
    return { exit: { code: 0, signal: null }, forkedAt: step.step };
  };
}

function copyPast(
  track: Track,
  until: Step,
  { child }: ForkLaunch,
  redactor: Redactor,
): { file: TrackFile; copies: Map<number, RecordingStep> } {
  const { process: identity, insideTool, secretEnv, sharedSecrets, input, tags, entropy, proxy } = track.facts;
  const facts = { process: identity, insideTool, secretEnv, sharedSecrets, input, tags, entropy, proxy };
  const file = openTrackFile(child.target, {
    facts,
    redactor,
    loose: track.loose,
    onFailure: (message) => child.failures.push(message),
  });
  const copies = new Map<number, RecordingStep>();
  if (file.recorder) {
    copySteps(track.steps.filter(({ step }) => step < until.step).map(writtenOut), file.recorder, copies);
    copyJournal(track, file.recorder, copies, track.steps.includes(until) ? until.seq : undefined);
  }
  return { file, copies };
}

/** The agent will need the same clocks, ids and order to get as far as the fork step again. */
function copyJournal(
  track: Track,
  recorder: TrackRecorder,
  copies: Map<number, RecordingStep>,
  forkSeq: number | undefined,
): void {
  const { draws, order } = readJournal(track.spans);
  copyDraws(draws, recorder, copies, true);
  for (const { source } of order) {
    if (source === String(forkSeq)) return;
    const copy = /^t\d+$/.test(source) ? source : copies.get(Number(source))?.seq;
    if (copy !== undefined) recorder.noteEvent(String(copy));
  }
}

/** A failure is in the step, where the caller finds it. */
async function send(run: Run, { wire }: Call, signal: AbortSignal | undefined): Promise<void> {
  if (!wire) return;
  const request = { ...wire, signal };
  try {
    const { body } = await exchange(request, { run }, (edited = request) => sendUpstream({ ...edited, signal }));
    while (await body?.read());
  } catch (error) {
    if (signal?.aborted) throw error;
  }
}
