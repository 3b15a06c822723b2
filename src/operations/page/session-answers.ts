/** What the web page asks about one session as a whole. A server answers as it is asked, and a report holds them all. */
import fs from "node:fs";
import type { Store } from "../../../exporters/stores/store.js";
import { messageOf } from "../../base/errors.js";
import { sessionFindings } from "../../catalog/session-findings.js";
import { changesOverRun } from "../../inspect/changed-files.js";
import { diagnose } from "../../inspect/diagnosis.js";
import { filesRead } from "../../inspect/inputs-read.js";
import { conversationOf } from "../../inspect/page/conversation.js";
import { readInSlices } from "../../inspect/page/session-view.js";
import { summarize } from "../../inspect/summary.js";
import { refuseUnreplayable } from "../../session/replayable.js";
import type { Session } from "../../session/session.js";

export async function checkupOf(session: Session, store: Store) {
  await readInSlices(session);
  const summary = await summarize(session);
  return { totals: summary.totals, findings: await sessionFindings(session, summary, store) };
}

export async function healthOf(session: Session) {
  await readInSlices(session);
  const { verification, errors, providers, tools, redacted } = await diagnose(session);
  return { verification, errors, providers, tools, redacted };
}

export async function turnViewsOf(session: Session) {
  await readInSlices(session);
  return conversationOf(session);
}

/** `read` has the paths in the project of the files that the agent's own code read. */
export function filesOf(session: Session) {
  const read = filesRead(session).flatMap((path) => (path.startsWith("./") ? path.slice(2) : []));
  return { changed: changesOverRun(session), read };
}

/**
 * What is known of how to start the agent. `lineage` is the session and then its ancestors. Sessions of one `service`
 * are taken to have one agent.
 */
export function agentIn(lineage: Session[]) {
  const session = lineage[0] as Session;
  const known = lineage.find(({ facts }) => facts.command?.length);
  const { resource = {} } = lineage.at(-1)?.steps[0]?.span ?? {};
  const folder = lineage.at(-1)?.facts.roots?.project ?? null;
  return {
    command: known?.facts.command ?? null,
    folder,
    isFolderHere: folder !== null && fs.existsSync(folder),
    service: String(resource["service.name"] ?? ""),
    refusal: whyUnreplayable(session),
    isOneCall: session.facts.withoutAgent === true,
  };
}

function whyUnreplayable(session: Session): string | null {
  try {
    refuseUnreplayable(session);
    return null;
  } catch (error) {
    return messageOf(error);
  }
}
