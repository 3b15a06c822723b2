/** `node .build/command-reference.js` writes docs/reference/commands.md from the built commands. A test fails when it is out of date. */
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { Command, Help } from "commander";
import { JOBS } from "../dist/src/cli/command-table.js";

export const PAGE = fileURLToPath(new URL("../docs/reference/commands.md", import.meta.url));

const OPENING = `# Commands

This page is generated from the commands' definitions, and \`rewind-otel help COMMAND\` prints the same flags. Flags that several
commands take are described once, under [Shared flags](#shared-flags).

- A \`<session>\` is an id or its unique prefix, a trace id, \`latest\`, \`latest-fork\`, a folder, a \`.jsonl\` segment or a \`.rewind\` pack.
- The words after \`--\` are the command that starts your agent. Where a session is run again, \`--handler\` can take their place.
- Every command takes \`--store DIR\`, which may be [\`s3://bucket/prefix\`](stores.md). The default is \`$REWIND_STORE\`, or else
  \`.rewind\`, which tells git to ignore it.
- Every command takes \`--json\`. When an agent runs, stdout is the agent's alone, and with \`--json\` it is the JSON alone.
- Costs are [list prices](providers.md#tokens-and-cost). An unknown cost is \`null\`, never 0.
- Colour appears only on a terminal, and \`NO_COLOR\` turns it off. \`REWIND_DEBUG=1\` adds stack traces to errors.

| Exit code | Meaning |
|---|---|
| 0 | All is well. |
| 1 | A check failed: a session is altered or unsealed, a goal was missed, runs differ, or a session got worse. |
| 2 | The usage or the input was wrong. |
| 3 | The agent drifted, printed something else, needed a step or a command that cannot be served, or was blocked. |

Otherwise \`record\` and \`replay\` exit with the agent's own code, or with 128 plus the number of the signal that ended it.`;

const help = new Help();
const anchor = (heading) => `#${heading.toLowerCase().replaceAll(" ", "-")}`;
const code = (text) => `\`${text}\``;
const row = (...cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
const table = (titles, rows) => (rows.length > 0 ? [[row(...titles), "|---|---|", ...rows].join("\n")] : []);
const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;
const flagRow = (option) => row(code(option.flags), sentence(help.optionDescription(option)));
const groupOf = (option) => option.helpGroupHeading?.slice(0, -1);

/** Each command as the program declares it, by job. */
export async function declaredCommands() {
  const commands = [];
  for (const [job, entries] of Object.entries(JOBS)) {
    for (const entry of entries) {
      const command = new Command(entry.name).description(entry.summary).helpOption(false);
      (await entry.load()).declare(command, {});
      commands.push({ ...entry, job, command, options: command.options.filter(({ hidden }) => !hidden) });
    }
  }
  return commands;
}

function commandSection({ name, alias, page, command, options }, shared) {
  const described = command.registeredArguments.filter(({ description }) => description);
  const own = [
    ...described.map((argument) => row(code(argument.name()), sentence(help.argumentDescription(argument)))),
    ...options.filter((option) => !groupOf(option)).map(flagRow),
  ];
  const groups = [...new Set(options.flatMap((option) => groupOf(option) ?? []))].flatMap((group) => {
    const taken = options.filter((option) => groupOf(option) === group);
    const isWhole = taken.length === shared.filter((option) => groupOf(option) === group).length;
    return (isWhole ? [group] : taken.map(({ long }) => code(long))).map((text) => `[${text}](${anchor(group)})`);
  });
  return [
    `## ${name}`,
    `\`\`\`text\nrewind-otel ${name} ${command.usage()}`.trimEnd().concat("\n```"),
    `${command.description()}. ${alias ? `Its short name is ${code(alias)}. ` : ""}[Read more](${page}).`,
    ...table(["Argument or flag", "Meaning"], own),
    ...(groups.length > 0 ? [`Shared flags: ${groups.join(", ")}.`] : []),
  ];
}

export async function commandReference() {
  const commands = await declaredCommands();
  const shared = [...new Set(commands.flatMap(({ options }) => options.filter(groupOf)))];
  const links = (entries) => entries.map(({ name }) => `[${code(name)}](#${name})`).join(", ");
  const blocks = [
    OPENING,
    ...table(
      ["Job", "Commands"],
      Object.entries(JOBS).map(([job, entries]) => row(job, links(entries))),
    ),
    ...commands.flatMap((command) => commandSection(command, shared)),
    "## Shared flags",
    ...[...new Set(shared.map(groupOf))].flatMap((group) => [
      `### ${group}`,
      ...table(["Flag", "Meaning"], shared.filter((option) => groupOf(option) === group).map(flagRow)),
    ]),
  ];
  return `${blocks.join("\n\n")}\n`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) fs.writeFileSync(PAGE, await commandReference());
