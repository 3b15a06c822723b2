// Ends 160 model spans of 500 kB at once. The SDK sends them as one request, larger than `collect` would take.
import { randomBytes } from "node:crypto";
import { trace } from "@opentelemetry/api";

const message = (role, content) => JSON.stringify([{ role, parts: [{ type: "text", content }] }]);

for (let call = 0; call < 160; call++) {
  const attributes = {
    "session.id": "burst",
    "gen_ai.operation.name": "chat",
    "gen_ai.input.messages": message("user", randomBytes(200_000).toString("hex").replace(/.{4}/g, "$& ")),
    "gen_ai.output.messages": message("assistant", `Answer ${call}`),
  };
  trace.getTracer("burst").startSpan("chat", { attributes }).end();
}
