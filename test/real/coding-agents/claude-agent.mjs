import { query } from "@anthropic-ai/claude-agent-sdk";

const options = { model: "claude-sonnet-4-5", allowedTools: ["Read", "Edit", "Bash"], settingSources: [] };
for await (const message of query({ prompt: process.argv[2], options })) {
  if (message.type === "result") console.log(message.subtype, message.result);
}
