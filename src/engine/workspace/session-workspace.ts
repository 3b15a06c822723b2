/** The workspace of a stored session, for those who come after its run. */

import fs from "node:fs";
import path from "node:path";
import { Redactor } from "../../../exporters/redaction/redactor.js";
import { RewindError } from "../../base/errors.js";
import { readHistory, withCauses } from "../../session/changes.js";
import { Roots, rootFolders } from "../../session/roots.js";
import type { Session } from "../../session/session.js";
import { PACKAGES } from "./commit-baseline.js";
import { Copier } from "./copier.js";
import { entriesOf } from "./disk.js";
import { cannotMake } from "./fork-workspace.js";
import { baseOf, withBase } from "./history.js";
import { makeWorkspace, type Workspace, type WorkspacePlan } from "./make-workspace.js";
import { ownPaths } from "./own-paths.js";

export interface SessionPlace {
  /** The real project. Default: the working folder. */
  project?: string;
  /** Where secrets are read, by which a file with placeholders is known again. Default: this process's. */
  env?: NodeJS.ProcessEnv;
}

/** The plan for the project as it stood after a step. `scratch` is a private folder. */
export function planOfSession(session: Session, step: number, scratch: string, place: SessionPlace) {
  if (!session.facts.roots) throw new Error(`session "${session.id}" was recorded without its files`);
  const roots = new Roots(rootFolders(place.project ?? process.cwd()), session.facts.roots);
  const redactor = new Redactor(session.facts.rules, place.env);
  const ours = ownPaths(roots.actual, [session.location], scratch);
  const today = { root: roots.actual.project, folder: path.join(scratch, "today"), redactor, ours };
  const events = withBase(withCauses(session, readHistory(session)), today);
  return { events, step, roots, redactor, ours } satisfies Partial<WorkspacePlan>;
}

/** Writes the project's files, ignored ones aside, into a real folder that is empty. Leaves it so if it throws. */
export function writeCheckout(session: Session, step: number, out: string, place: SessionPlace) {
  const scratch = fs.mkdtempSync(path.join(out, ".rewind-"));
  try {
    const plan = planOfSession(session, step, scratch, place);
    const into = path.join(scratch, "tree");
    const workspace = makeWorkspace({ ...plan, into, ours: [...plan.ours, out], projectOnly: true });
    new Copier(workspace.copy).fill((folder) => path.basename(folder) !== PACKAGES);
    for (const [, packages] of workspace.copy.waiting) if (entriesOf(packages).length === 0) fs.rmdirSync(packages);
    const { folder, missing, warnings } = workspace;
    for (const name of fs.readdirSync(folder)) fs.renameSync(path.join(folder, name), path.join(out, name));
    return { missing, warnings: [...sourceWarnings(session, workspace), ...warnings] };
  } catch (cause) {
    throw new RewindError(cause instanceof RewindError ? cause.code : "BAD_INPUT", cannotMake(cause), { cause });
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}

function sourceWarnings(session: Session, { today }: Workspace): string[] {
  const base = baseOf(readHistory(session));
  if (base?.prefix !== undefined) return [];
  const why = base ? "The project was not in git" : "The run changed no file and ran no command";
  return [`${why}, so unchanged files are copied from ${today} as it is now.`];
}
