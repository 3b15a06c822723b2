import { option, withFlags } from "../../base/advice.js";
import { safeLine, safeText } from "../../base/safe-text.js";
import { type DiffPiece, markPiece } from "../../base/word-diff.js";
import type { Drift } from "../../engine/drift.js";
import type { DriftContext } from "../../engine/drift-report.js";
import { driftText, reportDrift } from "../../operations/rerun.js";
import type { Cli } from "../cli.js";
import { PIECE_STYLES } from "../terminal.js";

/** Drift as `--json` gives it, with the hint's option as a flag. */
export function driftJson(drift: Drift | null) {
  if (!drift || !("difference" in drift) || !drift.difference?.hint) return drift;
  const { option: name, ...hint } = drift.difference.hint;
  return { ...drift, difference: { ...drift.difference, hint: { ...hint, flag: withFlags(option(name)) } } };
}

export function printDrift(cli: Cli, drift: Drift, { selector, agent }: DriftContext): void {
  const report = reportDrift(drift, { selector, agent });
  const headline = cli.err.paint("bold", safeLine(withFlags(report.headline)));
  const mark = (piece: DiffPiece) => cli.err.paint(PIECE_STYLES[piece.change], safeText(markPiece(piece)));
  const shown = {
    ...report,
    headline,
    path: report.path && safeLine(report.path),
    notes: report.notes.map((note) => safeLine(withFlags(note))),
  };
  cli.err.print(`\n${driftText(shown, mark, (advice) => cli.advise(advice))}\n`);
}
