import fs from "node:fs";
import type { Command } from "commander";
import { DirectoryStore } from "../../../exporters/stores/directory-store.js";
import { type Uploaded, uploadStore } from "../../../exporters/stores/upload.js";
import { RewindError } from "../../base/errors.js";
import { counted } from "../../base/quantities.js";
import type { Cli } from "../cli.js";
import { ExitCode } from "../failure.js";
import { safeLine } from "../terminal.js";

export function declare(command: Command, cli: Cli): void {
  command
    .argument("<folder...>", "a local store, or a spool that a recorder left behind")
    .action((folders: string[]) => upload(cli, folders));
}

async function upload(cli: Cli, folders: string[]): Promise<void> {
  const { store } = cli;
  const sources = folders.map((folder) => sourceAt(folder, store.location));
  const total: Uploaded = { sessions: [], present: [], conflicts: [], segments: 0 };
  for (const source of sources) {
    const { sessions, present, conflicts, segments } = await uploadStore(source, store);
    total.sessions.push(...sessions);
    total.present.push(...present);
    total.conflicts.push(...conflicts);
    total.segments += segments;
    if (sessions.length + present.length + conflicts.length + segments === 0) {
      cli.warn(`${source.location} holds no sessions. Give the store's folder, not one session's.`);
    }
    for (const id of conflicts) {
      const pack = cli.suggest("pack", source.locationOf(id), `${id}.rewind`);
      cli.warn(`"${id}" was NOT uploaded: another session has that id. To give it a new one:\n  ${pack}`);
      cli.err.print(`  ${cli.suggest("unpack", `${id}.rewind`, "--id", `${id}-2`)}`);
    }
  }
  cli.printResult(total, () => describe(total, store.location));
  if (total.conflicts.length > 0) process.exitCode = ExitCode.checkFailed;
}

function sourceAt(folder: string, target: string): DirectoryStore {
  if (!fs.existsSync(folder)) throw new RewindError("BAD_INPUT", `There is no folder ${folder}.`);
  const source = new DirectoryStore(folder);
  if (source.location !== target) return source;
  throw new RewindError("BAD_INPUT", `${folder} is the store itself.`, {
    next: "Name the store to upload to with --store, as in --store s3://bucket/prefix.",
  });
}

function describe({ sessions, present, segments }: Uploaded, location: string): string {
  const received = segments > 0 ? ` and ${counted(segments, "segment")} of received spans` : "";
  const already = present.length > 0 ? ` It had ${counted(present.length, "other")} already.` : "";
  return `Uploaded ${counted(sessions.length, "session")}${received} to ${safeLine(location)}.${already}`;
}
