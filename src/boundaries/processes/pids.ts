/** Process ids. Replay gives the agent the recorded ones, which may be strangers' by now, so it never passes one on. */
import { constants } from "node:os";
import { procFile } from "../../base/processes.js";
import { type Command, outsideRuns, type Port, packageSite } from "../../engine/port.js";
import { type BoundaryHost, interceptInRuns, plainProperty } from "../boundary.js";
import { CHANNEL_VARIABLE } from "../children/variables.js";
import { systemError } from "./system-errors.js";

/** Above any real process id. */
export const NO_PID = 2 ** 30;
const SENT = "sent";
const NAMES_PROCESSES = /\b(p?kill|taskkill|ps|pgrep|pstree|lsof|renice)\b|\/proc\//;
const ownPid = process.pid;

/** This process's commands that have not exited, by the id that the agent knows. */
const running = new Map<number, Command>();
let madeUp = 0;

export function capturePids(host: BoundaryHost): void {
  const port = host.port();
  if (!port?.effects) return;
  for (const name of ["pid", "ppid"] as const) {
    const first = process[name];
    const { get: readReal = () => first } = Object.getOwnPropertyDescriptor(process, name) ?? {};
    let known: number | undefined;
    host.patch(process, name, {
      get() {
        if (!host.port()) return readReal.call(process);
        known ??= recordedPid(port, name, first);
        return known;
      },
      set: (value) => Object.defineProperty(process, name, plainProperty(value)),
    });
  }
}

export function captureSignals(host: BoundaryHost): void {
  const kill = interceptInRuns(({ args: [pid, signal = "SIGTERM"], proceed }, caller) => {
    // A run in the library shares its process with code that has children of its own.
    const isOurs = caller.effects ? !caller.process?.insideTool : running.has(Math.abs(Number(pid)));
    if (!isOurs) return proceed();
    const send = (target: unknown) => proceed([target, signal]);
    return Number.isInteger(Number(pid)) ? signalProcess(caller, Number(pid), signalName(signal), send) : proceed();
  });
  host.patch(process, "kill", kill);
}

/** The id by which the agent knows a real process of the run. `name` says which process it is. */
export function recordedPid(port: Port, name: string, realPid: number): number {
  const pid = Number(port.draw("id", packageSite(`process ${name}`), String(realPid)));
  if (port.isReplaying) port.process?.share(`pid ${pid}`, String(realPid));
  return pid;
}

/** The id by which the agent knows a command that has started. Call `forgetPid` when it exits. */
export function commandPid(port: Port, command: Command): number {
  // Code outside a run in the library may signal it, where we would not see that.
  if (!port.effects && !command.isLive) command.start.pid = undefined;
  command.start.pid ??= NO_PID + ++madeUp;
  const { pid } = command.start;
  running.set(pid, command);
  if (port.isReplaying) port.process?.share(`pid ${pid}`, String(command.isLive ? pid : NO_PID));
  return pid;
}

export function forgetPid({ start }: Command): void {
  running.delete(start.pid ?? NO_PID);
}

/** For a live command, as in `kill 4711`: the ids that the agent knows become the real ones, or nobody's. */
export function withRealPids<Launch extends { args: string[] }>(launch: Launch, port: Port): Launch {
  if (!NAMES_PROCESSES.test(launch.args.join(" "))) return launch;
  const real = (word: string) => word.replace(/\b\d{2,10}\b/g, (pid) => port.process?.shared(`pid ${pid}`) ?? pid);
  return { ...launch, args: launch.args.map(real) };
}

export function signalName(signal: unknown): string {
  return Object.entries(constants.signals).find(([, number]) => number === signal)?.[0] ?? String(signal);
}

function signalProcess(port: Port, pid: number, signal: string, send: (pid: number) => unknown): unknown {
  const command = running.get(Math.abs(pid));
  if (signal !== "0") command?.say({ type: "kill", signal });
  const target = port.isReplaying && (port.effects || !command?.isLive) ? realTarget(port, pid) : pid;
  if (target === ownPid) return send(target);

  let failure: unknown;
  let answer = command ? SENT : "ESRCH";
  try {
    if (target !== undefined && send(target)) answer = SENT;
  } catch (error) {
    failure = error;
    answer = String((error as NodeJS.ErrnoException).code);
  }
  const recorded = port.draw("id", packageSite(`process.kill ${pid} ${signal}`), answer);
  if (failure) throw failure;
  if (target === undefined && recorded !== SENT) throw systemError(recorded, "kill");
  return true;
}

/** What a replay may signal in place of `pid`. A negative id is a group, and 0 is our own, which the user's shell may share. */
function realTarget(port: Port, pid: number): number | undefined {
  if (pid === 0) return ownPid;
  const known = Number(port.process?.shared(`pid ${Math.abs(pid)}`));
  if (known) return known === NO_PID ? undefined : Math.sign(pid) * known;
  if (pid === ownPid || (port.runsEffects && !port.effects?.from?.facts.roots)) return pid;
  return port.hasForked && isInRun(Math.abs(pid), port) ? pid : undefined;
}

/** Whether a live command of this run started the process. Only Linux tells. */
function isInRun(pid: number, { effects }: Port): boolean {
  const variables = outsideRuns(() => procFile(pid, "environ")).split("\0");
  return pid > 1 && variables.includes(`${CHANNEL_VARIABLE}=${effects?.scratch}`);
}
