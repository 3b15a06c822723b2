import fs from "node:fs";
import path from "node:path";
import { messageOf } from "../../base/errors.js";
import { asObject, type JsonObject, parseJson } from "../../base/json.js";
import { type Reach, reachOf } from "../../session/command-reach.js";
import { commandLine } from "../../session/process-step.js";
import type { Step } from "../../session/step.js";
import type { Call } from "../call.js";
import type { RunCore } from "../call-scope.js";
import type { EffectsConfig } from "../effects.js";
import type { Fork } from "../fork/fork.js";
import type { OpenCall } from "../open-call.js";
import { outsideRuns, state } from "../shared-state.js";
import { ChangeLog } from "./change-log.js";
import { ForkProject, type PutFile } from "./fork-project.js";
import { ownPaths, relativeName } from "./own-paths.js";
import { ParentFiles } from "./parent-files.js";

const MAX_USES = 50;

/** The project folder over a run: what each step changed in it, and a fork's own copy of it. */
export class Project {
  /** Called once, in the process that makes the workspace, before any process uses it. */
  onWorkspace: ((put: PutFile) => void) | undefined;
  private readonly fork: ForkProject | undefined;
  private parentFiles: ParentFiles | undefined;
  private parentPaths: Set<string> | undefined;
  private realLog: ChangeLog | undefined;
  /** The live commands and tools that have not ended. */
  private readonly running = new Map<OpenCall, Call["kind"]>();
  /** The paths that each live tool has used. The empty one stands for all. */
  private readonly used = new WeakMap<object, Set<string>>();
  /** Set between the beginning of a command's step and the start of its process. */
  private starting: Reach | undefined;
  private hasProcesses = false;
  private hasFailed = false;

  constructor(
    readonly run: RunCore & {
      readonly fork: Fork | undefined;
      readonly files?: { suppliedText(text: string): boolean };
    },
    readonly effects: EffectsConfig,
  ) {
    if (!run.fork) return;
    this.fork = new ForkProject(run, effects, {
      parent: () => this.parent,
      write: (notes) => this.write(notes),
      layOver: (put) => this.onWorkspace?.(put),
    });
    const { fork } = this;
    const files = {
      leave: (step: number) => this.safely(() => fork.leave(step)),
      differenceAt: (step: Step) => this.safely(() => fork.differenceAt(step)) ?? { paths: [], repository: true },
      isSafeForGit: () => outsideRuns(() => !fs.existsSync(path.join(this.madeWorkspace ?? "", "HEAD"))),
    };
    run.fork.useFiles(files, (text) => run.files?.suppliedText(text) || outsideRuns(() => fork.hasSupplied(text)));
  }

  /** The paths, relative to the project, that the recording changed. */
  get changedPaths(): ReadonlySet<string> {
    const made = () => this.parent.events.flatMap(({ change, note }) => (change && !note.given ? change.path : []));
    this.parentPaths ??= new Set(this.effects.from ? made() : []);
    return this.parentPaths;
  }

  /** The fork's workspace, if some process of the run has made it. */
  get madeWorkspace(): string | undefined {
    return this.fork && outsideRuns(() => this.fork?.workspace.made?.folder);
  }

  /** Why there is no workspace, as a sentence. */
  get problem(): string | undefined {
    return outsideRuns(() => this.fork?.workspace.problem);
  }

  /** Makes the fork's workspace if need be. Nothing before the fork, or when it cannot be made. */
  workspace(use: "files" | "commands"): string | undefined {
    return outsideRuns(() => (this.run.fork?.hasForked ? this.fork?.open(use) : undefined));
  }

  beforeStep(): void {
    this.safely(() => {
      const [command] = [...this.running].findLast(([, kind]) => this.mayChangeFiles(kind)) ?? [];
      if (command || this.log?.hasWrites) this.log?.scan(command?.recording?.seq);
    });
  }

  stepBegan(open: OpenCall, { kind, body }: Call): void {
    if (kind !== "process" && kind !== "tool") return;
    const { answer } = open;
    this.safely(() => {
      if (answer.from === "live" && kind === "process") this.beginCommand(open, body.data);
      else if (answer.from === "live") this.running.set(open, kind);
      else if (answer.from === "recording" && !answer.provenance) this.fork?.serve(answer.step, open);
    });
  }

  /** Called just before the step's span is written. */
  afterStep(call: OpenCall): void {
    const kind = this.running.get(call);
    if (!kind) return;
    this.running.delete(call);
    this.safely(() => {
      // A child that turns out to be the agent's own Node process is no step.
      const by = call.isUnwanted?.() ? undefined : call.recording?.seq;
      if (kind === "process" && by !== undefined) this.log?.keepBase();
      if (this.mayChangeFiles(kind)) this.log?.scan(by);
      else if (this.log?.hasWrites) this.log.scan(undefined);
      const uses = [...(this.used.get(call) ?? [])].map((name) => this.run.redactor.text(name));
      if (kind === "tool" && uses.length > 0) this.write([{ uses: uses.length > MAX_USES ? [""] : uses, by }]);
    });
  }

  /** The agent is about to use this path of the real project folder in any way. */
  beforeUse(file: string, tool?: object): void {
    this.markTool(file, tool);
    if (this.fork) this.safely(() => this.fork?.bring(this.nameOf(file), false));
  }

  /** The agent is about to write, rename or delete this path of the real project folder, or its copy in a fork. */
  beforeWrite(file: string, tool?: object): void {
    const by = [...this.running.keys()].find((call) => call === tool)?.recording?.seq;
    this.safely(() => {
      const name = this.nameOf(file);
      if (this.run.fork?.hasForked) this.fork?.beforeWrite(name);
      if (name) this.log?.beforeWrite(name, by);
    });
  }

  /** A process is about to start whose file calls are not seen. */
  beforeProcess(): void {
    const reach = this.starting ?? "anything";
    this.starting = undefined;
    if (reach !== "machine") this.markTool(this.effects.roots.actual.project, state.scopes.getStore()?.tool);
    if (reach !== "anything") return;
    this.hasProcesses = true;
    this.workspace("commands");
    this.safely(() => this.log?.beforeProcess());
  }

  end(): void {
    this.safely(() => {
      if (this.hasProcesses || this.log?.hasWrites) this.log?.scan(undefined);
      if (this.run.fork?.needsWorkspace) this.workspace("files");
    });
  }

  /** Agents run dozens of commands that only look, and a scan of a large project takes longer than they do. */
  private beginCommand(open: OpenCall, request: string): void {
    const { command } = asObject(parseJson(request));
    this.starting = reachOf(Array.isArray(command) ? commandLine(command.map(String)) : "");
    if (this.starting === "anything") this.running.set(open, "process");
    if (this.starting !== "reads") return;
    this.log?.start();
    this.log?.keepBase();
  }

  /** A tool may have started a process, or sent its work to one, as to an MCP server. */
  private mayChangeFiles(kind: Call["kind"]): boolean {
    return kind === "process" || this.hasProcesses;
  }

  private markTool(file: string, tool: object | undefined): void {
    if (tool) this.used.set(tool, (this.used.get(tool) ?? new Set<string>()).add(this.nameOf(file)));
  }

  private get parent(): ParentFiles {
    this.parentFiles ??= new ParentFiles(this.effects.from as NonNullable<EffectsConfig["from"]>, this.run.redactor);
    return this.parentFiles;
  }

  /** The log of the folder that the agent's changes go to, if they are recorded. */
  private get log(): ChangeLog | undefined {
    if (this.run.player || !this.run.recorder) return this.fork?.log;
    const { roots, scratch, into } = this.effects;
    this.realLog ??= new ChangeLog({
      root: roots.actual.project,
      folder: path.join(scratch, "changes"),
      redactor: this.run.redactor,
      ours: ownPaths(roots.actual, [into], scratch).map((own) => this.nameOf(own)),
      warn: (message) => this.run.warn(message),
      write: (notes) => this.write(notes),
    });
    return this.realLog;
  }

  /** The notes get a span of their own, whose time says which step they belong to. */
  private write(notes: JsonObject[]): void {
    const { recorder } = this.run;
    for (const note of notes) recorder?.note("changes", note);
    if (notes.length > 0) recorder?.flush();
  }

  private nameOf(file: string): string {
    return relativeName(this.effects.roots.actual.project, file);
  }

  private safely<T>(work: () => T): T | undefined {
    if (this.hasFailed) return undefined;
    return outsideRuns(() => {
      try {
        return work();
      } catch (error) {
        this.hasFailed = true;
        // A process that outlives the run finds the scratch folder gone, and has no session to write to.
        if (!fs.existsSync(this.effects.scratch)) return undefined;
        const message = `The changes to the project's files could not be followed: ${messageOf(error)}`;
        this.run.recorder?.note("changes", { broken: true });
        this.run.gap(message);
        if (this.fork) this.run.stop({ reason: "cannotGoLive", step: this.run.fork?.forkedAt ?? 0, message });
        return undefined;
      }
    });
  }
}
