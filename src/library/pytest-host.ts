/** The program that `rewind_otel.testing` starts. It is given a protocol version and a task, and prints why that failed. */
import path from "node:path";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { PROGRAM, shellWords } from "../base/command-line.js";
import { ownPath } from "../base/own-files.js";
import { safeText } from "../base/safe-text.js";
import { runPromoted } from "./testing/assert-promoted.js";
import { failureText, serveMarkedTests } from "./testing/marked-tests.js";
import { loggedSummary } from "./testing/update-log.js";

/** Raise it, here and in `testing.py`, when a message between Python and Node changes. */
const PROTOCOL = "1";

const [protocol, task, fd] = process.argv.slice(2);

async function main(): Promise<void> {
  if (protocol !== PROTOCOL) {
    const folder = path.dirname(ownPath("python-startup"));
    const versions = `The Python package of rewind-otel has protocol ${protocol}, and its npm package has ${PROTOCOL}.`;
    throw new Error(`${versions} Install the one that matches: pip install --force-reinstall ${shellWords([folder])}`);
  }
  if (task === "engine") return serveMarkedTests(Number(fd));
  if (task === "summary") return print(safeText(`${PROGRAM}: ${loggedSummary()}`));
  const { file, test, python } = JSON.parse(await text(process.stdin));
  await runPromoted(pathToFileURL(file).href, test, { python });
}

function print(message: string): Promise<void> {
  return new Promise((resolve) => process.stdout.write(`${message}\n`, () => resolve()));
}

// A scorer may have opened a pool or a timer, which would keep the process alive.
main().then(
  () => process.exit(),
  (error) => print(failureText(error)).then(() => process.exit(1)),
);
