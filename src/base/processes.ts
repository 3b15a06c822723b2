/** Whether a process is still there. */
import { hash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import { systemCodeOf } from "./errors.js";
import { orNothing } from "./or-nothing.js";

/** A process, as it is stored with its work. It names no host, since sessions are shared. */
export interface ProcessMark {
  /** The same for all processes that share one range of ids. */
  machine: string;
  pid: number;
  /** Tells it from a later process with the same id, on Linux. */
  start: string;
}

// Taken now, since a replay gives the agent the recorded ones.
const { readFileSync, readlinkSync } = fs;
const { hostname } = os;
const PID = process.pid;
const kill = process.kill.bind(process);

let own: ProcessMark | undefined;

export function thisProcess(): ProcessMark {
  const pidNamespace = () => orNothing(() => readlinkSync("/proc/self/ns/pid")) ?? "";
  own ??= { machine: digest(hostname() + pidNamespace()), pid: PID, start: startOf(PID) };
  return own;
}

/** Nothing for a process of another machine. */
export function isRunning(mark: ProcessMark | undefined): boolean | undefined {
  if (mark?.machine !== thisProcess().machine) return undefined;
  return mark.pid > 0 && isAlive(mark.pid) && startOf(mark.pid) === mark.start;
}

function startOf(pid: number): string {
  return digest(procFile("sys", "kernel/random/boot_id") + procStat(pid)[19]);
}

function digest(text: string): string {
  return hash("sha256", text).slice(0, 8);
}

/** In a container with no init, nobody reaps an orphan, and it still answers to signal 0. */
export function isAlive(pid: number): boolean {
  try {
    kill(pid, 0);
  } catch (error) {
    if (systemCodeOf(error) !== "EPERM") return false;
  }
  return procStat(pid)[0] !== "Z";
}

/** The fields that follow the name, which may hold anything: the state, then the parent. */
export function procStat(pid: number, thread?: string): string[] {
  const stat = procFile(pid, thread ? `task/${thread}/stat` : "stat");
  return stat.slice(stat.lastIndexOf(")") + 2).split(" ");
}

/** Empty if the process is gone, or is another user's. */
export function procFile(pid: number | "sys", name: string): string {
  return orNothing(() => readFileSync(`/proc/${pid}/${name}`, "utf8")) ?? "";
}
