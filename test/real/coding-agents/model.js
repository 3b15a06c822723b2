import http from "node:http";
import { answerModel, nonce } from "../../support/servers.js";

/** Gemini's `generateContent`, as far as a scripted turn needs it. */
async function answerGemini(request, response, answer) {
  const body = JSON.parse(request.body);
  const neutral = ({ text, functionResponse }) =>
    functionResponse
      ? { type: "tool_call_response", response: JSON.stringify(functionResponse.response) }
      : { type: "text", content: text ?? "" };
  const said = await answer({
    messages: body.contents.map(({ role, parts }) => ({ role, parts: parts.map(neutral) })),
    tools: (body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? []),
  });
  const parts =
    typeof said === "string"
      ? [{ text: said }]
      : said.map((call) => ({ functionCall: { name: call.name, args: call.arguments } }));
  const reply = JSON.stringify({
    candidates: [{ index: 0, finishReason: "STOP", content: { role: "model", parts } }],
    usageMetadata: { promptTokenCount: 120, candidatesTokenCount: 30, totalTokenCount: 150 },
    responseId: nonce(),
  });
  const stream = request.url.includes(":stream");
  response.writeHead(200, { "content-type": stream ? "text/event-stream" : "application/json" });
  response.end(stream ? `data: ${reply}\r\n\r\n` : reply);
}

/**
 * Makes the calls of each turn in order, and then gives an answer that no other run gives. A turn is a list of
 * `[tool, arguments]`. A request that does not offer the tools, such as one for a title, gets the answer at once.
 */
function follow(turns, { messages, tools }) {
  let results = messages.flatMap(({ parts }) => parts).filter(({ type }) => type === "tool_call_response").length;
  for (const calls of turns) {
    if (results <= 0 && calls.every(([name]) => tools.some((tool) => tool?.name === name))) {
      return calls.map(([name, input]) => ({ type: "tool_call", name, arguments: input }));
    }
    if (results <= 0) break;
    results -= calls.length;
  }
  return `Fixed add() in run ${nonce()}.`;
}

/** Runs `action` while a scripted model listens in `network`. Gives its result, and the body of each model call. */
export async function withModel(network, turns, action) {
  const requests = [];
  const server = http.createServer(async (request, response) => {
    request.body = Buffer.concat(await request.toArray().catch(() => []));
    const respond = /generateContent/i.test(request.url) ? answerGemini : answerModel;
    await respond(request, response, (asked) => {
      requests.push(String(request.body));
      return follow(turns, asked);
    });
  });
  await network.listen(server);
  try {
    return { ...(await action()), requests };
  } finally {
    server.closeAllConnections();
    await new Promise((resolve) => server.close(resolve));
  }
}
