import { type DiffPiece, markPiece } from "../../base/word-diff.js";
import type { Drift } from "../../engine/drift.js";
import { type DriftContext, driftText, reportDrift } from "../../engine/drift-report.js";
import type { Cli } from "../cli.js";
import { safeLine, safeText } from "../terminal.js";

const PIECE_STYLES = { same: undefined, removed: "red", added: "green" } as const;

export function printDrift(cli: Cli, drift: Drift, context: DriftContext): void {
  const report = reportDrift(drift, context);
  const next = report.next.map(({ why, command }) => ({ why, command: cli.pasteable(command) }));
  const headline = cli.err.paint("bold", safeLine(report.headline));
  const mark = (piece: DiffPiece) => cli.err.paint(PIECE_STYLES[piece.change], safeText(markPiece(piece)));
  cli.err.print(`\n${driftText({ ...report, headline, path: report.path && safeLine(report.path), next }, mark)}\n`);
}
