/**
 * Source for the top of an agent. Node's `fetch` parses HTTP in WebAssembly, which V8 optimises after the first response:
 * a third of a short agent's time. The flag is set late, since any flag makes Node compile its own modules afresh.
 */
export const QUICK_FETCH = `WebAssembly.compile = new Proxy(WebAssembly.compile, { apply: (...call) => {
  process.getBuiltinModule("v8").setFlagsFromString("--liftoff-only");
  return Reflect.apply(...call);
} });\n`;
