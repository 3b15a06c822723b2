import type { Drift } from "../../engine/drift.js";
import type { Run } from "../../engine/run.js";
import type { Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import { openRun } from "../open-run.js";
import { planFrom } from "../run-session.js";
import type { RunPlan, RunReport, RunRequest } from "../runner.js";
import { patienceFor, proxyNotice } from "./proxy-runner.js";
import { proxyTrack, refuseEmpty } from "./proxy-track.js";
import { upstreamsOf } from "./routes.js";
import { type ProxyServer, startProxy } from "./server.js";

export interface ServeEvents {
  /** Every step has been asked for. */
  onAllUsed?(): void;
  onDrift?(drift: Drift): void;
}

export interface ServeOptions extends RunRequest, ServeEvents {
  port: number;
  env: NodeJS.ProcessEnv;
  /** How much longer than it should a client may wait at the end of a partial answer. Default: 10 seconds. */
  patienceMs?: number;
  warn(message: string): void;
}

interface Tally {
  served: number;
  /** How many times every step was used. */
  completed: number;
  drifted: number;
  /** How many steps the run under way has not used. 0 between runs. */
  unused: number;
}

export interface ServedSession extends ProxyServer {
  steps: Step[];
  tally: Tally;
}

/** Replays `from` to one run of a client after another. It starts over when all steps are used, and after a drift. */
export async function serveSession(from: Session, options: ServeOptions): Promise<ServedSession> {
  const { port, env, warn } = options;
  const plan: RunPlan = { ...planFrom(from, options), mode: { kind: "replay", from } };
  const upstreams = upstreamsOf(env);
  const track = proxyTrack(from, upstreams);
  refuseEmpty(from, track);
  const tally: Tally = { served: 0, completed: 0, drifted: 0, unused: 0 };
  const openCalls = new Map<Run, number>();
  let current: Run | undefined;

  function begin(): Run {
    let left = track.steps.length;
    const report = (report: RunReport) => {
      if (report.type === "served") {
        tally.served++;
        tally.unused = --left;
        if (left > 0) return;
        tally.completed++;
        current = undefined;
        options.onAllUsed?.();
      } else if (report.type === "drift") {
        tally.drifted++;
        // The last answer can still drift, after the next run has begun.
        if (left === 0) tally.completed--;
        if (current === run) {
          current = undefined;
          tally.unused = 0;
        }
        options.onDrift?.(report.drift);
      }
    };
    const waiting = { patienceMs: patienceFor(track, options.patienceMs) };
    const { run } = openRun(plan, track, { apis: from.apis, env, waiting, warn, report });
    return run;
  }

  const proxy = await startProxy({
    port,
    upstreams,
    env,
    onWarning: warn,
    run() {
      current ??= begin();
      openCalls.set(current, (openCalls.get(current) ?? 0) + 1);
      return current;
    },
    onAnswered(run) {
      const open = (openCalls.get(run) ?? 0) - 1;
      openCalls.set(run, open);
      if (open > 0 || run === current) return;
      openCalls.delete(run);
      run.end();
    },
  });
  options.notify?.(proxyNotice(from, track));
  const close = async () => {
    await proxy.close();
    current?.end();
  };
  return { origin: proxy.origin, close, steps: track.steps, tally };
}
