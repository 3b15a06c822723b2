import { expect } from "chai";
import { placeholder, placeholdersIn } from "../../../dist/exporters/redaction/placeholder.js";
import { mergeRules, NO_RULES } from "../../../dist/exporters/redaction/rules.js";
import { secretEnvNames } from "../../../dist/exporters/redaction/secret-names.js";
import { AWKWARD, filler, OPENAI_KEY, redactorWith } from "./fixtures.js";

const envOf = (names) => Object.fromEntries(names.map((name) => [name, "x"]));

describe("secret environment variables", () => {
  it("are known by name", () => {
    const secret = `OPENAI_API_KEY GH_TOKEN PGPASSWORD AWS_SECRET_ACCESS_KEY AWS_ACCESS_KEY_ID SECRET_KEY_BASE MYSQL_PWD
      OPENAI_API_KEY_2 Stripe__ApiKey GCP_CREDENTIALS AWS_BEARER_TOKEN_BEDROCK`.split(/\s+/);
    const plain = `MAX_TOKENS TOKENIZERS_PARALLELISM KEYBOARD PWD OLDPWD SSH_AUTH_SOCK TLS_KEY_PATH TOKEN_FILE TOKEN_URL
      MONKEY PATH TOKEN_LIMIT GOOGLE_APPLICATION_CREDENTIALS LANGFUSE_PUBLIC_KEY GIT_AUTHOR_NAME`.split(/\s+/);
    expect(secretEnvNames(envOf([...secret, ...plain]), NO_RULES)).to.eql(secret.toSorted());
  });

  it("include those that the rules name, when set", () => {
    expect(secretEnvNames({ PIN: "1", A_KEY: "" }, mergeRules({ env: ["PIN", "UNSET"] }))).to.eql(["PIN"]);
  });

  it("are scanned for from 8 characters, or at any length when named", () => {
    const env = { A_KEY: "seven77", B_KEY: "eight888", PIN: "4821" };
    expect(redactorWith({ env: ["PIN"] }, env).text("seven77 eight888 4821")).to.equal(
      "seven77 __REDACTED_B_KEY__ __REDACTED_PIN__",
    );
  });

  it("are found escaped and URL-encoded", () => {
    const once = JSON.stringify(AWKWARD).slice(1, -1);
    const form = new URLSearchParams({ q: AWKWARD }).toString().slice(2);
    for (const spelling of [once, JSON.stringify(once).slice(1, -1), encodeURIComponent(AWKWARD), form]) {
      expect(redactorWith({}, { A_KEY: AWKWARD }).text(`a ${spelling} b`)).to.equal("a __REDACTED_A_KEY__ b");
    }
  });

  it("win over a shape, a key and a shorter value", () => {
    const redactor = redactorWith({}, { A_KEY: OPENAI_KEY.slice(0, 20), B_KEY: OPENAI_KEY });
    expect(redactor.text(`{"api_key":"${OPENAI_KEY}","a":"Bearer ${OPENAI_KEY}"}`)).to.equal(
      '{"api_key":"__REDACTED_B_KEY__","a":"Bearer __REDACTED_B_KEY__"}',
    );
  });

  it("share one placeholder when they share a value, whatever their order", () => {
    const redactor = redactorWith({}, { B_KEY: filler(12), A_KEY: filler(12), C_TOKEN: "x" });
    expect(redactor.text(filler(12))).to.equal("__REDACTED_A_KEY__");
    expect(redactor.envPlaceholders()).to.eql({
      A_KEY: "__REDACTED_A_KEY__",
      B_KEY: "__REDACTED_A_KEY__",
      C_TOKEN: "__REDACTED_C_TOKEN__",
    });
  });

  it("are picked up late, and stay secret once changed", () => {
    const env = {};
    const redactor = redactorWith({}, env);
    expect(redactor.text('["first-value1"]')).to.equal('["first-value1"]');
    env.A_KEY = "first-value1";
    expect(redactor.refreshEnv()).to.eql(["A_KEY"]);
    env.A_KEY = "second-value";
    redactor.refreshEnv();
    expect(redactor.text('["first-value1","second-value"]')).to.match(
      /^\["__REDACTED_A_KEY__","__REDACTED_A_KEY_[a-z]+__"\]$/,
    );
  });

  it("may be numbers or JSON documents without breaking the JSON around them", () => {
    const account = { kind: "service", seed: filler(12) };
    const redactor = redactorWith({}, { GCP_CREDENTIALS: JSON.stringify(account), DB_PASSWORD: "12345678" });
    const body = { account, text: `use ${JSON.stringify(account)} now`, pin: 12345678, score: 0.12345678 };
    expect(JSON.parse(redactor.text(JSON.stringify(body)))).to.eql({
      account: "__REDACTED_GCP_CREDENTIALS__",
      text: "use __REDACTED_GCP_CREDENTIALS__ now",
      pin: "__REDACTED_DB_PASSWORD__",
      score: 0.12345678,
    });
  });

  it("are hidden as short numbers too, if the user named them", () => {
    const redactor = redactorWith({ env: ["PIN"] }, { PIN: "739184", DB_PASSWORD: "1024" });
    const body = { pin: 739184, other: 7391840, max_tokens: 1024 };
    expect(JSON.parse(redactor.text(JSON.stringify(body)))).to.eql({ ...body, pin: "__REDACTED_PIN__" });
  });

  it("get placeholders that can be read back, however odd their names", () => {
    const text = ["A_KEY", "Stripe__ApiKey", "_x.y:token_", "A_KEY"].map(placeholder).join("");
    expect(placeholdersIn(text)).to.eql(["A_KEY", "Stripe_ApiKey", "x_y_token"]);
  });
});
