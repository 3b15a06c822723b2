import os from "node:os";
import { isDeepStrictEqual } from "node:util";
import { Redactor } from "../../exporters/redaction/redactor.js";
import type { StoredSpan } from "../../exporters/span.js";
import { warnUser } from "../base/tell-user.js";
import type { Call } from "../engine/call.js";
import type { InputDifference } from "../engine/effects.js";
import { Fork } from "../engine/fork/fork.js";
import { isLoopback } from "../engine/matching/endpoint.js";
import { Run } from "../engine/run.js";
import { runPendingHooks } from "../engine/scope.js";
import type { PlayerOptions } from "../engine/track-player.js";
import { TrackRecorder, type TrackRecorderOptions } from "../engine/track-recorder.js";
import type { WireApi } from "../providers/wire-api.js";
import type { Facts } from "../session/facts.js";
import { type RootFolders, Roots, rootFolders } from "../session/roots.js";
import type { Step } from "../session/step.js";
import type { Track } from "../session/tracks.js";
import type { Serializer } from "../session/values/serializer.js";
import type { Mode, RunPlan, RunReport } from "./runner.js";
import { openTrackFile } from "./track-file.js";

/** Recording through a tracer of the caller's, such as the app's own, and not into a session's folder. */
export interface TraceMode extends Pick<TrackRecorderOptions, "session" | "startSpan" | "content" | "onError"> {
  kind: "trace";
}

/** What a runner lends to each track that it runs. */
export interface RunHost {
  apis: readonly WireApi[];
  serializers?: readonly Serializer[];
  /** Where secrets, keys and base URLs are read. Default: this process's. */
  env?: NodeJS.ProcessEnv;
  /** For a host that has made one already. It must have the plan's rules. */
  redactor?: Redactor;
  /** Stored with the track that is written. */
  facts?: Facts;
  /** Whether clocks, random values and timers are part of the run. Default: false. */
  entropy?: boolean;
  /** Set when the agent runs in this process, with every boundary. */
  hasBoundaries?: boolean;
  /** Set for the code around a handler's turns. */
  isStartUp?: boolean;
  /** Set in a launched process, which shares its servers with the others of the run. */
  isProcess?: boolean;
  /** Set when files, commands, variables and output are part of the run. */
  effects?: { roots: RootFolders; scratch: string };
  /** For a host with no `effects`: the scratch folder that takes the agent's writes. */
  overlay?: string;
  /** Set when the work goes on after a drift, as a test's clean-up does, so that the run and its overlay must too. */
  outlastsDrift?: boolean;
  /** Set for calls that belong to no run, of which only the steps are written. */
  outsideRun?: boolean;
  /** How this runner waits for a recorded call, and plays a recorded signal. */
  waiting?: Pick<PlayerOptions, "patienceMs" | "sharesProcess" | "realTimers" | "sendSignal" | "confirm">;
  /** The fork of an earlier turn, so that an edit made there holds in this one. */
  fork?: Fork;
  /** The arguments that the process was given from the session. */
  suppliedWords?: readonly string[];
  /** For a run of several processes: whether another has left the parent, and whether the launcher still waits. */
  forkedElsewhere?(): boolean;
  isOpen?(): boolean;
  report?(report: RunReport): void;
  /** Default: a line on stderr. */
  warn?(message: string): void;
}

export interface OpenedRun {
  run: Run;
  /** Ends the run, and seals the segment that it wrote. */
  end(): void;
}

const UNCHECKED_VALUES =
  "The agent sent values that the session holds redacted, and this machine lacks the key that tells whether they are " +
  "the recorded ones. To have them checked, record and replay with the same REWIND_REDACTION_KEY.";

/** Sets the engine up to record one track, to be answered from `track`, or both. Every run begins here. */
export function openRun(
  plan: Omit<RunPlan, "mode"> & { mode: Mode | TraceMode },
  track: Track | undefined,
  host: RunHost,
): OpenedRun {
  const { mode, sentOnly, realtime, allowHosts } = plan;
  const { apis, serializers, env, entropy, outsideRun, report = () => {} } = host;
  const redactor = host.redactor ?? new Redactor(plan.rules, env);
  const from = "from" in mode ? mode.from : undefined;
  runPendingHooks();
  const { runEffects, ignoreHosts = from?.facts.ignoreHosts } = plan;
  const fullCapture = host.hasBoundaries && (!from || from.facts.fullCapture);
  const shortSites = from ? track?.facts.shortSites : host.hasBoundaries && !host.isProcess;
  const { roots: recorded = from?.facts.folders, otherRoots } = from?.facts ?? {};
  const rootsAt = (folders: RootFolders) => new Roots(folders, recorded, otherRoots);
  const roots = host.effects && rootsAt(host.effects.roots);
  if (mode.kind === "replay") redactor.isForStoring = false;
  const hidden = redactor.comparison(() => report({ type: "warning", message: UNCHECKED_VALUES }));
  const moved = roots ?? (from?.facts.folders && rootsAt(rootFolders(process.cwd())));
  const ignore = { ...plan.ignore, roots: moved, hidden };
  const kept = { fullCapture, shortSites: shortSites || undefined, ignoreHosts: ignoreHosts && [...ignoreHosts] };
  const facts = { rules: redactor.rules, ...(roots && rootFacts(roots)), ...kept, ...host.facts };
  const into = "into" in mode ? mode.into : undefined;
  const onFailure = (message: string) => report({ type: "failed", message });
  const onUnstored = from && ((span: StoredSpan) => report({ type: "unstored", span }));
  const file = into && openTrackFile(into, { facts, redactor, outsideRun, onFailure, onUnstored, isOpen: host.isOpen });

  const onServe = (step: Step, call: Call) => {
    report({ type: "served", step: step.step });
    const origin = changedOrigin(step, call);
    if (origin) report({ type: "warning", message: `Model calls were addressed to ${origin}.` });
    for (const name of step.changedHeaders ?? [])
      report({
        type: "warning",
        message: `A call was served although its ${name} header differs from the recorded one.`,
      });
  };
  const newFork = () => {
    if (mode.kind !== "fork") return undefined;
    const { settings, transform } = mode;
    const onFork = (step: number) => report({ type: "forked", step });
    const onWait = (ms: number) => report({ type: "waited", ms });
    const { forkedElsewhere, suppliedWords } = host;
    const hooks = { onFork, onWait, forkedElsewhere };
    return new Fork(mode.from, { ...settings, transform, ignore, sentOnly, env, suppliedWords, ...hooks });
  };

  const effects = host.effects &&
    roots && {
      roots,
      scratch: host.effects.scratch,
      from,
      track,
      into: into?.folder,
      asRecorded: plan.asRecorded,
      runEffects,
      onDifference: (difference: InputDifference) => report({ type: "differs", difference }),
    };

  const overlay = from &&
    host.overlay !== undefined && {
      roots: new Roots(rootFolders(process.cwd())),
      scratch: host.overlay,
      from: { ...from, facts: {} },
      into: into?.folder,
      onDifference() {},
    };
  const commands = () => effects ?? { roots: rootsAt(rootFolders(process.cwd())), scratch: os.tmpdir() };
  const playing = { track, ignore, sentOnly, realtime, runEffects, isStartUp: host.isStartUp, onServe };
  const run = new Run({
    session: mode.kind === "trace" ? (mode.session ?? "") : (from?.id ?? into?.session ?? ""),
    location: into?.folder ?? from?.location,
    store: into?.store,
    isTurn: mode.kind === "trace" && !outsideRun,
    apis,
    serializers,
    redactor,
    entropy,
    shortSites,
    fullCapture,
    effects,
    overlay: overlay || undefined,
    commands: host.hasBoundaries ? commands : undefined,
    from,
    runEffects,
    allowHosts,
    ignoreHosts,
    isProcess: host.isProcess,
    recorder: mode.kind === "trace" ? new TrackRecorder({ ...mode, facts, outsideRun }) : file?.recorder,
    storageFailure: file?.failure,
    replay: from && { ...host.waiting, ...playing, stepCount: from.steps.length },
    fork: host.fork ?? newFork(),
    onDrift: (drift) => report({ type: "drift", drift }),
    onBlocked: (address) => report({ type: "blocked", address }),
    onWarning: host.warn ?? warnUser,
  });
  return {
    run,
    end() {
      if (run.ended) return;
      run.end();
      file?.seal();
    },
  };
}

/** A fork keeps its parent's roots, which its past names, and notes where it ran if that was elsewhere. */
function rootFacts({ actual, recorded, others }: Roots): Facts {
  const isKnown = [recorded, ...others].some((known) => isDeepStrictEqual(known, actual));
  const otherRoots = isKnown ? [...others] : [...others, actual];
  return { roots: recorded, otherRoots: otherRoots.length > 0 ? otherRoots : undefined };
}

/** A model step matches whatever its base URL, and a change is only mentioned. */
function changedOrigin(step: Step, call: Call): string | undefined {
  const [before, now] = [step.payload?.http?.url, call.http?.url].map((url = "") => URL.parse(url));
  if (!before || !now || before.origin === now.origin) return undefined;
  if (isLoopback(before.hostname) && isLoopback(now.hostname)) return undefined;
  return `${now.origin}, recorded as ${before.origin}`;
}
