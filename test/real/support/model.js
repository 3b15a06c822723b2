/** A model that keeps the true traffic. By default it says some words and calls a tool twice, and then answers. */
import http from "node:http";
import { startVendors } from "../../support/fake-vendors.js";
import { answerModel, nonce } from "../../support/servers.js";

const forecast = () => `Bring a "coat" ☂️\n(${nonce()})`;
const callFor = (city) => ({ type: "tool_call", name: "weather", arguments: { city } });

function usualAnswer({ messages, tools }) {
  if (tools.length === 0 || messages.at(-1).role === "tool") return forecast();
  return [{ type: "text", content: `Let me look (${nonce()}).\n` }, callFor("Paris"), callFor("Zürich")];
}

/** `exchanges` gets each call's `url`, `body` and `response`. */
export async function startModel(network, answer = usualAnswer) {
  const exchanges = [];
  const gemini = await startVendors(() =>
    exchanges.at(-1).body.includes("functionResponse") ? forecast() : undefined,
  );
  const server = http.createServer(async (request, response) => {
    const { method, url, headers } = request;
    request.body = Buffer.concat(await request.toArray());
    const exchange = { method, url, body: request.body.toString(), response: "" };
    exchanges.push(exchange);
    const write = response.write.bind(response);
    response.write = (chunk) => {
      exchange.response += chunk;
      return write(chunk);
    };
    if (!url.includes("/models/")) return answerModel(request, response, answer, { cached: 64 });
    const passed = await fetch(gemini.url + url, { method, headers, body: request.body });
    response.writeHead(passed.status, { "content-type": passed.headers.get("content-type") });
    response.write(await passed.text());
    response.end();
  });
  await network.listen(server);
  return { exchanges, close: () => server.close() };
}
