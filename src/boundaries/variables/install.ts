import { type Boundary, plainProperty } from "../boundary.js";
import { framesAbove, ownerOf, type StackTop } from "../stack.js";
import { keepCloneable } from "./cloning.js";
import { FOLDER_VARIABLES, isRecordedName, runVariables } from "./run-variables.js";

type Env = NodeJS.ProcessEnv;

const readByAgent = new Set<string>();

/** Environment variables that the agent reads by name. One that is missing on replay gets its recorded value. */
export const variables: Boundary = {
  name: "variables",
  level: "process",
  install(host) {
    if (host.process.insideTool) return;
    const setHere = new Set<string>();
    /** Copying the whole environment reads each name in turn, which is not reading it by name. The next one is last. */
    let copied: string[] = [];
    const inCopy = (env: Env, name: string) =>
      runVariables(host.port())?.value(name, env[name], setHere.has(name)) ?? env[name];

    const read = (env: Env, name: string | symbol, trap: StackTop): unknown => {
      if (typeof name !== "string" || name in Object.prototype || name === "toJSON") return Reflect.get(env, name);
      if (copied.at(-1) === name) return inCopy(env, copied.pop() as string);
      const port = host.port();
      const live = env[name];
      if (live && port?.files && FOLDER_VARIABLES.includes(name) && isAgents(name, trap))
        return port.files.places.shown(live);
      const run = runVariables(port);
      return port && run && isRecordedName(name) && isAgents(name, trap)
        ? run.read(port, name, live, setHere.has(name))
        : live;
    };
    const get = (env: Env, name: string | symbol): unknown => read(env, name, get);
    const has = (env: Env, name: string | symbol): boolean => read(env, name, has) !== undefined;
    const handler: ProxyHandler<Env> = {
      get,
      has,
      ownKeys(env) {
        const run = runVariables(host.port());
        if (!run) return Reflect.ownKeys(env);
        const missing = run.recordedNames.filter((name) => !(name in env) && inCopy(env, name) !== undefined);
        const names = [...Object.keys(env), ...missing];
        copied = names.toReversed();
        void Promise.resolve().then(() => copied.splice(0));
        return names;
      },
      // A missing one is an own property only for a copy. Otherwise dotenv would not set it from an edited file.
      getOwnPropertyDescriptor(env, name) {
        const real = Reflect.getOwnPropertyDescriptor(env, name);
        return real ?? (copied.includes(name as string) ? plainProperty(inCopy(env, name as string)) : undefined);
      },
      set(env, name, value) {
        setHere.add(String(name));
        return Reflect.set(env, name, value);
      },
      deleteProperty(env, name) {
        setHere.add(String(name));
        return Reflect.deleteProperty(env, name);
      },
    };
    const { env } = process;
    host.patch(process, "env", () => new Proxy(env, handler));
    keepCloneable(host, process.env, env);
  },
};

/** Node's own variables, and ours, are not the agent's input. The stack is read only until the agent has asked once. */
function isAgents(name: string, trap: StackTop): boolean {
  if (readByAgent.has(name)) return true;
  const scripts = framesAbove(trap).flatMap((frame) => frame.getFileName() ?? []);
  if (!["node:", "rewind-otel"].includes(ownerOf(scripts[0] ?? ""))) readByAgent.add(name);
  return readByAgent.has(name);
}
