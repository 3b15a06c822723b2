/** Compares a command or its input with the recorded one, around what differs between runs and means nothing. */
import { asObject, parseJson } from "../../base/json.js";
import { type ProcessRequest, programName } from "../../session/process-step.js";
import type { Roots } from "../../session/roots.js";
import type { Step } from "../../session/step.js";
import type { Ignore } from "../matching/ignore.js";

const NAME = /([A-Za-z0-9]+)/;
const INSTALLED_NODE = /(?<![\w.~/-])(\/[^\s"'/]+)*\/bin\/node(?![\w./-])/g;
const PACKAGE_FOLDER = /(?<![\w.~/-])(\/[^\s"'/:]+)+\/node_modules\//g;
const INSTALLED_PROGRAM = /^(\/|[A-Z]:\\).*\b(s?bin|System32)[\\/][^\\/]+$/i;
/** The text before the value of a field that pairs a request with its answer. */
const MESSAGE_ID = /"(id|uuid|(request|message|correlation)_?id)":\s*"[\w-]*$/i;
const LOOK_BACK = 300;
const MIN_RANDOM_LENGTH = 6;

export class Likeness {
  /** The random names that were met, from the recorded one to the one of this run. */
  private readonly renamed = new Map<string, string>();

  constructor(
    private readonly roots: Roots,
    private readonly ignore: Ignore,
  ) {}

  /** The first of `steps` that is this command. */
  find(steps: Step[], request: ProcessRequest): Step | undefined {
    const json = JSON.stringify(request);
    const commands = steps.filter(({ kind }) => kind === "process");
    const isAlike = ({ payload }: Step) => {
      const recorded = asObject(parseJson(payload?.requestBody().data ?? ""));
      if (!Array.isArray(recorded.command)) return false;
      const [before, now] = [recorded as unknown as ProcessRequest, request].map((one) => this.textOf(one));
      const isGiven = (text: unknown) => request.files?.some((file) => this.isSame(String(text), file));
      return this.isSame(before ?? "", now ?? "") && [recorded.files ?? []].flat().every(isGiven);
    };
    return commands.find(({ payload }) => payload?.requestBody().data === json) ?? commands.find(isAlike);
  }

  isSame(recorded: string, actual: string): boolean {
    const texts = [this.portable(recorded), this.portable(actual)] as const;
    if (texts[0] === texts[1] || this.ignore.hidden?.same(...texts)) return true;
    const [before = [], now = []] = texts.map((text) => text.split(NAME));
    if (before.length !== now.length) return false;
    const pairs: [string, string][] = [];
    let lead = "";
    for (const [index, name] of before.entries()) {
      const other = now[index] ?? "";
      if (name !== other) {
        if (index % 2 === 0 || !this.isRandom(name, other, lead)) return false;
        pairs.push([name, other]);
      }
      lead = (lead + name).slice(-LOOK_BACK);
    }
    for (const [name, other] of pairs) this.renamed.set(name, other);
    return true;
  }

  /** A part of the recorded output, with the random names of this run. They are as long as the recorded ones. */
  withNewNames(output: Buffer, start = 0, end = output.length): Buffer {
    if (this.renamed.size === 0) return output.subarray(start, end);
    const known = [...this.renamed.keys()].filter((name) => name.length >= MIN_RANDOM_LENGTH);
    known.sort((a, b) => b.length - a.length);
    // The short groups of a UUID are renamed only between hyphens, as they could be anything elsewhere.
    const names = new RegExp([...known, "(?<=[0-9a-f]{4}-)[0-9a-f]{4}(?=-)"].join("|"), "g");
    // A name may reach over the edge of the part.
    const from = Math.max(0, start - LOOK_BACK);
    const text = output
      .toString("latin1", from, end + LOOK_BACK)
      .replace(names, (name) => this.renamed.get(name) ?? name);
    return Buffer.from(text.slice(start - from, end - from), "latin1");
  }

  /** Only a temporary file's name and a message's id may be random. A hash elsewhere, as of a commit, has a meaning. */
  private isRandom(name: string, other: string, lead: string): boolean {
    if (name.length !== other.length) return false;
    const isUuidGroup = /[0-9a-f]{4}-$/.test(lead) && /^[0-9a-f]{8}$/.test(name + other);
    const areWords = [name, other].every((one) => /^[a-z]+\d?$|^\d{1,9}$/.test(one));
    if (!isUuidGroup && (name.length < MIN_RANDOM_LENGTH || areWords)) return false;
    const { temp, project } = this.roots.recorded;
    const path = /[^\s"'=<>;|&(]*$/.exec(lead)?.[0] ?? "";
    const isTemporary = path.startsWith("$TMP/") || (path.startsWith(`${temp}/`) && !path.startsWith(`${project}/`));
    return isTemporary || MESSAGE_ID.test(lead);
  }

  private textOf({ command, folder, input }: ProcessRequest): string {
    const [program = "", ...args] = command.map(String);
    const isInstalled = INSTALLED_PROGRAM.test(program) && !program.startsWith(this.roots.recorded.project);
    const given = typeof input === "string" ? input : JSON.stringify(input);
    return [isInstalled ? programName(program) : program, ...args, "", folder, given].join(" \0 ");
  }

  private portable(text: string): string {
    const here = this.roots.asRecorded(text);
    return this.ignore.mask(here.replace(INSTALLED_NODE, "node").replace(PACKAGE_FOLDER, "node_modules/"));
  }
}
