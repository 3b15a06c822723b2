/** The variables, output and input of a Python process. This process has the same descriptors, and mirrors its variables. */

import tty from "node:tty";
import { outsideRuns, type Port } from "../../engine/port.js";
import { asInput, inputBytes, STDIN } from "../../session/stdin.js";
import { flushesOf } from "../output/install.js";
import { ProcessOutput } from "../output/process-output.js";
import { PlainText, rememberedTerminal } from "../output/terminal.js";
import { outputTo } from "../processes/passed-output.js";
import { createHide } from "../stdin/hidden-input.js";
import { isFedByParent } from "../stdin/install.js";
import { inputOf } from "../stdin/record-stream.js";
import { FOLDER_VARIABLES, isRecordedName, runVariables } from "../variables/run-variables.js";
import type { Handlers, Reply } from "./remote-call.js";

/** `start` is what Python needs to know before the agent runs. */
export function consoleOf(port: Port): { handlers: Handlers; start: Reply } {
  const [self, variables] = [port.process, runVariables(port)];
  if (!variables || !self) throw new Error("The run does not stand for a process.");
  const setHere = new Set<string>();
  const hide = createHide(port.redactor);
  const terminals = ([0, 1, 2] as const).map((fd) => rememberedTerminal(port, fd, liveSize(fd)));
  const outputs = ([1, 2] as const).map((fd) => new ProcessOutput(port, fd, () => terminals[fd]));
  const plain = terminals.map((size, fd) => (fd > 0 && size && !tty.isatty(fd) ? new PlainText(size) : undefined));
  const show = (fd: number, text = "") => text && outputTo(fd).write(Buffer.from(text));
  flushesOf(port).push(() => {
    for (const output of outputs) output.flush();
    for (const [fd, text] of plain.entries()) show(fd, text?.end());
  });

  const handlers: Handlers = {
    variable({ name }, { port: caller }) {
      const live = process.env[name];
      if (live && FOLDER_VARIABLES.includes(name)) return { value: caller.files?.places.shown(live) ?? live };
      const run = runVariables(caller) ?? variables;
      return { value: (isRecordedName(name) ? run.read(caller, name, live, setHere.has(name)) : live) ?? null };
    },
    set({ name, value }) {
      setHere.add(name);
      if (value === null) delete process.env[name];
      else process.env[name] = value;
      return {};
    },
    output({ fd, bytes }) {
      outputs[fd - 1]?.written(bytes);
      show(fd, plain[fd]?.convert(bytes));
      return {};
    },
    async stdin({ hidden }, { port: caller, call }) {
      let typed: Buffer | undefined;
      const readLive = async () => {
        typed = (await call.need()).bytes;
        return typed.length === 0 ? null : inputOf(hidden ? Buffer.from(hide(typed.toString())) : typed, port.redactor);
      };
      const value = await caller.invoke({ ...STDIN, input: { read: "some" }, signal: call.aborted.signal }, readLive);
      return { bytes: typed ?? inputBytes(asInput(value)) };
    },
  };

  const supplied = variables.recordedNames.map((name) => [
    name,
    variables.value(name, process.env[name], false) ?? null,
  ]);
  const start = {
    variables: Object.fromEntries(supplied),
    terminals: Object.fromEntries(
      terminals.map((size, fd) => [fd, size ? { ...size, isPlain: plain[fd] !== undefined } : null]),
    ),
    readsInput: !isFedByParent(self),
  };
  return { handlers, start };
}

function liveSize(fd: 0 | 1 | 2) {
  if (!tty.isatty(fd)) return undefined;
  // Node tells the size only of a terminal that is written to.
  const output = [fd || 1, 2].find(tty.isatty);
  const { columns = 0, rows = 0 } = output ? outsideRuns(() => (output === 1 ? process.stdout : process.stderr)) : {};
  return { columns, rows };
}
