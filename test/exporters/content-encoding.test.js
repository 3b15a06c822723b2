import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import { expect } from "chai";
import { decodeContent, encodeContent, MAX_DECODED_BYTES } from "../../dist/exporters/content-encoding.js";

const TEXT = Array.from({ length: 5000 }, (_, line) => `line ${line * 7919}\n`).join("");
const ENCODINGS = [
  ["gzip", gzipSync],
  ["deflate", deflateSync],
  ["Deflate", deflateRawSync],
  ["br", brotliCompressSync],
  ["gzip, br", (text) => brotliCompressSync(gzipSync(text))],
  ["identity", Buffer.from],
];

describe("content encodings", () => {
  for (const [name, encode] of ENCODINGS) {
    it(`decodes ${name}, whole or cut short`, () => {
      const bytes = encode(TEXT);
      expect(decodeContent(bytes, name).toString()).to.equal(TEXT);
      expect(decodeContent(encodeContent(Buffer.from(TEXT), name), name).toString()).to.equal(TEXT);
      const start = decodeContent(bytes.subarray(0, bytes.length >> 1), name).toString();
      expect(start).to.have.length.above(0).and.equal(TEXT.slice(0, start.length));
    });
  }

  it("refuses damaged bytes and unknown encodings", () => {
    for (const name of ["gzip", "zstd"]) {
      expect(() => decodeContent(Buffer.from(TEXT), name))
        .to.throw()
        .with.property("code", "BAD_INPUT");
    }
  });

  it("refuses a body that expands past the limit", () => {
    const megabyte = gzipSync(Buffer.alloc(2 ** 20));
    const members = Buffer.concat(Array(MAX_DECODED_BYTES / 2 ** 20 + 1).fill(megabyte));
    expect(() => decodeContent(members, "gzip"))
      .to.throw()
      .with.property("code", "LIMIT_EXCEEDED");
  });
});
