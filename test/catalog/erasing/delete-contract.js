import { expect } from "chai";
import { deleteSessions } from "../../../dist/src/operations/delete.js";
import { runOperation } from "../../../dist/src/operations/operation.js";
import { render } from "../../exporters/format/fixtures.js";
import { failureOf } from "../../exporters/stores/store-contract.js";
import { chat, contents, looseSpan, plainSpan, said, user } from "../received/spans.js";
import { at, failAfter } from "./prune-contract.js";

const call = (session, turn, userId) =>
  chat(`${session}-${turn}`, turn, [user(`words of ${session}`)], said("ok"), {
    attributes: { "session.id": session, "user.id": userId },
  });

function forkOf(parent, id, second) {
  const facts = JSON.stringify({ parent: { id: parent, step: 0 } });
  const span = looseSpan(id, second, "start", { "rewind.facts": facts, text: `a fork of ${parent}` });
  const bytes = render([span], { session: id, role: "run", createdAt: at(second) });
  return { id, location: "memory", segments: [{ name: "run.jsonl", bytes }] };
}

/** What `delete` must do on every store. `allText` gives every byte of one. */
export function describeDeleting(name, newPlace, allText) {
  describe(`deleting from ${name}`, () => {
    const run = (store, input) => runOperation(deleteSessions, input, { store, env: {}, onEvent() {} });
    const OTHERS = { bob: "bob-1 bob-2", "bob-fork": "bob-fork" };

    async function mixedStore() {
      const store = (await newPlace())();
      const query = plainSpan("query", 3, { "user.id": "42", "db.query.text": "words of ann" });
      await store.inbox.writer().commit([call("ann", 1, "42"), call("bob", 1, "420")]);
      await store.inbox.writer().commit([call("ann", 2, "42"), query, call("bob", 2, "420")]);
      await store.inbox.writer().commit([call("ann2", 1, "42")]);
      for (const fork of [
        forkOf("ann", "ann-fork", 10),
        forkOf("ann-fork", "second", 11),
        forkOf("bob", "bob-fork", 12),
      ])
        await store.put(fork);
      await store.documents.write("searches/a.json", JSON.stringify({ session: "ann", preview: "words of ann" }));
      await store.documents.write("blames/a.json", JSON.stringify({ session: "ann-fork" }));
      await store.documents.write("blames/b.json", JSON.stringify({ session: "bob" }));
      await store.documents.write("indexes/sessions.json", "an index of another version, with words of ann");
      return store;
    }

    it("takes a user's sessions, forks, results, index entries and stray spans, and nothing else", async () => {
      const store = await mixedStore();
      const told = await run(store, { where: ["user.id=42"], dryRun: true });
      expect(told.sessions.map(({ id }) => id)).to.have.members(["ann", "ann2", "ann-fork", "second"]);
      expect(await allText(store)).to.include("words of ann");
      expect(await run(store, { where: ["user.id=42"] })).to.eql({ ...told, dryRun: false });
      expect(await allText(store)).not.to.match(/\bann/);
      expect(await contents(store)).to.eql(OTHERS);
      expect(await store.documents.list("blames")).to.eql(["blames/b.json"]);
    });

    it("refuses no choice, a part of an id and a misspelt filter, and deletes nothing", async () => {
      const store = await mixedStore();
      const before = await contents(store);
      for (const input of [
        {},
        { where: [] },
        { grep: "" },
        { sessions: ["bob", "an"] },
        { errors: true, wher: ["a=1"] },
      ])
        expect((await failureOf(() => run(store, input))).code).to.be.oneOf(["BAD_INPUT", "SESSION_NOT_FOUND"]);
      expect(await contents(store)).to.eql(before);
    });

    it("is finished by the next run wherever it is cut off, and spares a new session of the same name", async () => {
      for (let allowed = 1, isCutOff = true; isCutOff; allowed++) {
        const store = await mixedStore();
        const restore = failAfter(allowed, store);
        isCutOff = await run(store, { where: ["user.id=42"] }).then(
          () => false,
          (error) => error.message === "cut off",
        );
        restore();
        const isFree = !(await store.list()).includes("second");
        if (isFree) await store.put(forkOf("bob", "second", 20));
        await run(store, { where: ["user.id=7"] });
        expect(await allText(store)).not.to.match(/\bann/);
        expect(await contents(store)).to.eql({ ...OTHERS, ...(isFree && { second: "second" }) });
      }
    });

    it("keeps, and names, a session in a damaged segment", async () => {
      const store = await mixedStore();
      const sound = render([call("ann", 3, "42"), call("bob", 3, "420")]).toString();
      await store.inbox.add(Buffer.from(sound.replace('"name":"bob-3"', '"name":"bob-4"')), 0);
      const { kept, sessions } = await run(store, { sessions: ["ann", "ann2"] });
      expect(kept.map(({ id }) => id)).to.eql(["ann"]);
      expect(sessions.map(({ id }) => id))
        .to.include("ann2")
        .and.not.include("ann");
    });
  });
}
