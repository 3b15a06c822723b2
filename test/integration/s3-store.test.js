import fs from "node:fs";
import { expect } from "chai";
import { openStore } from "../../dist/exporters/stores/open-store.js";
import { mapConcurrently } from "../../dist/src/base/concurrency.js";
import { crypt, keyOfCopy } from "../../dist/src/catalog/received/index/encrypted-copy.js";
import { describeDeleting } from "../catalog/erasing/delete-contract.js";
import { describePruning } from "../catalog/erasing/prune-contract.js";
import { chat, said, user } from "../catalog/received/spans.js";
import { span } from "../exporters/format/fixtures.js";
import { describeStoreContract, failureOf, sessionFiles } from "../exporters/stores/store-contract.js";
import { allText, rewind, tempDir } from "../support/cli.js";
import { useMinio } from "./support/minio.js";

describe("MinIO", () => {
  const s3 = useMinio();
  const newPlace = () => {
    const location = s3.newStore();
    return () => openStore(location);
  };
  describeStoreContract("a bucket", newPlace);
  describePruning("a bucket", newPlace);
  describeDeleting("a bucket", newPlace, ({ location }) => s3.textOf(location));

  /** Spoils only the first request of each kind to each key, and gives those that it spoiled. */
  function failOnce(fault, isMeant) {
    const spoiled = new Set();
    s3.fault = (request) => {
      const key = `${request.method} ${request.url}`;
      if (spoiled.has(key) || !isMeant(request)) return undefined;
      spoiled.add(key);
      return fault;
    };
    return spoiled;
  }

  function putRaw(store, key, Body = "x") {
    return s3.client.putObject({
      Bucket: s3.bucket,
      Key: `${store.location.split("/").slice(3).join("/")}/${key}`,
      Body,
    });
  }

  it("follows a listing past its first page, and lists sessions without paging through received spans", async () => {
    const store = openStore(s3.newStore());
    const segments = Array.from({ length: 1010 }, (_, n) => `received/${n}.jsonl`);
    const ids = ["a", "received-not", "received0", "z"];
    await mapConcurrently([...segments, ...ids.map((id) => `${id}/run.jsonl`)], (key) => putRaw(store, key));
    expect(await store.inbox.segments()).to.have.length(1010);
    s3.requests = [];
    expect(await store.list()).to.eql(ids);
    expect(s3.requests).to.have.length(2);
    expect(s3.requests[1]).to.include("start-after");
  });

  it("keeps stores apart when one prefix begins with another, with or without a slash", async () => {
    const location = s3.newStore();
    await openStore(`${location}/`).put(sessionFiles("one"));
    await openStore(`${location}-b`).put(sessionFiles("two"));
    await openStore(`${location}/inner store/é`).put(sessionFiles("three"));
    expect(await openStore(location).list()).to.eql(["one"]);
    expect(await openStore(`${location}/inner store/é`).list()).to.eql(["three"]);
  });

  for (const fault of ["down", 503, 409, "lose answer"]) {
    it(`stores each thing once when the first attempt at every write fails: ${fault}`, async () => {
      const store = openStore(s3.newStore());
      const spoiled = failOnce(fault, ({ headers }) => headers["if-none-match"] === "*");
      await store.put(sessionFiles("s"));
      await store.inbox.writer().commit([span({})]);
      expect(spoiled.size).to.equal(4);
      expect((await store.read("s")).segments).to.have.deep.members(sessionFiles("s").segments);
      expect(await store.inbox.segments()).to.have.length(1);
    });
  }

  it("reads again what was cut off half way", async () => {
    const store = openStore(s3.newStore());
    await store.put(sessionFiles("s"));
    const spoiled = failOnce("cut body", ({ url }) => url.includes(".jsonl"));
    expect((await store.read("s")).segments).to.have.deep.members(sessionFiles("s").segments);
    expect(spoiled.size).to.equal(2);
  });

  it("shows nothing of an upload that was cut off, and lets only the same session finish it", async () => {
    const store = openStore(s3.newStore());
    s3.fault = ({ url }) => url.includes("agent.jsonl") && 403;
    expect(await failureOf(() => store.put(sessionFiles("s")))).to.include({ code: "STORE_UNAVAILABLE" });
    s3.fault = undefined;
    expect(await s3.keysOf(store.location)).to.include("s/run.jsonl");
    expect([await store.list(), await store.read("s"), await store.header("s")]).to.eql([[], undefined, undefined]);
    expect(await failureOf(() => store.put(sessionFiles("s", "other")))).to.include({ code: "SESSION_EXISTS" });
    await store.put(sessionFiles("s"));
    expect((await store.read("s")).segments).to.have.deep.members(sessionFiles("s").segments);
  });

  it("shows nothing of a deletion that was cut off, and sweeps it up later", async () => {
    const store = openStore(s3.newStore());
    await store.put(sessionFiles("put"));
    for (const { name, bytes } of sessionFiles("copied").segments) await putRaw(store, `copied/${name}`, bytes);
    expect(await store.list()).to.eql(["copied", "put"]);
    s3.fault = ({ url }) => url.includes("run.jsonl") && 403;
    for (const id of ["copied", "put"]) await failureOf(() => store.remove(id));
    s3.fault = undefined;
    expect(await store.list()).to.eql([]);
    await store.sweep(Date.now() - 60_000);
    expect(await s3.keysOf(store.location)).to.include("put/run.jsonl");
    await store.sweep(Date.now() + 60_000);
    expect(await s3.keysOf(store.location)).to.eql([]);
  });

  it("does not take a missing bucket, or a refusal, for an empty store", async () => {
    const missing = openStore("s3://no-such-bucket/x");
    for (const action of [
      () => missing.list(),
      () => missing.read("s"),
      () => missing.documents.read("searches/s.json"),
    ]) {
      expect((await failureOf(action)).message).to.match(/s3:\/\/no-such-bucket\/x: .*bucket does not exist/);
    }
    s3.fault = () => 403;
    expect((await failureOf(() => openStore(s3.newStore()).read("s"))).message).to.include("HTTP 403");
  });

  it("shares the inbox's index between machines, and none keeps what another has erased", async () => {
    const location = s3.newStore();
    const call = (name) => chat(name, 0, [user(name)], said("ok"), { attributes: { "session.id": `${name}-label` } });
    for (const name of ["ann", "bob"])
      await openStore(location)
        .inbox.writer()
        .commit([call(name)]);
    const [first, second] = [tempDir(), tempDir()];
    const on = (cache, ...args) =>
      rewind(["--store", location, ...args], { env: { ...s3.env, XDG_CACHE_HOME: cache } });
    await on(first, "list");
    s3.requests = [];
    expect((await on(second, "list")).stdout).to.include("ann-label");
    expect(s3.requests.filter((request) => request.includes(".jsonl"))).to.eql([]);

    const oldSecret = String(await openStore(location).inbox.readIndex("index.id"));
    const [folder] = fs.readdirSync(`${second}/rewind-otel`).map((name) => `${second}/rewind-otel/${name}`);
    const copyUnder = (secret) => String(crypt(keyOfCopy(folder, secret), fs.readFileSync(`${folder}/index.db`)));
    expect(copyUnder(oldSecret)).to.include("ann-label");

    expect((await on(first, "delete", "ann-label")).code).to.equal(0);
    // The second machine has not read the store since, and nothing that is left anywhere opens its copy.
    const newSecret = String(await openStore(location).inbox.readIndex("index.id"));
    const left = allText(first) + allText(second) + (await s3.textOf(location)) + copyUnder(newSecret);
    expect([left.includes("ann-label"), left.includes(oldSecret)]).to.eql([false, false]);

    s3.requests = [];
    const { stdout, stderr } = await on(second, "list");
    expect(s3.requests.filter((request) => request.includes(".jsonl"))).to.eql([]);
    s3.requests = [];
    expect((await on(second, "list")).stdout).to.equal(stdout);
    expect(s3.requests.filter((request) => /index\.db|\.jsonl/.test(request))).to.eql([]);
    expect([stdout.includes("bob-label"), stderr]).to.eql([true, ""]);
    expect(stdout + copyUnder(newSecret)).to.not.include("ann-label");
  });

  it("removes the secret of the index's copies when an erasure cannot write a new one", async () => {
    const store = openStore(s3.newStore());
    await store.inbox
      .writer()
      .commit([chat("ann", 0, [user("hi")], said("ok"), { attributes: { "session.id": "ann" } })]);
    const run = (...args) => rewind(["--store", store.location, ...args], { env: s3.env });
    await run("list");
    const secret = String(await store.inbox.readIndex("index.id"));
    s3.fault = ({ method, url }) => method === "PUT" && url.includes("index.id") && 403;
    expect((await run("delete", "ann")).code).to.equal(0);
    expect(await s3.textOf(store.location)).to.not.include(secret);
  });

  it("sends the checksum that a bucket with Object Lock requires", async () => {
    s3.fault = ({ method, headers }) => method === "PUT" && !headers["content-md5"] && 403;
    const store = openStore(s3.newStore());
    await store.put(sessionFiles("s"));
    await store.inbox.writeIndex("index.id", Buffer.from("Zürich"));
    expect([await store.list(), String(await store.inbox.readIndex("index.id"))]).to.eql([["s"], "Zürich"]);
  });

  it("says what a server lacks when it cannot page a listing or write on a condition", async () => {
    const store = openStore(s3.newStore());
    s3.fault = () => ({ xml: "<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>" });
    expect((await failureOf(() => store.list())).next).to.include("ListObjectsV2");
    s3.fault = ({ headers }) => headers["if-none-match"] && 501;
    expect((await failureOf(() => store.put(sessionFiles("s")))).next).to.include("If-None-Match");
  });
});
