import { Redactor } from "../../../exporters/redaction/redactor.js";
import { ParentFiles } from "../../engine/workspace/parent-files.js";
import { openTrackFile, type RecordTarget } from "../../runners/track-file.js";
import type { Session } from "../../session/session.js";

/**
 * Gives a child its parent's changes up to a step, when no process of the run has left the parent and done so. Such a run
 * only left steps unused, or printed something else, which is known when all of it has ended.
 */
export function inheritChanges(parent: Session, step: number, child: RecordTarget, onFailure: (why: string) => void) {
  const redactor = new Redactor(parent.facts.rules);
  const notes = new ParentFiles(parent, redactor).inheritance(step);
  if (notes.length === 0) return;
  // As for a process that a tool started, replay does not expect this track.
  const { recorder, seal } = openTrackFile(child, { facts: { insideTool: true }, redactor, onFailure });
  for (const note of notes) recorder?.note("changes", note);
  recorder?.end();
  seal();
}
