import { Option } from "commander";
import { groupBy } from "../../base/groups.js";
import { counted, grouped, SEPARATOR } from "../../base/quantities.js";
import { safeLine } from "../../base/safe-text.js";
import type { Draw, Entropy } from "../../inspect/entropy.js";
import { describeValue, ENTROPY_KINDS } from "../../operations/for-views.js";
import { entropy } from "../../operations/steps.js";
import type { EntropyKind } from "../../session/step-kinds.js";
import type { Declare } from "../cli.js";
import { addStepChoice, stepAction } from "../options.js";
import { clip, fill, type Screen } from "../terminal.js";

const SHOWN_IN_GROUP = 10;

export const declare: Declare = (command, cli) => {
  const action = stepAction<{ source?: EntropyKind }>((input) =>
    cli.runAndPrint(entropy, input, (drawn) => renderEntropy(drawn, cli.out, input.source)),
  );
  addStepChoice(command)
    .addOption(
      new Option("--source <source>", "only values from this source; env lists the variables that were read").choices(
        ENTROPY_KINDS,
      ),
    )
    .action(action);
};

/** The values, under a heading for each source and place. */
function renderEntropy({ draws }: Entropy, screen: Screen, source?: EntropyKind): string {
  if (draws.length === 0) return `This session drew no ${source ? `${source} ` : ""}values.`;
  const isVariable = ({ source, step }: Draw) => source === "env" && step === null;
  const groups = groupBy(
    draws.filter((draw) => !isVariable(draw)),
    headingOf,
  );
  const lines = [...groups].flatMap(([heading, group]) => {
    const more = group.length - SHOWN_IN_GROUP;
    return [
      screen.paint("bold", safeLine(heading)),
      ...group.slice(0, SHOWN_IN_GROUP).map((draw) => clip(`  ${safeLine(valueText(draw))}`, screen.columns)),
      ...(more > 0 ? [screen.paint("dim", `  and ${grouped(more)} more, which --json lists`)] : []),
    ];
  });
  return [...lines, ...variableLines(draws.filter(isVariable), screen), "", counted(draws.length, "value")].join("\n");
}

function variableLines(variables: Draw[], screen: Screen): string[] {
  const set = variables.filter(({ value }) => value !== null).map(({ name, value }) => safeLine(`${name}=${value}`));
  const unset = variables.filter(({ value }) => value === null).map(({ name }) => safeLine(name));
  const groups = { "variables that were read": set, "read, and not set": fill(unset, screen.columns - 2, " ") };
  return Object.entries(groups).flatMap(([heading, lines]) =>
    lines.length > 0 ? [screen.paint("bold", heading), ...lines.map((line) => clip(`  ${line}`, screen.columns))] : [],
  );
}

function headingOf({ source, name, step, input, site, within, file, package: packageName }: Draw): string {
  const parts = [
    step !== null && `step ${step}`,
    source,
    name !== source && name,
    typeof input === "string" && input !== name && input,
    site && `@${site}`,
    packageName ? `by ${packageName}${file ? `, for ${file}` : ""}` : file,
    within !== null && `inside step ${within}`,
  ];
  return parts.filter(Boolean).join(SEPARATOR);
}

function valueText({ source, name, step, value }: Draw): string {
  if (typeof value === "string" && value !== "") return value;
  const isDate = source === "clock" && typeof value === "number" && (step !== null || name === "Date");
  const date = isDate ? new Date(value).toJSON() : null;
  return date ? `${value} (${date})` : describeValue(value);
}
