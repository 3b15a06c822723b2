import { isObject } from "../../../base/json.js";
import { currentPort } from "../../../engine/port.js";
import { type AnyFunction, intercept } from "../../boundary.js";
import { captureTool, type Framework } from "../capture-tool.js";

export const openAiAgents: Framework = {
  name: "The OpenAI Agents SDK",
  userAgent: /^Agents\/JavaScript/,
  hooks: [
    {
      // The SDK's other packages re-export from this one.
      specifiers: ["@openai/agents-core"],
      dependents: ["@openai/agents"],
      wrap: {
        tool: capturing,
        shellTool: warning("shellTool", "shell"),
        applyPatchTool: warning("applyPatchTool", "editor"),
        computerTool: warning("computerTool", "computer"),
      },
    },
  ],
};

/** Only `execute` is the step, so approvals, guardrails, time-outs and `errorFunction` work on replay as they did. */
function capturing(makeTool: AnyFunction): AnyFunction {
  return (options, ...rest) => {
    if (!isObject(options) || typeof options.execute !== "function") return makeTool(options, ...rest);
    const body = options.execute as AnyFunction;
    const execute: AnyFunction = (...args) =>
      captureTool({ name: tool.name, input: args[0] }, () => body.apply(options, args));
    // A tool with no name takes its function's.
    Object.defineProperty(execute, "name", { value: body.name });
    const tool = makeTool({ ...options, execute }, ...rest) as { name: string };
    return tool;
  };
}

/** These tools act through an object of the user's, in the option `local`. Without one, the provider runs them. */
function warning(name: string, local: string): (makeTool: AnyFunction) => AnyFunction {
  const message = `The ${local} given to ${name}() runs again on replay, unless its methods are wrapped in wrapTool.`;
  return intercept(({ args: [options], proceed }) => {
    if (isObject(options) && options[local]) currentPort()?.warn(message);
    return proceed();
  });
}
