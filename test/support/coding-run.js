import { chat } from "./scripted-session.js";

const ESCAPE = "\u001b";
export const facts = { roots: { project: "/app", home: "/home/me", temp: "/tmp" } };
const ABSENT = { type: "absent" };
const file = (data, encoding = "utf8", mode = 0o644) => ({ type: "file", mode, content: { data, encoding } });
const changes = (...notes) => ({ "rewind.changes": JSON.stringify(notes) });

export function command(line, { folder = ".", input, code = 0, ...output } = {}) {
  return {
    "rewind.kind": "process",
    "rewind.name": line,
    "rewind.request.body": JSON.stringify({ command: ["sh", "-c", line], folder, input }),
    "rewind.response.body": JSON.stringify({ output, exit: { code, signal: null } }),
  };
}

function asks(name, args) {
  const calls = [{ id: "c1", type: "function", function: { name, arguments: JSON.stringify(args) } }];
  const body = JSON.stringify({ choices: [{ message: { role: "assistant", tool_calls: calls } }] });
  return chat({ "rewind.response.body": body, "rewind.response.chunks": String(body.length) });
}

/** A coding agent's run: it edits calc.js itself, and then runs the tests, which write three files. */
export function codingRun({ pid = 11, sum = "a + b", code = 1 } = {}) {
  const written = changes(
    { by: 4, path: "logo.png", before: ABSENT, after: file("AAEC/w==", "base64") },
    { by: 4, path: "huge.txt", before: ABSENT, after: file("line\n".repeat(3000)) },
    { by: 4, path: `odd${ESCAPE}[2J.sh`, before: ABSENT, after: file(`${ESCAPE}]0;title\u0007\n`, "utf8", 0o755) },
  );
  const results = {
    folder: "./web",
    input: "y\n",
    code,
    stdout: `${ESCAPE}[31m1 failing${ESCAPE}[0m\u0007`,
    stderr: "oh",
  };
  const variables = [["LANG", "C"], ["DEBUG", null], ["LANG", "C"], "junk"];
  return [
    { ...command("git status"), "rewind.variables": JSON.stringify(variables) },
    command(`ps -p ${pid}`),
    { ...asks("edit", {}), ...changes({ path: "calc.js", before: file("x\na - b\n"), after: file(`x\n${sum}\n`) }) },
    asks("bash", { command: "npm test -- 'a b'" }),
    { ...command(String.raw`eval 'npm test -- '\''a b'\'''`, results), ...written },
    command("git status -s"),
    asks("lint", {}),
    command("eslint ."),
    chat({ answer: "Fixed." }),
  ];
}
