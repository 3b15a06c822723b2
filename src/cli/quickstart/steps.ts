import { PROGRAM, shellWords } from "../../base/command-line.js";
import type { Starter } from "./starter.js";

/** Bun's own runtime is not supported, so there too the starter runs on Node, through tsx. */
export const MANAGERS = {
  npm: { add: "npm install", exec: "npx" },
  pnpm: { add: "pnpm add", exec: "pnpm exec" },
  yarn: { add: "yarn add", exec: "yarn" },
  bun: { add: "bun add", exec: "bunx" },
};

export type Manager = keyof typeof MANAGERS;

/** Shell commands, in the order in which they are run. */
export interface Steps {
  install: string[];
  run: string;
  inspect: string;
}

export function stepsFor({ sdk, variables }: Starter, manager: Manager, file: string): Steps {
  const { add, exec } = MANAGERS[manager];
  const settings = variables.map((name) => `${name}=...`).join(" ");
  return {
    install: [`${add} ${PROGRAM} ${sdk}`, `${add} -D tsx @types/node`],
    run: `${settings} ${exec} tsx ${shellWords([file])}`,
    inspect: `${exec} ${PROGRAM} inspect latest`,
  };
}
