import { expect } from "chai";
import { parseS3Url } from "../../../../dist/exporters/stores/s3/address.js";

describe("the address of an S3 store", () => {
  it("is the same with any slashes", () => {
    for (const url of ["s3://b/x/y", "s3://b/x/y/", "S3://b//x//y"]) {
      expect(parseS3Url(url)).to.eql({ bucket: "b", prefix: "x/y/", url: "s3://b/x/y" });
    }
    expect(parseS3Url("s3://b/")).to.eql({ bucket: "b", prefix: "", url: "s3://b" });
  });

  it("is refused when it has no bucket, leaves its prefix or holds a key, which is not repeated", () => {
    for (const url of ["s3://", "s3:///x", "s3://b/../x", "s3://id:hunter2@b/x", "s3://localhost:9000/b"]) {
      expect(() => parseS3Url(url), url).to.throw(/^(?!.*hunter2).*s3:\/\/bucket\/prefix/);
    }
  });
});
