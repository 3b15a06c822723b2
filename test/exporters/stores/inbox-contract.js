import { expect } from "chai";
import { read, render, span } from "../format/fixtures.js";

async function numbersIn(inbox) {
  const numbers = [];
  for (const { name, size } of await inbox.segments()) {
    const bytes = await inbox.read(name);
    expect(bytes).to.have.length(size);
    expect(read(bytes).damage).to.equal(undefined);
    numbers.push(...read(bytes).spans.map(({ attributes }) => attributes.n));
  }
  return numbers.sort((a, b) => a - b);
}

/** What every store's `inbox` must do. `open()` opens the store of the current test. */
export function describeInboxContract(open) {
  describe("its inbox", () => {
    it("is empty at first, also after the check that it can be written", async () => {
      const { inbox } = open();
      await inbox.writer().commit([]);
      expect(await inbox.segments()).to.eql([]);
      expect(await inbox.read("none.jsonl")).to.equal(undefined);
      expect(await inbox.readIndex("index.db")).to.equal(undefined);
    });

    it("keeps all that several writers commit at once, and makes no session of it", async () => {
      const writers = [open(), open(), open()].map(({ inbox }) => inbox.writer());
      const numbers = Array.from({ length: 12 }, (_, n) => n);
      await Promise.all(numbers.map((n) => writers[n % 3].commit([span({ n })])));
      expect(await numbersIn(open().inbox)).to.eql(numbers);
      expect(await open().list()).to.eql([]);
    });

    it("holds what was written once it is flushed, also when writes go on meanwhile", async () => {
      const writer = open().inbox.writer();
      const flushes = [];
      for (let n = 0; n < 5; n++) {
        writer.write(span({ n }));
        flushes.push(writer.flush());
        await new Promise(setImmediate);
      }
      await Promise.all(flushes);
      expect(await numbersIn(open().inbox)).to.eql([0, 1, 2, 3, 4]);
      expect(writer.spool()).to.equal(undefined);
    });

    it("adds the same segment only once, and removes it", async () => {
      const { inbox } = open();
      for (const n of [1, 1, 2]) await inbox.add(render([span({ n })]), n);
      expect(await numbersIn(inbox)).to.eql([1, 2]);
      const [first] = await inbox.segments();
      await inbox.remove(first);
      await inbox.remove(first);
      expect(await numbersIn(inbox)).to.eql([2]);
    });

    it("loses no span that came after a segment was listed for removal", async () => {
      const { inbox } = open();
      const writer = inbox.writer();
      await writer.commit([span({ n: 1 })]);
      const [listed] = await inbox.segments();
      await writer.commit([span({ n: 2 })]);
      await inbox.remove(listed);
      await writer.commit([span({ n: 3 })]);
      expect(await numbersIn(inbox)).to.include.members([2, 3]);
    });

    it("keeps the last index, apart from the segments", async () => {
      await open().inbox.writer().commit([]);
      for (const text of ["first", "sécond"]) await open().inbox.writeIndex("index.db", Buffer.from(text));
      expect(String(await open().inbox.readIndex("index.db"))).to.equal("sécond");
      expect(await open().inbox.segments()).to.eql([]);
      await open().inbox.writeIndex("index.db", undefined);
      expect(await open().inbox.readIndex("index.db")).to.equal(undefined);
    });
  });
}
