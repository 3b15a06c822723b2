import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { expect } from "chai";
import { allText } from "../../support/cli.js";
import { API_KEY, answerModel, echo, nonce, startProvider, startServer } from "../../support/servers.js";
import { pythonAgent } from "../support/python.js";

async function site(request, response) {
  const path = request.url.split("?")[0];
  if (path === "/moved") return response.writeHead(302, { location: "/plain", "set-cookie": "theme=dark" }).end();
  if (path === "/empty") return response.writeHead(204).end();
  if (path === "/zipped") return response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(nonce()));
  if (path === "/plain") return response.end(`${request.method} ${request.body} ${nonce()}`);
  if (path === "/refused") return request.socket.destroy();
  if (path !== "/lines" && path !== "/broken") return answerModel(request, response);
  for (let line = 0; line < 3; line++) await sleep(5, response.write(`${nonce()}\n`));
  return path === "/lines" ? response.end() : request.socket.destroy();
}

/** Each defines `get(path, body)`, which gives the status and the lines as they come. */
const CLIENTS = {
  requests: `
import requests
async def get(url, body):
    with requests.request("POST" if body else "GET", url, data=body, stream=True) as response:
        return response.status_code, [line for line in response.iter_lines()]`,
  urllib3: `
import urllib3
async def get(url, body):
    response = urllib3.PoolManager(retries=urllib3.Retry(connect=0, read=0)).request("POST" if body else "GET", url, body=body)
    return response.status, response.data`,
  urllib: `
import urllib.request
async def get(url, body):
    with urllib.request.urlopen(url, body) as response:
        return response.status, len(response.read()) if "zip" in url else response.read()`,
  httpx: `
import httpx
async def get(url, body):
    with httpx.stream("POST" if body else "GET", url, content=body, follow_redirects=True) as response:
        return response.status_code, list(response.iter_lines())`,
  "httpx, async": `
import httpx
async def get(url, body):
    async with httpx.AsyncClient(follow_redirects=True) as client, client.stream("POST" if body else "GET", url, content=body) as response:
        return response.status_code, [line async for line in response.aiter_lines()]`,
  aiohttp: `
import aiohttp
async def get(url, body):
    async with aiohttp.ClientSession() as session, session.request("POST" if body else "GET", url, data=body) as response:
        return response.status, [line async for line in response.content]`,
};

const VISIT = `
import asyncio, os
async def main():
    for path, body in [("plain", b"a=1"), ("moved", None), ("empty", None), ("zipped", None), ("lines", None), ("refused", b"x"), ("broken", None)]:
        try:
            print(path, *await get(os.environ["SERVER_URL"] + "/" + path, body))
        except Exception as error:
            print(path, "raised", type(error).__module__, type(error).__name__)
asyncio.run(main())
`;

const withoutNonces = (text) => text.replace(/[0-9a-f]{12}/g, "");

describe("Python's HTTP clients", () => {
  for (const [name, client] of Object.entries(CLIENTS)) {
    it(`${name} gets what it would get alone, and the same on replay`, async () => {
      const server = await startServer(site);
      const agent = pythonAgent(client + VISIT, server);
      const recorded = await agent.roundTrip();
      expect(recorded.stdout).to.include("POST a=1").and.include("refused raised").and.include("broken raised");
      const outcomes = (await agent.steps()).map(({ outcome }) => outcome);
      expect(outcomes).to.eql([...Array(6).fill("complete"), "error", "error"]);
      expect(withoutNonces(recorded.stdout)).to.equal(withoutNonces((await agent.alone()).stdout));
    });
  }

  const CALLS = {
    "the openai SDK": `
from openai import OpenAI
client = OpenAI(base_url=URL)
print("".join(c.choices[0].delta.content or "" for c in client.chat.completions.create(**BODY, stream=True) if c.choices))`,
    "the anthropic SDK, async": `
import asyncio, anthropic
async def main():
    async with anthropic.AsyncAnthropic(base_url=URL.removesuffix("/v1")).messages.stream(**BODY, max_tokens=9) as stream:
        print("".join([text async for text in stream.text_stream]))
asyncio.run(main())`,
    requests: `
import requests
print(requests.post(URL + "/chat/completions", json=BODY, headers=KEY).json()["choices"][0]["message"]["content"])`,
    aiohttp: `
import asyncio, aiohttp
async def main():
    async with aiohttp.ClientSession() as session, session.post(URL + "/chat/completions", json=BODY, headers=KEY) as response:
        print((await response.json())["choices"][0]["message"]["content"])
asyncio.run(main())`,
    urllib: 'from model import ask\nprint(ask("one"))',
  };
  for (const [name, call] of Object.entries(CALLS)) {
    it(`a model call through ${name}, with its base URL in the code, replays and forks to another host`, async () => {
      const [server, other] = [await startProvider(), await startProvider()];
      const settings = `import os
URL, KEY = "${server.url}/v1", {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
BODY = {"model": "m", "messages": [{"role": "user", "content": "one"}]}\n`;
      const agent = pythonAgent(settings + call, server);
      await agent.roundTrip();
      const baseUrl = name.includes("anthropic") ? other.url : `${other.url}/v1`;
      const forked = await agent.fork(0, "--append-user", "a longer question", "--base-url", baseUrl);
      expect(forked.stdout, forked.stderr).to.include("You said a longer question");
      expect([server.requests.length, other.requests.length]).to.eql([1, 1]);
      expect(allText(`${agent.cwd}/.rewind`)).not.to.include(API_KEY);
    });
  }

  it("replays a call that timed out, and a stream that was left early", async () => {
    const server = await startServer((request, response) => request.url === "/slow" || site(request, response));
    const agent = pythonAgent(
      `
import asyncio, os, httpx
async def main():
    async with httpx.AsyncClient(base_url=os.environ["SERVER_URL"]) as client:
        for attempt in (asyncio.wait_for(client.get("/slow"), 0.3), client.get("/slow", timeout=0.1)):
            try:
                await attempt
            except (asyncio.TimeoutError, httpx.ReadTimeout) as error:
                print(type(error).__name__)
        async with client.stream("GET", "/lines") as response:
            print(await anext(response.aiter_lines()))
        print((await client.get("/plain")).text)
asyncio.run(main())`,
      server,
    );
    expect((await agent.roundTrip()).stdout).to.match(/^TimeoutError\nReadTimeout\n/);
  });

  it("stops a fork whose provider hangs at its time limit", async () => {
    let calls = 0;
    const server = await startProvider((request) => (calls++ === 0 ? echo(request) : new Promise(() => {})));
    const agent = pythonAgent('from model import ask\nprint(ask("one"))', server);
    await agent.record();
    expect((await agent.fork(0, "--call-timeout", "0.3")).stderr).to.include("sent nothing for 0.3 s");
  });
});
