/** What is known of a program by its name. One that is in none of these lists is taken to have effects. */
import { programName } from "../find-program.js";

const anyOf = (...lists: string[]) => new RegExp(`^(${lists.join(" ").replaceAll(" ", "|")})$`);

const PACKAGE_MANAGER = anyOf("npm pnpm yarn yarnpkg");
/** These are Node even where a version manager has put a program of its own under their name. */
export const NODE = anyOf(
  "node(js)?[\\d.]* npm npx pnpm pnpx yarn yarnpkg corepack tsx ts-node volta-shim .+\\.[cm]?js",
);
export const SHELL = anyOf("sh bash dash ash zsh ksh cmd");
/** Each runs a command that is among its arguments, and does nothing else. */
export const WRAPPER = anyOf(
  "env exec command builtin call time timeout nice nohup setsid stdbuf xargs sudo caffeinate xvfb-run",
);
/** Each selects a version of Node, and may then run a command. Their scripts are not looked into. */
export const VERSION_MANAGER = anyOf("(nvm|asdf)(\\.sh)? fnm volta mise nodenv");

/** A compiler writes only the agent's code, which a replay must have as it is now. */
const COMPILER = "tsc tsgo esbuild swc";
const HARMLESS = anyOf(
  ": true false \\[ test echo printf read set unset export local declare readonly typeset alias shopt shift getopts let",
  "exit return break continue wait umask ulimit hash type which pwd pushd popd rem clear tput stty",
  "cat head tail e?grep rg jq cut tr wc uniq nl tac rev column fold paste seq expr bc yes diff cmp base64 less more",
  "md5sum sha\\d+sum ls stat basename dirname realpath readlink cygpath wslpath printenv date sleep uname id whoami nproc",
  COMPILER,
);

/** Programs that only read, unless their arguments say otherwise. Each test takes the arguments joined by spaces. */
const HARMLESS_IF: Record<string, (args: string) => boolean> = {
  tee: (args) => args.split(" ").every((arg) => arg === "" || arg.startsWith("-") || isDevice(arg)),
  sed: (args) => !/(^| )(-[a-zA-Z]*i|--in-place)|[ /;]w \S/.test(args),
  sort: (args) => !/(^| )(-[a-zA-Z]*o|--output)/.test(args),
  awk: (args) => !/system *\(|printf?\b[^;}]*[>|]|\| *getline|inplace/.test(args),
  find: (args) => !/ -(delete|exec|ok|fprint|fls)/.test(` ${args}`),
  git: (args) => /^(rev-parse|status|log|diff|show|describe|ls-files|branch --show-current)\b/.test(args),
  // Making a folder that may be there already is the same whether it is done once or twice.
  mkdir: (args) => /(^| )(-p|--parents)\b/.test(args),
  // A script ends the jobs that it has started itself.
  kill: (args) => /^((-\w+|%\d*|\$!) ?)+$/.test(args),
};

const INSTALLS = anyOf(
  "install i ci add remove rm uninstall update up upgrade prune rebuild link pack publish version",
);

/** An option of a wrapper or a package manager whose value might be taken for a command. */
const TAKES_VALUE = anyOf("-[ugCwF] --(user|group|unset|chdir|prefix|cwd|dir|workspace|filter)");

/** The name to look a program up by. A project's own `scripts/test` is not the `test` that we know. */
export function knownName(program: string): string {
  const name = programName(program);
  const isOwn = program.includes("/") && !/^(\/usr(\/local)?)?\/bin\/|\/\.bin\//.test(program);
  return isOwn && (HARMLESS.test(name) || Object.hasOwn(HARMLESS_IF, name)) ? "" : name;
}

/** The arguments among which a wrapper's command begins. The wrapper itself is the first of `words`. */
export function wrapperOperands<Word extends { value: string }>(words: Word[]): Word[] {
  const values = words.map(({ value }) => value);
  const isManager = VERSION_MANAGER.test(programName(values[0] ?? ""));
  const start = isManager ? values.findIndex((value) => /^(exec|run|x)$/.test(value)) : 0;
  const isSetting = (value: string, index: number) =>
    /^(-|\w+=|[\d.]+[smh]?$)/.test(value) || TAKES_VALUE.test(values[index - 1] ?? "");
  return words.filter(({ value }, index) => start >= 0 && index > start && !isSetting(value, index));
}

export function isHarmless(name: string, args: string[]): boolean {
  return HARMLESS.test(name) || (Object.hasOwn(HARMLESS_IF, name) && HARMLESS_IF[name]?.(args.join(" ")) === true);
}

/** Whether a package manager is told to do its own work, which runs for real, and not just to run a script. */
export function managesPackages(name: string, args: string[]): boolean {
  const verb = args.find((arg, index) => !arg.startsWith("-") && !TAKES_VALUE.test(args[index - 1] ?? ""));
  return PACKAGE_MANAGER.test(name) && (verb === undefined ? name === "yarn" && !args.length : INSTALLS.test(verb));
}

export function isDevice(file: string): boolean {
  return /^(\/dev\/(null|tty|std(out|err)|fd\/\d+)|nul|>\(.*)$/is.test(file);
}
