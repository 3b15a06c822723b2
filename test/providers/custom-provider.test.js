import { expect } from "chai";
import { createRewind } from "rewind-otel";
import { tempDir } from "../support/cli.js";
import { rejection } from "../support/library.js";
import { nonce, startServer } from "../support/servers.js";

const message = (role, content) => ({ role, parts: [{ type: "text", content }] });

/** A class, since a provider's methods may use `this`. */
class ReadOnlyProvider {
  operation = "chat";

  constructor(kind, path) {
    Object.assign(this, { api: `own-${kind}`, kind, path });
  }

  apiPath(_method, url) {
    return url.pathname.endsWith(this.path) ? this.path : undefined;
  }

  parseRequest(body) {
    return { stream: false, messages: [message("user", JSON.parse(body).prompt)], tools: [] };
  }

  parseResponse(body) {
    return { messages: [message("assistant", body)], usage: { inputTokens: 3, outputTokens: 1 } };
  }
}

const WRITING = {
  editRequest: (body, { system }) => JSON.stringify({ ...JSON.parse(body), system }),
  renderResponse: ({ messages }) => ({ contentType: "text/plain", chunks: [messages[0].parts[0].content] }),
};

/** Records the harness that `harnessOf(post)` gives. `sent()` lists the bodies that have reached the server since. */
async function recorded(harnessOf, members) {
  const server = await startServer((_, response) => response.end(nonce()));
  const post = async (path, prompt) =>
    (await fetch(server.url + path, { method: "POST", body: JSON.stringify({ model: "m", prompt }) })).text();
  const model = Object.assign(new ReadOnlyProvider("model", "/generate"), members);
  const rewind = createRewind({ store: tempDir(), providers: [model, new ReadOnlyProvider("embedding", "/embed")] });
  const harness = harnessOf(post);
  const { id, result } = await rewind.recordRun({}, harness);
  const count = server.requests.length;
  const replay = await rewind.replay(id);
  const sent = () => server.requests.slice(count).map(({ body }) => JSON.parse(body));
  return { rewind, post, result, sent, fork: (options) => replay.fork({ harness, ...options }) };
}

const twoCalls = (post) => async () => [await post("/generate", "one"), await post("/generate", "two")];

describe("a fork with a user's own provider", () => {
  for (const [overrides, lacking] of [
    [{ response: "Made up." }, "renderResponse"],
    [{ system: "Be brief." }, "editRequest"],
  ]) {
    it(`refuses ${Object.keys(overrides)} when it has no ${lacking}, and sends nothing`, async () => {
      const { fork, sent } = await recorded(twoCalls);
      for (const agent of [{}, { harness: undefined }]) {
        const error = await rejection(fork({ atStep: 1, overrides, ...agent }));
        expect([error.code, error.message.includes(lacking)], error.message).to.eql(["BAD_INPUT", true]);
      }
      expect(sent()).to.eql([]);
    });
  }

  it("refuses an edit that reaches it from an earlier step, and sends nothing", async () => {
    const { fork, sent } = await recorded((post) => async () => [await post("/plain"), await post("/generate", "two")]);
    const error = await rejection(fork({ atStep: 0, overrides: { system: "Be brief." } }));
    expect([error.message.includes("editRequest"), sent()], error.message).to.eql([true, []]);
  });

  it("makes the edits that it has functions for", async () => {
    const { fork, sent, result } = await recorded(twoCalls, WRITING);
    expect((await fork({ atStep: 1, overrides: { response: "Made up." } })).result).to.eql([result[0], "Made up."]);
    await fork({ atStep: 1, overrides: { system: "Be brief." } });
    expect(sent()).to.eql([{ model: "m", prompt: "two", system: "Be brief." }]);
  });

  it("copies its steps with their API and tokens", async () => {
    const { rewind, fork } = await recorded(twoCalls, WRITING);
    const child = await fork({ atStep: 1, overrides: { response: "Made up." }, harness: undefined });
    const { steps } = await rewind.timeline(child.sessionId);
    expect(steps[0]).to.include({ kind: "model", provider: "own-model", inputTokens: 3 });
  });

  it("serves an embedding again after the fork, though its base URL has changed", async () => {
    const { fork, post, sent, result } = await recorded((send) => async () => {
      await send("/generate", "one");
      return send("/embed", "text");
    });
    const harness = async () => {
      await post("/generate", "one");
      return [await post("/moved/embed", "text"), await post("/moved/embed", "text")];
    };
    expect((await fork({ atStep: 0, harness })).result).to.eql([result, result]);
    expect(sent()).to.eql([{ model: "m", prompt: "one" }]);
  });

  it("never sends its request to another vendor's address when there is no agent", async () => {
    const { fork, sent } = await recorded(twoCalls);
    const error = await rejection(fork({ atStep: 1, harness: undefined }));
    expect([error.message.includes("only the agent has the address"), sent()], error.message).to.eql([true, []]);
  });
});
