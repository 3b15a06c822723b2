import type { Run } from "../../engine/run.js";
import { refuseUnreplayable } from "../../session/replayable.js";
import type { Session } from "../../session/session.js";
import type { Step } from "../../session/step.js";
import { proxyTrack, refuseEmpty } from "./proxy-track.js";
import { type ProxyReplayOptions, proxyReplayRun } from "./replay-run.js";
import { upstreamsOf } from "./routes.js";
import { type ProxyServer, startProxy } from "./server.js";

export interface ServeOptions extends Omit<ProxyReplayOptions, "onServe"> {
  port: number;
  /** Every step has been asked for. */
  onAllUsed(): void;
}

export interface Tally {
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

/** Replays `session` to one run of a client after another. It starts over when all steps are used, and after a drift. */
export async function serveSession(session: Session, options: ServeOptions): Promise<ServedSession> {
  refuseUnreplayable(session);
  const upstreams = upstreamsOf(options.env ?? process.env);
  const track = proxyTrack(session, upstreams);
  refuseEmpty(session, track);

  const tally: Tally = { served: 0, completed: 0, drifted: 0, unused: 0 };
  const openCalls = new Map<Run, number>();
  let current: Run | undefined = begin();

  function begin(): Run {
    let left = track.steps.length;
    const run: Run = proxyReplayRun(session, track, {
      ...options,
      onServe() {
        tally.served++;
        tally.unused = --left;
        if (left > 0) return;
        tally.completed++;
        current = undefined;
        options.onAllUsed();
      },
      onDrift(drift) {
        tally.drifted++;
        // The last answer can still drift, after the next run has begun.
        if (left === 0) tally.completed--;
        if (current === run) {
          current = undefined;
          tally.unused = 0;
        }
        options.onDrift(drift);
      },
    });
    return run;
  }

  const proxy = await startProxy({
    port: options.port,
    upstreams,
    onWarning: options.onWarning,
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
  const close = async () => {
    await proxy.close();
    current?.end();
  };
  return { origin: proxy.origin, close, steps: track.steps, tally };
}
