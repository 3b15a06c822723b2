/**
 * Node runs every `--require` before the first `--import`. A module that the user preloads in that way would read files
 * unseen, and keep the real functions for itself. So this comes first, and loads the preload early where there is one.
 */
const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(" ");
const required = flags.match(/(?<=(^|\s)(-r|--require)[\s=]+)("[^"]*"|\S+)/g) ?? [];
/** These only prepare the module loader. */
const HARMLESS = /register-early\.cjs|[\\/]tsx[\\/]dist[\\/]preflight\.cjs|\.pnp\.c?js/;

// The thread that runs the loader's hooks has the same flags.
if (required.some((name) => !HARMLESS.test(name)) && require("node:worker_threads").isMainThread)
  require("./register.js");
