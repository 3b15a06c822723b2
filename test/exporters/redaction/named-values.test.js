import { expect } from "chai";
import { withoutTags } from "../../../dist/exporters/redaction/placeholder.js";
import { filler, OPENAI_KEY, redactorWith, untagged } from "./fixtures.js";

const HIDDEN = "__REDACTED_VALUE__";

describe("values under a secret name", () => {
  const redactor = untagged({ keys: ["SSN"] });

  const header = (name, value) => withoutTags(redactorWith({ keys: ["SSN"] }).headers([[name, value]])[0][1]);

  it("hides credential headers and scans the others", () => {
    for (const name of "Authorization x-api-key api-key Cookie x-amz-security-token x-goog-api-key ssn".split(" "))
      expect(header(name, "v"), name).to.equal(HIDDEN);
    for (const name of "x-ratelimit-remaining-tokens idempotency-key www-authenticate x-next-page-token".split(" "))
      expect(header(name, filler(20)), name).to.equal(filler(20));
    expect(header("location", "/a?sig=a1b2")).to.equal(`/a?sig=${HIDDEN}`);
    expect(header("x-note", OPENAI_KEY)).to.equal("__REDACTED_OPENAI_KEY__");
  });

  it("keeps a cookie's name and attributes, and a scheme", () => {
    const attributes = "Path=/app; Expires=Wed, 21 Oct 2099 07:28:00 GMT; SameSite=Strict; HttpOnly";
    expect(header("set-cookie", `sid=abc; ${attributes}`)).to.equal(`sid=__REDACTED_COOKIE__; ${attributes}`);
    expect(header("cookie", `lang=nb; a=${filler(9)}`)).to.equal("lang=nb; a=__REDACTED_COOKIE__");
    expect(header("authorization", "Token abc")).to.equal(`Token ${HIDDEN}`);
  });

  it("takes no ordinary value for a secret by its name alone", () => {
    const url = "/a?issue_key=PROJ-1&key=reports%2F2026%2Fq1.pdf&token=ETH&tenant_key=acme";
    expect(redactor.url(url)).to.equal(url);
    expect(header("x-tenant-key", "acme")).to.equal("acme");
    const texts = [
      '{"next-auth":"^4.24.5","cookie":"^0.5.0","signature":"q7Zr2Lm9Xc4Vb8Nt","forgotPassword":"Forgot it?"}',
      "connect(host=host, password=password)\nheaders: { 'x-api-key': apiKey, cancelToken: defaultToConfig2 }",
      "OPENAI_API_KEY=your_key_here\nTOKEN=$TOKEN\nPWD=/home/a1b2c3d4\nISSUE_KEY=PROJ-1234\nuse postgres",
    ];
    const withWords = untagged({}, { POSTGRES_PASSWORD: "postgres", ISSUE_KEY: "PROJ-1234" });
    for (const text of texts) expect(withWords.text(text)).to.equal(text);
    expect(withWords.text("postgres://postgres:postgres@db")).to.equal(
      "postgres://postgres:__REDACTED_POSTGRES_PASSWORD__@db",
    );
  });

  it("hides userinfo and key-like query values, and no other byte of a URL", () => {
    const url = (v) =>
      `HTTP://${v}:${v}@Host:80/a/../b@c?key=${v}&q=a+b%2f&page_token=p&max_tokens=5&signature=${v}&api%5Fkey=${v}&ssn=${v}&sig=#token=${v}`;
    expect(redactor.url(url("x1y2"))).to.equal(url(HIDDEN));
    expect(redactor.url(url(HIDDEN))).to.equal(url(HIDDEN));
  });

  it("hides the user's keys at any depth and of any type, keeping the layout", () => {
    const json = (v) => `{ "a": [ {"Ssn" :\t${v} , "n": 1.50} ],\n "b": "\\u00e9\\/" }`;
    for (const value of ['"1"', "12", "null", '{"x":["}",{"ssn":1}]}', "[]"]) {
      expect(redactor.text(json(value))).to.equal(json(`"${HIDDEN}"`));
    }
  });

  it("reaches into JSON that is nested in strings or quoted in prose", () => {
    const nest = (ssn) => JSON.stringify({ arguments: JSON.stringify({ log: `got ${JSON.stringify({ ssn })} back` }) });
    expect(redactor.text(nest([1, 'a"b']))).to.equal(nest(HIDDEN));
    expect(redactor.text('12:  "password": "a b",')).to.equal(`12:  "password": "${HIDDEN}",`);
    expect(redactor.text('{"n":1,"password":"cut sho')).to.equal(`{"n":1,"password":"${HIDDEN}`);
  });

  it("hides built-in keys only when they hold text", () => {
    expect(redactor.text('{"apiKey":"a","refresh_token":"b"}')).to.equal(
      `{"apiKey":"${HIDDEN}","refresh_token":"${HIDDEN}"}`,
    );
    const harmless = '{"password":{"type":"string"},"required":["password"],"max_tokens":5,"token":"a","api_key":null}';
    expect(redactor.text(harmless)).to.equal(harmless);
  });

  it("hides form and multipart fields", () => {
    const form = (v) => `client_secret=${v}&scope=a+b&user%5Bssn%5D=${v}`;
    expect(redactor.text(form("a%2Fb"))).to.equal(form(HIDDEN));
    const multipart = (v) => `--b\r\nContent-Disposition: form-data; name="password"\r\n\r\n${v}\r\n--b--`;
    expect(redactor.text(multipart("a b"))).to.equal(multipart(HIDDEN));
  });

  it("reads names that are nested in each other's values in linear time, and hides a long value whole", () => {
    for (const unit of ["token=", "password=", "a=b;token=$"]) {
      const began = process.cpuUsage();
      const text = `see ${unit.repeat(200_000 / unit.length)}`;
      expect(redactor.text(text)).to.equal(text);
      // In quadratic time it takes a minute.
      expect(process.cpuUsage(began).user / 1e6).to.be.below(10);
    }
    expect(redactor.text(`run with token=${"a1B2".repeat(500)} now`)).to.equal(`run with token=${HIDDEN} now`);
  });
});
