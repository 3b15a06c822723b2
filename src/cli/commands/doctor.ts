import { shellWords } from "../../base/command-line.js";
import { groupBy } from "../../base/groups.js";
import { counted } from "../../base/quantities.js";
import { safeLine } from "../../base/safe-text.js";
import type { Diagnosis, RebuiltStepReport } from "../../inspect/diagnosis.js";
import type { Finding } from "../../inspect/findings/detect.js";
import { describeBranch, describeRow, describeSteps, describeTotals, placeholder } from "../../operations/for-views.js";
import { doctor } from "../../operations/inspect.js";
import { type Declare, ExitCode } from "../cli.js";
import { fill, pad, type Screen, type Style, wrap } from "../terminal.js";
import { findingLines } from "../views/findings.js";

const LABEL_WIDTH = 11;
const MAX_ERRORS = 5;

export const declare: Declare = (command, cli) => {
  command.argument("<session>").action(async (session: string) => {
    const found = await cli.run(doctor, { session });
    const diagnosis = { ...found, next: found.next.map((line) => cli.pasteable(line)) };
    cli.printResult(diagnosis, () => renderDiagnosis(diagnosis, cli.out));
    if (!diagnosis.readable) cli.exitCode = ExitCode.checkFailed;
  });
};

function renderDiagnosis(diagnosis: Diagnosis & { findings: Finding[] }, screen: Screen): string {
  const { id, path, readable, verification, providers, counts, stepCount, fidelity, reasons } = diagnosis;
  const { command, exit, parent, stopped } = diagnosis;
  const width = screen.columns - LABEL_WIDTH;
  const labelled = (label: string, lines: string[], style?: Style) =>
    lines.map((line, index) => screen.paint("dim", pad(index ? "" : label, LABEL_WIDTH)) + screen.paint(style, line));
  const wrapped = (text: string) => wrap(text, width);
  const prose = (label: string, texts: string[], style?: Style) => labelled(label, texts.flatMap(wrapped), style);

  const kinds = Object.entries(counts).map(([kind, count]) => `${count} ${kind}`);
  const uses = providers.map(
    ({ provider, api, models, calls }) =>
      `${provider}${api ? ` (${api})` : ""}: ${counted(calls, "call")} to ${models.join(", ")}`,
  );
  // A rebuilt step's problem is told once, in the list of steps.
  const listed = new Set(diagnosis.rebuilt.map(({ step, problem }) => `Step ${step} cannot be served: ${problem}.`));
  const otherReasons = reasons.filter((reason) => !listed.has(reason));
  const sealStyle = verification.ok ? undefined : readable ? "yellow" : "red";
  return [
    ...prose("session", [id], "bold"),
    ...labelled("path", [safeLine(path)]),
    ...prose("command", command ? [shellWords(command)] : []),
    ...prose("exit", exit ? [String(exit.signal ?? exit.code)] : []),
    ...prose("fork", parent ? [`of ${parent.id} at step ${parent.step}`, ...describeBranch(diagnosis.totals)] : []),
    ...prose("stopped", stopped === null ? [] : [stopped], "yellow"),
    ...prose("readable", [readable ? "yes" : "only up to the damage"], readable ? "green" : "red"),
    ...prose("integrity", [`${verification.state}: ${verification.message}`], sealStyle),
    ...prose("fidelity", [fidelity, ...otherReasons], fidelity === "incomplete" ? "yellow" : "green"),
    ...prose("steps", [stepCount === 0 ? "none" : `${stepCount}: ${kinds.join(", ")}`]),
    ...verdictsOf(diagnosis.rebuilt).flatMap(({ text, style }, index) => prose(index ? "" : "rebuilt", [text], style)),
    ...prose("providers", uses.length > 0 ? uses : ["none recognised"]),
    ...prose("tools", toolLines(diagnosis)),
    ...prose("input", counts.input ? [`${counted(counts.input, "step")}, which replay feeds back itself`] : []),
    ...labelled("totals", fill(describeTotals(diagnosis.totals), width)),
    ...prose("errors", errorLines(diagnosis), "red"),
    ...prose("findings", findingLines(diagnosis.findings), "yellow"),
    ...prose("redacted", redactionLines(diagnosis)),
    ...prose("rules", ruleLines(diagnosis)),
    ...diagnosis.warnings.flatMap((warning) => prose("warning", [warning], "yellow")),
    // Not wrapped: these are to be pasted.
    ...labelled("next", diagnosis.next),
  ].join("\n");
}

/** Steps of which the same is true share a line, so that a long session stays readable. */
function verdictsOf(reports: RebuiltStepReport[]): { text: string; style?: Style }[] {
  return [...groupBy(reports, verdictOf)].map(([verdict, group]) => {
    const style = group.some(({ problem, repaired, caveat }) => problem || repaired || caveat) ? "yellow" : undefined;
    return { text: `${describeSteps(group.map(({ step }) => step))} ${verdict}`, style };
  });
}

function verdictOf({ kind, name, convention, problem, repaired, caveat, unchecked }: RebuiltStepReport): string {
  const served = repaired ? `can be served after repair: ${repaired}` : "can be served";
  const notKept = unchecked.length > 0 && `not kept, so not checked for drift: ${unchecked.join(", ")}`;
  const verdict = problem ? `cannot be served: ${problem}` : [served, caveat, notKept].filter(Boolean).join("; ");
  return `(${kind} ${name}, ${convention}) ${verdict}.`;
}

function toolLines({ tools, insideTools, uncapturedTools }: Diagnosis): string[] {
  const lines = tools.map(
    ({ name, calls, errors }) => `${name}: ${counted(calls, "call")}${errors > 0 ? `, ${errors} failed` : ""}`,
  );
  if (insideTools > 0) lines.push(`Replay serves them whole, with the ${counted(insideTools, "step")} made inside.`);
  if (uncapturedTools.length > 0)
    lines.push(`Not captured, so their code runs again on replay: ${uncapturedTools.join(", ")}.`);
  return lines;
}

function errorLines({ errors }: Diagnosis): string[] {
  const lines = errors.slice(0, MAX_ERRORS).map((failed) => `${describeRow(failed)}: ${failed.error}`);
  return errors.length > MAX_ERRORS ? [...lines, `and ${errors.length - MAX_ERRORS} more`] : lines;
}

function redactionLines({ redacted }: Diagnosis): string[] {
  if (redacted.length === 0) return ["nothing in its payloads; a model call's key is never stored"];
  const place = (steps: number[]) => (steps.length > 0 ? `in ${describeSteps(steps)}` : "outside the steps");
  const lines = redacted.map(({ name, steps }) => `${placeholder(name)} ${place(steps)}`);
  return [...lines, "Replay serves these placeholders in place of the secrets."];
}

function ruleLines({ rules }: Diagnosis): string[] {
  const flags = {
    "--redact": rules.patterns,
    "--redact-key": rules.keys,
    "--redact-env": rules.env,
    "--redact-preset": rules.presets ?? [],
  };
  return Object.entries(flags).flatMap(([flag, values]) => values.map((value) => shellWords([flag, value])));
}
