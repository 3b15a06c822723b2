import { expect } from "chai";
import { OPENAI_KEY, redactorWith } from "./fixtures.js";

const HIDDEN = "__REDACTED_VALUE__";

describe("values under a secret name", () => {
  const redactor = redactorWith({ keys: ["SSN"] });

  it("drops credential headers and scans the others", () => {
    const dropped = "Authorization x-api-key api-key Cookie set-cookie x-amz-security-token x-goog-api-key ssn".split(
      " ",
    );
    const kept = "x-ratelimit-remaining-tokens idempotency-key www-authenticate x-next-page-token".split(" ");
    expect(redactor.headers([...dropped, ...kept].map((name) => [name, "v"]))).to.eql(kept.map((name) => [name, "v"]));
    expect(redactor.headers(new Headers({ location: "/a?sig=1", "x-note": OPENAI_KEY }))).to.eql([
      ["location", `/a?sig=${HIDDEN}`],
      ["x-note", "__REDACTED_OPENAI_KEY__"],
    ]);
  });

  it("hides userinfo and key-like query values, and no other byte of a URL", () => {
    const url = (v) =>
      `HTTP://${v}:${v}@Host:80/a/../b@c?key=${v}&q=a+b%2f&page_token=p&max_tokens=5&X-Amz-Signature=${v}&api%5Fkey=${v}&ssn=${v}&sig=#token=${v}`;
    expect(redactor.url(url("x1"))).to.equal(url(HIDDEN));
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
});
