import { real } from "../../engine/port.js";
import { CTRL_C, CTRL_D, type Input } from "../../session/stdin.js";
import { intercept, observe } from "../boundary.js";
import { type Echo, edited, editsLine, type Hide } from "./hidden-input.js";
import { keyEvents, type Readers } from "./readers.js";
import { isTerminalAnswer } from "./terminal-answers.js";

/**
 * Gathers the keys of a terminal in raw mode into lines, while the agent still gets each key at once. Returns the
 * function that takes one read from the terminal, and calls `deliver` to pass it on.
 */
export function recordTyping(stream: NodeJS.ReadStream, readers: Readers, hide: Hide, echo: Echo) {
  const { host, port } = readers;
  let keys: string[] = [];
  /** Whether anything but readline saw the keys. If not, only the line that they made matters. */
  let watched = false;
  let justPressed = false;
  let afterReturn = false;
  const events = keyEvents(port, () => {});

  /** Called before the agent gets the key. */
  function press(key: string): void {
    const endsCrLf = afterReturn && key === "\n";
    afterReturn = key === "\r";
    if (endsCrLf) return;

    const line = readers.editor?.line ?? "";
    echo.line ??= { all: line, direct: line };
    keys.push(key);
    watched ||= !readers.editor || stream.listenerCount("keypress") > 1 || stream.listenerCount("data") > 1;
    justPressed = true;
    // With no reference it does not count as work of the agent's that was pending when the key came.
    real.setImmediate(() => (justPressed = false)).unref();

    const isCommand = watched && keys.length === 1 && isControlKey(key);
    if (["\r", "\n", CTRL_C].includes(key) || (key === CTRL_D && line === "") || isCommand) recordLine();
  }

  /** The agent is making a call, or has stopped reading keys. If that may be its answer to a key, the key is a step. */
  function recordIfActedOn(): void {
    const last = keys.at(-1);
    if (last === undefined || !watched) return;
    const isLone = [...keys.join("")].length === 1 && !echo.asksForSecret;
    if (justPressed || isLone || !editsLine(last)) recordLine();
  }

  function forgetLine(): void {
    keys = [];
    watched = false;
    echo.line = undefined;
  }

  function recordLine(): void {
    if (keys.length === 0) return;
    const input = lineAsInput();
    forgetLine();
    readers.record(input);
  }

  function lineAsInput(): Input {
    const pressed = keys.join("");
    const last = keys.at(-1) ?? "";
    const end = /[\r\n]$/.exec(last)?.[0] ?? (isControlKey(last) && !editsLine(last) ? last : "");
    const typed = readers.editor?.line ?? edited(pressed).replace(/\n$/, "");
    const text = echo.isHidden(typed) ? hide(typed) : typed;

    // Keys would also hold what was erased, and spell a secret in pieces that no redactor finds.
    const runs = pressed.split(/\p{Cc}(?:[[O][\d;]*.)?/u);
    const allShown = text === typed && !runs.some((run) => echo.isHidden(run));
    const hasNoSecret = [typed, ...runs].every((part) => port.redactor.text(part) === part);
    const keysAreTheText = keys.join("\0") === [...typed, ...(end ? [end] : [])].join("\0");
    if (watched && !keysAreTheText && allShown && hasNoSecret) return { text, end, keys };
    if (end === CTRL_D && text === "") return null;
    return end === "\r" || (end === "\n" && readers.editor) ? text : { text, end };
  }

  const watchKeypresses = intercept(({ args: [event, , details], proceed }) => {
    const key = event === "keypress" ? (details as { sequence?: string } | undefined)?.sequence : undefined;
    if (key && stream.isRaw && readers.editor) press(key);
    return proceed();
  });
  const watchMode = observe(([raw]) => {
    if (raw) return;
    recordIfActedOn();
    forgetLine();
  });
  host.patch(stream, "emit", watchKeypresses);
  host.patch(stream, "setRawMode", watchMode);
  port.beforeEachStep(recordIfActedOn);
  process.on("exit", recordIfActedOn);

  return (text: string, deliver: () => boolean): boolean => {
    // Readline splits a read into keypresses. Without it, the whole read counts as one key.
    const withoutReadline = !readers.editor;
    afterReturn = false;
    if (withoutReadline && isTerminalAnswer(text)) readers.record({ text: "", keys: [text] });
    else if (withoutReadline) {
      press(text);
      if (keys.length > 0) events.fire();
    }
    echo.inKey = true;
    try {
      return deliver();
    } finally {
      echo.inKey = false;
      // A pasted line comes with its Enter, so whether it is shown is known only now.
      if (withoutReadline && /[\r\n]$/.test(text)) recordLine();
    }
  };
}

/** False for pasted text that merely has a control character in it. */
function isControlKey(key: string): boolean {
  return /^\p{Cc}(?:[[O][\d;]*.|.)?$/u.test(key);
}
