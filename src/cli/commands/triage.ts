import { counted, grouped, localTime, SEPARATOR } from "../../base/quantities.js";
import { safeLine } from "../../base/safe-text.js";
import type { ListFilter } from "../../catalog/list-filter.js";
import { type Triage, type TriageGroup, triage } from "../../operations/triage.js";
import type { Cli, Declare } from "../cli.js";
import { addFlags } from "../flags.js";
import { FILTERS } from "../options.js";
import { clip, type Screen } from "../terminal.js";

const MAX_GROUPS = 20;

export const operation = triage;

export const declare: Declare = (command, cli) => {
  addFlags(command, FILTERS).action(async (filter: ListFilter) => {
    const found = await cli.run(triage, filter);
    const groups = found.groups.map((group) => ({ ...group, next: group.next.map((line) => cli.pasteable(line)) }));
    cli.printResult({ ...found, groups }, () => renderTriage({ ...found, groups }, cli));
  });
};

function renderTriage({ sessions, affected, groups }: Triage, { out, store }: Cli): string {
  if (sessions === 0) return `No sessions to look at in ${safeLine(store.location)}.`;
  if (affected === 0) return `No findings in ${counted(sessions, "session")}.`;
  const hidden = groups.length - MAX_GROUPS;
  return [
    `Findings in ${grouped(affected)} of ${counted(sessions, "session")}, with ${counted(groups.length, "cause")}.`,
    ...groups.slice(0, MAX_GROUPS).map((group) => renderGroup(group, out)),
    ...(hidden > 0 ? [`… ${counted(hidden, "more cause")} (--finding KIND, or --json)`] : []),
  ].join("\n\n");
}

function renderGroup(group: TriageGroup, screen: Screen): string {
  const { kind, title, sessions, count, recovered, firstSeen, lastSeen, next } = group;
  const facts = [
    counted(sessions.length, "session"),
    count > sessions.length && counted(count, "time"),
    recovered > 0 && `${grouped(recovered)} recovered`,
    [...new Set([firstSeen, lastSeen].map(localTime))].join(" to "),
  ];
  const heading = screen.paint("bold", clip(safeLine(title), screen.columns - kind.length - 2));
  return [
    `${screen.paint(recovered === sessions.length ? "yellow" : "red", kind)}  ${heading}`,
    `  ${facts.filter(Boolean).join(SEPARATOR)}`,
    // Not clipped: these are to be pasted.
    ...next.map((line) => screen.paint("dim", `  ${line}`)),
  ].join("\n");
}
