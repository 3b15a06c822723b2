import { createHash } from "node:crypto";
import { chat, toolCall } from "../scripted-session.js";

/** Text that no other call repeats, and that is the same on every run. */
export const words = (seed, count) =>
  Array.from({ length: count }, (_, index) =>
    createHash("md5").update(`${seed} ${index}`).digest("hex").slice(0, 7),
  ).join(" ");

/** Steps for `writeSession`: model and tool calls in turn, each request resending up to `history` earlier turns. */
export function longConversation(stepCount, { history = Infinity, clock = false } = {}) {
  const turns = [];
  const steps = [];
  for (let turn = 0; turn < stepCount / 2; turn++) {
    const system = { role: "system", content: `${clock ? `It is turn ${turn}. ` : ""}${words("system", 200)}` };
    const question = { role: "user", content: `Question ${turn}: ${words(`q${turn}`, 20)}` };
    const answer = `Answer ${turn}: ${words(`a${turn}`, 20)}`;
    const messages = [system, ...turns.slice(-history).flat(), question];
    steps.push(
      chat({ answer, "rewind.request.body": JSON.stringify({ model: "gpt-4o-mini", messages }) }),
      toolCall("lookUp", { turn }, { found: words(`t${turn}`, 10) }),
    );
    turns.push([question, { role: "assistant", content: answer }]);
  }
  return steps;
}
