// A scripted Chat Completions model for the demo and the guides. It plays a coding model or a shop's support model.
import { randomUUID } from "node:crypto";
import { scriptedProvider, ticket } from "./scripted-provider.mjs";

/** `calls()` counts the requests that it has answered. */
export async function startStandIn(port) {
  const code = codingModel();
  let calls = 0;
  const provider = await scriptedProvider((request) => {
    calls++;
    const isCoding = request.tools?.some((tool) => tool.function.name === "edit");
    return responseTo(request, isCoding ? code(request.messages) : support(request.messages));
  }, port);
  return { ...provider, calls: () => calls };
}

/** Its third answer breaks the code the first time, and every tenth time after that, unless it was told to change nothing else. */
function codingModel() {
  let thirdAnswers = 0;
  const edit = (path, old, text) => ({ tool: "edit", input: { path, old, new: text } });
  return (messages) => {
    const turn = messages.filter(({ role }) => role === "assistant").length;
    const wasWarned = messages.some(({ role, content }) => role !== "tool" && /nothing else/i.test(content));
    const slips = turn === 2 && !wasWarned && thirdAnswers++ % 10 === 0;
    const answers = [
      { tool: "read", input: { path: "cart.mjs" } },
      edit("cart.mjs", "return sum;", "return sum * (1 - cart.discount);"),
      slips ? edit("cart.mjs", "price * quantity", "price") : { tool: "read", input: { path: "cart.mjs" } },
      { tool: "run", input: { command: "node --check cart.mjs" } },
    ];
    return answers[turn] ?? "total() now applies the discount.";
  };
}

/** It refunds a lost parcel. If its system prompt mentions 30 days it refunds anything, unless that prompt says "older". */
function support(messages) {
  const [system, last] = [messages[0].content, messages.at(-1)];
  const question = messages.findLast(({ role }) => role === "user").content;
  const call = (tool) => ({ tool, input: { id: /[A-Z]-\d+/.exec(question)?.[0] ?? "A-17" } });
  const hasResult = last.role === "tool";
  if (hasResult && /error/i.test(last.content)) return "I cannot find that order.";
  if (/where/i.test(question)) return hasResult ? "Your lamp was delivered 12 days ago." : call("lookupOrder");
  if (!/refund/i.test(question)) return "I am sorry to hear that.";
  const isAllowed = system.includes("30 days") && !(/last year/.test(question) && /older/.test(system));
  if (!isAllowed && !/never came/.test(question)) return "We do not give refunds.";
  return hasResult ? "Your refund is approved." : call("refund");
}

/** `said` is a text, or a tool and its input. */
function responseTo({ model, messages, stream }, said) {
  const called = { name: said.tool, arguments: JSON.stringify(said.input) };
  const tool_calls = [{ index: 0, id: randomUUID(), type: "function", function: called }];
  const message = said.tool ? { content: null, tool_calls } : { content: `${said} ${ticket()}` };
  const ending = { index: 0, finish_reason: said.tool ? "tool_calls" : "stop" };
  const usage = { prompt_tokens: 80 * messages.length, completion_tokens: 20 };
  if (!stream) {
    const choice = { ...ending, message: { role: "assistant", ...message } };
    return { object: "chat.completion", model, choices: [choice], usage };
  }
  const deltas = said.tool ? [{ tool_calls }] : message.content.split(/(?= )/).map((content) => ({ content }));
  const chunk = { object: "chat.completion.chunk", model };
  return [
    ...deltas.map((delta) => ({ ...chunk, choices: [{ index: 0, delta: { role: "assistant", ...delta } }] })),
    { ...chunk, choices: [{ ...ending, delta: {} }], usage },
  ];
}
