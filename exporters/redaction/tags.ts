/**
 * A tag says whether two hidden values are the same. It is a keyed digest, and the key is never in a session, so whoever
 * has only the session cannot test a guess against it.
 */
import { createHmac, randomBytes } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { writeAtomically } from "../stores/directory.js";
import { asOwnRequest } from "../stores/own-requests.js";
import { TAG_LENGTH, TAG_LETTERS } from "./placeholder.js";

/** A tag begins with so many letters that depend only on the key. */
const KEY_ID_LENGTH = 4;
// Taken now, since an agent may move its home folder.
const { HOME } = process.env;

let machine: { key: string; isKept: boolean } | undefined;

/** `keepKey` is false where nothing is stored, so that a replay on a new machine writes nothing. */
export function tagOf(value: string, keepKey: boolean): string {
  return asOwnRequest(() => {
    const key = process.env.REWIND_REDACTION_KEY || machineKey(keepKey);
    // A value in a URL or a cookie is the same value.
    return digest(key, "", KEY_ID_LENGTH) + digest(key, `=${percentDecode(value)}`, TAG_LENGTH - KEY_ID_LENGTH);
  });
}

/** Only then does a difference between two tags say that their values differ. */
export function haveSameKey(tag: string, other: string): boolean {
  return tag.slice(0, KEY_ID_LENGTH) === other.slice(0, KEY_ID_LENGTH);
}

function digest(key: string, text: string, length: number): string {
  const bytes = createHmac("sha256", key).update(text).digest().subarray(0, length);
  return [...bytes].map((byte) => TAG_LETTERS[byte % TAG_LETTERS.length]).join("");
}

function machineKey(keep: boolean): string {
  if (machine && (machine.isKept || !keep)) return machine.key;
  machine = { key: machine?.key ?? randomBytes(32).toString("hex"), isKept: keep };
  try {
    const file = path.join(HOME || os.homedir(), ".config", "rewind-otel", "redaction.key");
    if (keep && !fs.existsSync(file)) create(file, machine.key);
    machine.key = fs.readFileSync(file, "utf8").trim() || machine.key;
  } catch {
    // With no home folder to keep it in, the key lasts as long as the process. Replay says what it then cannot compare.
  }
  return machine.key;
}

/** A link fails if the file exists, so of two processes that start together both take the first one's key. */
function create(file: string, key: string): void {
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  try {
    writeAtomically(file, `${key}\n`, fs.linkSync);
  } catch (error) {
    if (!fs.existsSync(file)) throw error;
  }
}
