import { randomBytes } from "node:crypto";
import { gzipSync } from "node:zlib";
import { expect } from "chai";
import { ASK, roundTrip } from "../support/agent.js";
import { allText } from "../support/cli.js";
import { nonce, startProvider, startServer } from "../support/servers.js";

const BASE = "const url = process.env.SERVER_URL;";

describe("fetch: bytes", () => {
  it("keeps the name and length of fetch, though the build may rename what it bundles", async () => {
    const { stdout } = await roundTrip(
      `${BASE} await (await fetch(url)).text(); console.log(fetch.name, fetch.length);`,
      await startServer((_, response) => response.end("ok")),
    );
    expect(stdout).to.equal("fetch 1\n");
  });

  it("serves a gzip response with headers that agree with its bytes", async () => {
    const text = "compressed ".repeat(100);
    const zipped = gzipSync(text);
    const { stdout } = await roundTrip(
      `${BASE} const r = await fetch(url);
      console.log(JSON.stringify([r.headers.get("content-encoding"), r.headers.get("content-length"), await r.text()]));`,
      await startServer((_, r) =>
        r.writeHead(200, { "content-encoding": "gzip", "content-length": zipped.length }).end(zipped),
      ),
    );
    expect(JSON.parse(stdout)).to.deep.equal([null, null, text]);
  });

  it("keeps binary bodies in both directions, a byte order mark included", async () => {
    const bytes = randomBytes(200_000);
    const server = await startServer((request, response) =>
      response.end(request.body.length > 0 ? Buffer.concat([request.body, bytes]) : "\ufeffx"),
    );
    const { stdout } = await roundTrip(
      `${BASE} const hex = async (r) => Buffer.from(await r.arrayBuffer()).toString("hex");
      console.log(await hex(await fetch(url, { method: "PUT", body: new Uint8Array([0, 255, 128]) })), await hex(await fetch(url)));`,
      server,
    );
    expect(stdout).to.equal(`00ff80${bytes.toString("hex")} efbbbf78\n`);
  });

  it("matches a multipart upload under a new boundary, and not another file", async () => {
    const source = (byte) => `${BASE} const form = new FormData();
      form.set("purpose", "test");
      form.set("file", new Blob([new Uint8Array([255, ${byte}])]), "a.bin");
      console.log(await (await fetch(url, { method: "POST", body: form })).text());`;
    const server = await startServer(async ({ body, headers }, response) => {
      const form = await new Response(body, { headers }).formData();
      response.end(`${form.get("file").size} bytes ${nonce()}`);
    });
    const { agent, stdout } = await roundTrip(source(1), server);
    expect(stdout).to.include("2 bytes");
    agent.edit(source(2));
    expect((await agent.replay()).code).to.equal(3);
  });

  it("keeps Turkish, CJK and emoji that arrive one byte at a time, and the boundaries too", async () => {
    const text = "ığüş 漢字 👩‍👩‍👧";
    const bytes = Buffer.from(text);
    let stream;
    const server = await startServer((_, response, index) => {
      if (index === 0) stream = response;
      else response.end();
      if (index < bytes.length) stream.write(bytes.subarray(index, index + 1));
      else stream.end();
    });
    const { agent, stdout } = await roundTrip(
      `${BASE} const chunks = [];
      for await (const chunk of (await fetch(url)).body) { chunks.push(chunk); await fetch(url + "/next"); }
      console.log(chunks.length, Buffer.concat(chunks).toString());`,
      server,
    );
    expect(stdout).to.equal(`${bytes.length} ${text}\n`);
    expect(allText(`${agent.cwd}/.rewind`)).to.include(text);
  });

  it("keeps a lone surrogate", async () => {
    const { stdout } = await roundTrip(
      `${ASK} console.log(JSON.stringify(await ask("a\\ud83db")));`,
      await startProvider(),
    );
    expect(stdout).to.include("a\\ud83db");
  });

  it("gives a response that behaves as a real one: redirects, clones, empty bodies, odd statuses, BYOB", async () => {
    const server = await startServer(({ url, body, method }, response) => {
      if (url === "/moved") response.writeHead(307, { location: "/here" }).end();
      else response.writeHead(Number(url.slice(1)) || 200, "Why Not", { "x-extra": "1" }).end(`${method} ${body}`);
    });
    const { stdout } = await roundTrip(
      `${BASE} const moved = await fetch(new Request(url + "/moved", { method: "POST", body: "sent" }));
      const copy = moved.clone();
      const odd = await fetch(new URL(url + "/999"));
      const piped = await fetch(url, { method: "POST", body: new Blob(["piped"]).stream(), duplex: "half" });
      const { value } = await piped.body.getReader({ mode: "byob" }).read(new Uint8Array(4));
      console.log(JSON.stringify([
        copy.url.slice(url.length), moved.redirected, await moved.text(), await copy.text(), moved.headers.get("x-extra"),
        odd.status, odd.statusText, odd.ok, (await fetch(url + "/204")).body, (await fetch(url, { method: "HEAD" })).body,
        Buffer.from(value).toString(), await (await fetch("data:,local")).text(),
      ]));`,
      server,
    );
    expect(JSON.parse(stdout)).to.deep.equal([
      "/here",
      true,
      "POST sent",
      "POST sent",
      "1",
      999,
      "Why Not",
      false,
      null,
      null,
      "POST",
      "local",
    ]);
  });
});
