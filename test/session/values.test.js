import { expect } from "chai";
import fc from "fast-check";
import { decodeValue } from "../../dist/src/session/values/decode.js";
import { encodeValue } from "../../dist/src/session/values/encode.js";

const roundTrip = (value, serializers) => decodeValue(encodeValue(value, serializers).json, serializers);

describe("stored values", () => {
  it("come back equal, with Dates, Maps, Sets, BigInts, bytes and undefined", () => {
    const key = fc.oneof(fc.string(), fc.constantFrom("$type", "value", "__proto__"));
    const values = fc.anything({
      key,
      withDate: true,
      withMap: true,
      withSet: true,
      withBigInt: true,
      withTypedArray: true,
      withUnicodeString: true,
    });
    fc.assert(
      fc.property(values, (value) => {
        expect(encodeValue(value).losses).to.deep.equal([]);
        expect(roundTrip(value)).to.deep.equal(value);
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  it("stay plain JSON where they are plain JSON", () => {
    expect(encodeValue({ a: [1, "b", null] }).json).to.equal('{"a":[1,"b",null]}');
  });

  it("keep an error's class, name, message, code, status and cause", () => {
    class QuotaError extends RangeError {
      name = "QuotaError";
      code = "E_QUOTA";
      get status() {
        return 429;
      }
    }
    const copy = roundTrip(new QuotaError("too many", { cause: new DOMException("late", "TimeoutError") }));
    expect(copy)
      .to.be.instanceOf(RangeError)
      .and.include({ name: "QuotaError", message: "too many", code: "E_QUOTA", status: 429 });
    expect(copy.cause).to.be.instanceOf(DOMException).and.include({ name: "TimeoutError", message: "late" });
  });

  it("report what cannot be kept, with its path", () => {
    const value = { rows: [{ save() {} }], order: new (class Order {})() };
    value.self = value;
    expect(encodeValue(value).losses).to.deep.equal([
      { path: "$.rows[0].save", what: "a function" },
      { path: "$.order", what: "the class Order" },
      { path: "$.self", what: "a circular reference" },
    ]);
  });
});
