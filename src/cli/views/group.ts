import { counted, duration, SEPARATOR } from "../../base/quantities.js";
import { safeLine, safeText } from "../../base/safe-text.js";
import type { GroupDetail } from "../../inspect/group-detail.js";
import { describeRow } from "../../operations/for-views.js";
import { fill, indent, type Screen } from "../terminal.js";
import { partBlocks } from "./step.js";

export function renderGroup(detail: GroupDetail, screen: Screen): string {
  const { id, kind, name, within, group, input, output, documents, attributes, events, error } = detail;
  const facts = [duration(detail.durationMs), within !== null && `inside step ${within}`, group && `in group ${group}`];
  const heading = [
    screen.paint("bold", safeLine([`group ${id}`, kind, name].join(SEPARATOR))),
    ...fill(
      facts.filter((fact) => typeof fact === "string"),
      screen.columns,
    ),
  ];
  const parts = {
    input: input === null ? [] : [textOf(input)],
    inside: detail.inside.map((row) => safeLine(describeRow(row))),
    output: output === null ? [] : [textOf(output)],
    [counted(documents.length, "document")]: documents.flatMap(({ content, ...fields }, index) => [
      `[${index}] ${fieldLines(fields).join(SEPARATOR)}`,
      ...(content === undefined ? [] : [indent(content)]),
    ]),
    attributes: fieldLines(attributes),
    events: events.map(({ name, attributes, body }) =>
      safeLine([name, ...fieldLines(attributes), ...fieldLines({ body })].join(SEPARATOR)),
    ),
  };
  const failure = error === null ? [] : [screen.paint("red", `✗ ${safeText(error)}`)];
  return [heading.join("\n"), ...partBlocks(parts, screen), ...failure].join("\n\n");
}

function textOf(value: unknown, space = 2): string {
  return typeof value === "string" ? value : JSON.stringify(value, null, space);
}

function fieldLines(fields: object): string[] {
  return Object.entries(fields).flatMap(([key, value]) => (value === undefined ? [] : `${key}: ${textOf(value, 0)}`));
}
