import { placeholder } from "../../../exporters/redaction/placeholder.js";
import { shellWords } from "../../session/command-line.js";
import { type Diagnosis, describeSteps } from "../../session/diagnosis.js";
import { fill, pad, type Screen, type Style, safeLine, wrap } from "../terminal.js";
import { counted, describeTotals, SEPARATOR } from "./quantities.js";

const LABEL_WIDTH = 11;

export function drawDiagnosis(diagnosis: Diagnosis, screen: Screen): string {
  const { id, path, readable, verification, providers, counts, stepCount, fidelity, reasons, command, exit } =
    diagnosis;
  const width = screen.columns - LABEL_WIDTH;
  const labelled = (label: string, lines: string[], style?: Style) =>
    lines.map(
      (line, index) => screen.paint("dim", pad(index === 0 ? label : "", LABEL_WIDTH)) + screen.paint(style, line),
    );
  const prose = (label: string, texts: string[], style?: Style) =>
    labelled(
      label,
      texts.flatMap((text) => wrap(safeLine(text), width)),
      style,
    );

  const kinds = Object.entries(counts).map(([kind, count]) => `${count} ${kind}`);
  const uses = providers.map(
    ({ provider, api, models, calls }) =>
      `${provider}${api ? ` (${api})` : ""}: ${counted(calls, "call")} to ${models.join(", ")}`,
  );
  const sealStyle = verification.ok ? undefined : readable ? "yellow" : "red";
  return [
    ...prose("session", [id], "bold"),
    ...labelled("path", [safeLine(path)]),
    ...prose("command", command ? [shellWords(command)] : []),
    ...prose("exit", exit ? [String(exit.signal ?? exit.code)] : []),
    ...prose("readable", [readable ? "yes" : "only up to the damage"], readable ? "green" : "red"),
    ...prose("integrity", [`${verification.state}: ${verification.message}`], sealStyle),
    ...prose("fidelity", [fidelity, ...reasons], fidelity === "incomplete" ? "red" : "green"),
    ...prose("steps", [stepCount === 0 ? "none" : `${stepCount}: ${kinds.join(", ")}`]),
    ...prose("providers", uses.length > 0 ? uses : ["none recognised"]),
    ...labelled("totals", fill(describeTotals(diagnosis.totals), SEPARATOR, width)),
    ...prose("redacted", redactionLines(diagnosis)),
    ...prose("rules", ruleLines(diagnosis)),
    ...diagnosis.warnings.flatMap((warning) => prose("warning", [warning], "yellow")),
    // Not wrapped: these are to be pasted.
    ...labelled("next", diagnosis.next),
  ].join("\n");
}

function redactionLines({ redacted }: Diagnosis): string[] {
  if (redacted.length === 0) return ["nothing in its payloads; credential headers are never stored"];
  const lines = redacted.map(
    ({ name, steps }) =>
      `${placeholder(name)} ${steps.length > 0 ? `in ${describeSteps(steps)}` : "outside the steps"}`,
  );
  return [...lines, "Replay serves these placeholders in place of the secrets."];
}

function ruleLines({ rules }: Diagnosis): string[] {
  const flags = { "--redact": rules.patterns, "--redact-key": rules.keys, "--redact-env": rules.env };
  return Object.entries(flags).flatMap(([flag, values]) => values.map((value) => shellWords([flag, value])));
}
