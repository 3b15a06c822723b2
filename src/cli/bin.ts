#!/usr/bin/env node
// The cache keeps every module that is loaded after this, with any key written in it. Other commands may load the user's.
if (process.argv[2] === "record")
  (process.getBuiltinModule("node:module") as { enableCompileCache?(): void }).enableCompileCache?.();
await import("./main.js");

export {};
