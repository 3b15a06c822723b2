#!/usr/bin/env node
// The cache serves only the modules that are loaded after this. Node 20 has none.
(process.getBuiltinModule("node:module") as { enableCompileCache?(): void }).enableCompileCache?.();
await import("./main.js");

export {};
