export type Exports = Record<string, unknown>;
export type AnyFunction = (...args: unknown[]) => unknown;

/** What to do to a package when the agent loads it. */
export interface PackageHook {
  /** As the agent, or another package, names it in `import` or `require`. */
  specifiers: string[];
  /** Packages that bring it with them, where a package manager may hide it from the project. */
  dependents?: string[];
  /** Replacements for exported functions, by name. One that this version does not export is skipped. */
  wrap?: Record<string, (original: AnyFunction) => unknown>;
  /** Sees the original exports. It may be called again with the same ones. */
  onLoad?(exports: Exports): void;
}
