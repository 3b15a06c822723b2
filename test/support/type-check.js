import path from "node:path";
import { expect } from "chai";
import { ROOT, start, writeFiles } from "./cli.js";

const TSC = path.join(ROOT, "node_modules/typescript/bin/tsc");

/** Compiles `files` in a user's project, strictly, and with the packages' declarations checked too. */
export async function typeCheck(dir, files, options = {}) {
  const compilerOptions = {
    target: "es2022",
    module: "nodenext",
    types: ["node"],
    strict: true,
    noUncheckedIndexedAccess: true,
    declaration: true,
    noEmit: true,
    ...options,
  };
  writeFiles(dir, { "tsconfig.json": JSON.stringify({ compilerOptions, files }) });
  const { code, stdout, stderr } = await start(process.execPath, [TSC], { cwd: dir }).done;
  expect(code, stdout + stderr).to.equal(0);
}
