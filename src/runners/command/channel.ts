import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { mergeRules, type RedactionRules } from "../../../exporters/redaction/rules.js";
import { messageOf } from "../../base/errors.js";
import type { RootFolders } from "../../session/roots.js";
import { type Mode, type RunPlan, type RunReport, reportsOf } from "../runner.js";

// Taken now, so that an agent which mocks `fs` does not mock the channel.
const { appendFileSync, existsSync, rmSync, writeFileSync } = fs;

/** A `RunPlan` as JSON. The session that the run is answered from is a folder with a copy of its segments. */
export interface PublishedPlan extends Omit<RunPlan, "mode"> {
  mode: Mode<{ id: string; folder: string; lone?: boolean }>;
  /** `project` is where the run began. */
  roots: RootFolders;
  /** Set when the command calls a function for each turn, so that the process itself stands for no track. */
  byTurns?: boolean;
  /** The id of the launcher's process. */
  launcher: number;
}

/** What a process tells the launcher. */
export type ProcessReport =
  | RunReport
  | { type: "started" | "ending" | "ended"; pid: number }
  | { type: "signalled"; signal: string }
  | { type: "rules"; rules: RedactionRules }
  | { type: "refused"; message: string };

/**
 * A private folder through which the launcher and the agent's processes talk. Files, unlike a pipe, reach through
 * shells and package managers, and what was written survives the writer being killed.
 */
export class Channel {
  private readonly reportFile: string;

  constructor(readonly folder: string) {
    this.reportFile = path.join(folder, "reports.jsonl");
  }

  static create(): Channel {
    const channel = new Channel(fs.mkdtempSync(path.join(os.tmpdir(), "rewind-otel-")));
    writeFileSync(channel.reportFile, "");
    return channel;
  }

  /** False once the run is over. */
  get isOpen(): boolean {
    return existsSync(this.reportFile);
  }

  writePlan(plan: PublishedPlan): void {
    writeFileSync(path.join(this.folder, "plan.json"), JSON.stringify(plan));
  }

  /** With the redaction rules that the app has added since, so that a process which it starts has them too. */
  readPlan(): PublishedPlan {
    const plan: PublishedPlan = JSON.parse(fs.readFileSync(path.join(this.folder, "plan.json"), "utf8"));
    const added = this.reportsOf("rules").map(({ rules }) => rules);
    return { ...plan, rules: mergeRules(plan.rules, ...added) };
  }

  post(report: ProcessReport): void {
    try {
      appendFileSync(this.reportFile, `${JSON.stringify(report)}\n`);
    } catch {
      // The launcher has gone, and a process that outlives it has no one to tell.
    }
  }

  /** A channel that cannot be read, as when the agent has emptied the temporary folder, reports just that. */
  reports(): ProcessReport[] {
    try {
      const whole = fs.readFileSync(this.reportFile, "utf8").split("\n").slice(0, -1);
      return whole.map((line) => JSON.parse(line));
    } catch (error) {
      return [{ type: "failed", message: `the run's temporary files were lost (${messageOf(error)})` }];
    }
  }

  reportsOf<Type extends ProcessReport["type"]>(type: Type) {
    return reportsOf(this.reports(), type);
  }

  /** True once a process has reported something that ends a replay or a fork. */
  get mustStop(): boolean {
    return this.reports().some(({ type }) => type === "drift" || type === "blocked");
  }

  /** True for the first process that asks for `name`. */
  claim(name: string): boolean {
    try {
      writeFileSync(this.claimFile(name), "", { flag: "wx" });
      return true;
    } catch {
      return false;
    }
  }

  release(name: string): void {
    rmSync(this.claimFile(name), { force: true });
  }

  isClaimed(name: string): boolean {
    return existsSync(this.claimFile(name));
  }

  /** Moves the folder away first: a process that started late may still be adding files to it. Never throws. */
  close(): void {
    const closed = `${this.folder}-closed`;
    try {
      fs.renameSync(this.folder, closed);
      removeFolder(closed);
    } catch {
      // It was gone already, or stays for the system to clear. Neither changes how the run came out.
    }
  }

  private claimFile(name: string): string {
    return path.join(this.folder, `claim-${Buffer.from(name).toString("hex")}`);
  }
}

/** A workspace may hold read-only folders, such as Go's module cache, and their entries cannot be deleted as they are. */
export function removeFolder(folder: string): void {
  const remove = () => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  try {
    remove();
  } catch {
    makeWritable(folder);
    remove();
  }
}

function makeWritable(folder: string): void {
  fs.chmodSync(folder, 0o700);
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) makeWritable(path.join(folder, entry.name));
  }
}
