import fs from "node:fs";
import * as z from "zod";
import { DirectoryStore } from "../../exporters/stores/directory-store.js";
import { type Uploaded, uploadStore } from "../../exporters/stores/upload.js";
import { option } from "../base/advice.js";
import { assertInput } from "../base/assertions.js";
import { defineOperation, type OperationContext } from "./operation.js";

export const upload = defineOperation({
  name: "upload",
  summary: "Copy a local store, or a leftover spool, into the store",
  effects: "writes",
  input: z.object({ folders: z.array(z.string()) }),
  async run({ folders }, { store, onEvent }) {
    const sources = folders.map((folder) => sourceAt(folder, store.location));
    const total: Uploaded = { sessions: [], present: [], conflicts: [], segments: 0 };
    for (const source of sources) {
      const { sessions, present, conflicts, segments } = await uploadStore(source, store);
      total.sessions.push(...sessions);
      total.present.push(...present);
      total.conflicts.push(...conflicts);
      total.segments += segments;
      const message = `${source.location} holds no sessions. Give the store's folder, not one session's.`;
      if (sessions.length + present.length + conflicts.length + segments === 0) onEvent({ type: "warning", message });
      for (const id of conflicts) warnOfConflict(id, source, onEvent);
    }
    return total;
  },
});

function sourceAt(folder: string, target: string): DirectoryStore {
  assertInput(fs.existsSync(folder), `There is no folder ${folder}.`);
  const source = new DirectoryStore(folder);
  const next = `Name the store to upload to, as in ${option("store", "s3://bucket/prefix")}.`;
  assertInput(source.location !== target, `${folder} is the store itself.`, next);
  return source;
}

function warnOfConflict(id: string, source: DirectoryStore, onEvent: OperationContext["onEvent"]): void {
  const file = `${id}.rewind`;
  const pack = { operation: "pack", input: { session: source.locationOf(id), file } };
  const unpack = { operation: "unpack", input: { file, id: `${id}-2` } };
  onEvent({ type: "warning", message: `"${id}" was NOT uploaded: another session has that id. Pack it.`, next: pack });
  onEvent({ type: "notice", message: "Then unpack it under a new id.", next: unpack });
}
