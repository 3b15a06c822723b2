/** A flag that several commands take is defined once, in a group, so that it means the same in each. */
import { type Command, Option } from "commander";

type Parser = (text: string, earlier: never) => unknown;
type Flags = Record<string, Option>;

/** `value` is the flag's parser, or its choices. */
export function flag(term: string, text: string, value?: Parser | readonly string[]): Option {
  const option = new Option(term, text);
  if (value === undefined) return option;
  return typeof value === "function" ? option.argParser(value as (text: string) => unknown) : option.choices(value);
}

/** The heading is that of the help, and of the group's section in the command reference. */
export function flagGroup<Group extends Flags>(heading: string, flags: Group): Group {
  for (const option of Object.values(flags)) option.helpGroup(`${heading}:`);
  return flags;
}

/** Takes single flags and whole groups. */
export function addFlags(command: Command, ...flags: (Option | Flags)[]): Command {
  for (const option of flags.flatMap((each) => (each instanceof Option ? each : Object.values(each))))
    command.addOption(option);
  return command;
}
