import fs from "node:fs";
import path from "node:path";
import { messageOf, RewindError } from "../../base/errors.js";
import { REPORT_FORMAT } from "./report.js";

const FILES = ["report.json", "report.md", "index.html"] as const;
export type ReportFile = (typeof FILES)[number];

/** Makes the folder. An earlier report may be replaced, but `index.html` is also the name of the user's own page. */
export function prepareReportFolder(folder: string, force: boolean): void {
  if (folder === "") throw new RewindError("BAD_INPUT", "--out is empty.", { next: "Give it a folder." });
  writing(folder, () => {
    fs.mkdirSync(folder, { recursive: true });
    const present = FILES.filter((name) => fs.existsSync(path.join(folder, name)));
    if (force || present.length === 0) return;
    const json = present.includes("report.json") ? fs.readFileSync(path.join(folder, "report.json"), "utf8") : "";
    if (json.includes(`"${REPORT_FORMAT}"`)) return;
    throw new RewindError("BAD_INPUT", `${folder} already holds ${present.join(" and ")}, and no report of ours.`, {
      next: "Choose another folder, or add --force to replace what is there.",
    });
  });
}

/** Gives the paths. */
export function writeReportFolder(folder: string, texts: Record<ReportFile, string>): string[] {
  return FILES.map((name) => {
    const file = path.join(folder, name);
    writing(folder, () => fs.writeFileSync(file, texts[name]));
    return file;
  });
}

function writing(folder: string, write: () => void): void {
  try {
    write();
  } catch (cause) {
    if (cause instanceof RewindError) throw cause;
    const next = "Choose another folder with --out.";
    throw new RewindError("BAD_INPUT", `Cannot write the report to ${folder}: ${messageOf(cause)}`, { next, cause });
  }
}
