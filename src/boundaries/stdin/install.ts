import { syncBuiltinESMExports } from "node:module";
import tty from "node:tty";
import { currentScope, inScope } from "../../engine/scope.js";
import { captureDescriptor } from "./descriptor.js";
import { HiddenInput } from "./hidden-input.js";
import { isFedByParent } from "./origin.js";
import { recordStream } from "./record-stream.js";
import { type Device, rememberedDevice } from "./remembered.js";
import { ReplayStream } from "./replay-stream.js";

/** Makes stdin part of the process's run. Nothing is opened or read until the agent asks for it. */
export function installStdin(): void {
  const scope = currentScope();
  const openReal = Object.getOwnPropertyDescriptor(process, "stdin")?.get;
  if (!scope || !openReal || isFedByParent()) return;

  const { isatty } = tty;
  const hidden = new HiddenInput(scope.run.redactor);
  let device: Device | undefined;
  const deviceOf = () => {
    device ??= rememberedDevice(scope, { terminal: isatty(0), onScreen: isatty(1) });
    return device;
  };

  let stdin: { isRaw?: boolean } | undefined;
  const open = () => {
    const known = deviceOf();
    return scope.run.player ? new ReplayStream(scope, known) : recordStream(openReal.call(process), scope, hidden);
  };
  Object.defineProperty(process, "stdin", {
    configurable: true,
    enumerable: true,
    // A stream's events run in the scope in which it was opened, and a tool may be the first to ask.
    get: () => (stdin ??= inScope(scope, open)),
  });
  tty.isatty = (fd) => (fd === 0 ? deviceOf().terminal : isatty(fd));
  captureDescriptor({ hidden, isTerminal: () => isatty(0), isRaw: () => stdin?.isRaw === true });
  syncBuiltinESMExports();
}
