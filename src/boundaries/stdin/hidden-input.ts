import { spawnSync } from "node:child_process";
import { placeholder } from "../../../exporters/redaction/placeholder.js";
import type { Redactor } from "../../../exporters/redaction/redactor.js";
import { outsideRuns } from "../../engine/port.js";

export const HIDDEN_NAME = "HIDDEN_INPUT";
/** Anything shorter is all over ordinary text, and replacing it there would make every request drift. */
const MIN_SCANNED_LENGTH = 4;

/** Turns what was typed with no echo into placeholders. The same text gets the same one, as a confirmation needs. */
export class HiddenInput {
  private readonly placeholders = new Map<string, string>();

  constructor(private readonly redactor: Redactor) {}

  /** Keeps the line ends. From now on the redactor also hides each line wherever else it appears. */
  hide(text: string): string {
    return text.replace(/[^\r\n]+/g, (secret) => this.placeholderFor(secret));
  }

  private placeholderFor(secret: string): string {
    const { placeholders } = this;
    const name = placeholders.size === 0 ? HIDDEN_NAME : `${HIDDEN_NAME}_${placeholders.size + 1}`;
    const scanned = secret.trim().length >= MIN_SCANNED_LENGTH;
    const text = placeholders.get(secret) ?? (scanned ? this.redactor.addSecret(name, secret) : placeholder(name));
    placeholders.set(secret, text);
    return text;
  }
}

/** Whether `stty -echo` is in force. Node cannot read a terminal's settings itself. */
export function isEchoOff(): boolean {
  const { stdout } = outsideRuns(() => spawnSync("stty", ["-a"], { stdio: [0, "pipe", "ignore"], encoding: "utf8" }));
  return /(^|\s)-echo(\s|$)/.test(stdout ?? "");
}
