/** Decides what a child process is, whichever way it is started, and how to start it for real. */

import fs from "node:fs";
import path from "node:path";
import { secretEnvNames } from "../../../exporters/redaction/secret-names.js";
import { agentProcess, type Command, outsideRuns, type Port } from "../../engine/port.js";
import { joiningVariables, nextLineage, STAYS_OUT } from "../children/joining.js";
import { isCalledByLoader } from "../children/loader.js";
import { runAgainClaim } from "../children/variables.js";
import { nodeChild, roleOf } from "./own-node.js";
import { withRealPids } from "./pids.js";

/** As Node hands it to the system. `args` starts with the name that the child is to see as its own. */
export interface Launch {
  file: string;
  args: string[];
  cwd?: string | null;
  envPairs?: string[];
}

export interface Wiring {
  /** The streams of the child that the agent reads. */
  reading: string[];
  input?: Uint8Array;
  /** Set for a child that is joined to the agent by more than streams, as by `fork`. */
  isBound?: boolean;
  /** Set for a child that cannot be the agent's own Node. */
  isCommand?: boolean;
  /** Set when the agent is Python, so that a Python child may be its own too. */
  isPython?: boolean;
}

export interface Plan {
  /** Absent for a child that is no step, and just starts. */
  command?: Command;
  /** What to start, unless `command` is served. */
  launch: Launch;
  /** Set for a Node child that is, or may turn out to be, the agent's own. */
  lineage?: string;
}

export function planLaunch(port: Port | undefined, asked: Launch, wiring: Wiring): Plan {
  // Node takes any value as an argument.
  const given = { ...asked, args: asked.args.map(String) };
  if (!port?.commands || isCalledByLoader())
    return { launch: agentProcess() ? withVariables(given, STAYS_OUT) : given };
  const { effects, process: self } = port;
  const isInTool = port.tool !== undefined;
  const cwd = path.resolve(given.cwd || ".");
  const runsAsBefore = port.runsEffects && !port.hasFullCapture && !effects?.from?.facts.roots;
  if (runsAsBefore) port.gap("Its commands ran for real, and were not recorded.");
  if (self?.insideTool || runsAsBefore) return { launch: self ? joined(given, nextLineage(isInTool)) : given };

  const request = { words: [given.file, ...given.args.slice(1)], cwd, input: wiring.input };
  // No child joins a turn, so in the session of one they are all commands.
  const mayJoin = self && effects && !(port.hasFullCapture && effects.from && !effects.from.facts.process);
  const child =
    isInTool || wiring.isCommand || !mayJoin
      ? undefined
      : nodeChild(request.words, effects.roots.asActual(cwd), wiring.isPython);
  const lineage = child && nextLineage(false);
  const role = child && lineage ? roleOf({ ...child, lineage, isBound: wiring.isBound }, request, port) : "command";
  if (role === "own" && lineage) return { launch: joined(inActualFolders(given, cwd, port), lineage), lineage };

  hideSecrets(variablesOf(given), port);
  const command = port.command(request, wiring.reading);
  if (!command.isLive || !self) return { command, launch: given };
  if (role === "undecided" && lineage) {
    command.discardIf(() => self.isClaimed(runAgainClaim(lineage)));
    return { command, launch: joined(given, lineage, command.place), lineage };
  }
  return {
    command,
    launch: outsideRuns(() => liveLaunch({ ...given, cwd: command.relocation ? cwd : given.cwd }, command, port)),
  };
}

/** A Node child that replay will not start has its number all the same, so that the later ones keep theirs. */
export function skipLineage({ file, args, cwd }: Launch, port: Port): void {
  if (!port.tool && nodeChild([file, ...args.slice(1).map(String)], path.resolve(cwd || "."))) nextLineage(false);
}

/** The agent may give a child a key that is not among its own variables. */
function hideSecrets(env: NodeJS.ProcessEnv, { redactor }: Port): void {
  for (const name of secretEnvNames(env, redactor.rules)) redactor.addSecret(name, env[name] ?? "");
}

function liveLaunch(given: Launch, command: Command, port: Port): Launch {
  const { relocation, place } = command;
  const launch = relocation ? mapped(withRealPids(given, port), (text) => relocation.inward(text)) : given;
  // A replay writes no session, so it has no use for the calls of a command that it was told to run.
  if (!place) return withVariables(launch, STAYS_OUT);
  const child = { env: variablesOf(launch), cwd: path.resolve(launch.cwd || "."), words: launch.args };
  const proxied = withVariables(launch, port.process?.variablesInside(place, child) ?? {});
  return joined(proxied, nextLineage(true), place);
}

/** The agent may name the folders of the recording, or one that it has made only in the overlay. */
function inActualFolders(given: Launch, cwd: string, { effects, files, isReplaying }: Port): Launch {
  if (!effects || !isReplaying) return given;
  const launch = mapped({ ...given, cwd }, (text) => effects.roots.asActual(text));
  const isOnDisk = outsideRuns(() => fs.existsSync(launch.cwd ?? cwd));
  return isOnDisk ? launch : { ...launch, cwd: files?.realPath(cwd) ?? cwd };
}

function mapped(launch: Launch, map: (text: string) => string): Launch {
  // These name our own files, which may be installed in the project.
  const mapVariable = (pair: string) => (/^(NODE_OPTIONS|REWIND_\w+)=/.test(pair) ? pair : map(pair));
  const { file, args, cwd, envPairs } = launch;
  return {
    ...launch,
    file: map(file),
    args: args.map(map),
    cwd: cwd && map(cwd),
    envPairs: envPairs?.map(mapVariable),
  };
}

function joined(launch: Launch, lineage: string, step?: object): Launch {
  return withVariables(launch, joiningVariables(lineage, variablesOf(launch).NODE_OPTIONS, step));
}

export function variablesOf({ envPairs = [] }: Launch): NodeJS.ProcessEnv {
  return Object.fromEntries(envPairs.map((pair) => pair.split(/(?<=.)=(.*)/s, 2)));
}

export function withVariables<Given extends Launch>(launch: Given, variables: NodeJS.ProcessEnv): Given {
  const all = Object.entries({ ...variablesOf(launch), ...variables }).filter(([, value]) => value !== undefined);
  return { ...launch, envPairs: all.map(([name, value]) => `${name}=${value}`) };
}
