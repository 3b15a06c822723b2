import { expect } from "chai";
import fc from "fast-check";
import { isCredentialFile } from "../../../dist/exporters/redaction/credential-files.js";
import { Redactor } from "../../../dist/exporters/redaction/redactor.js";
import { storedContent } from "../../../dist/src/session/file-content.js";

const stored = (file, text, redactor = new Redactor(undefined, {})) =>
  storedContent(file, Buffer.from(text), redactor).data;

/** Each puts a key in a file as people write it. */
const FILES = [
  [".env", (key) => `A=1\nINTERNAL=${key}\n`],
  [".env.local", (key) => `\ufeffexport API_KEY="${key}" # ours\r\n\r\nB=2\r\n`],
  ["prod.env", (key) => `# was: ${key}\n#OLD_TOKEN = '${key}'`],
  [".env", (key) => `CERT="-----BEGIN-----\n${key}\n-----END-----"\nTOKEN=${key}`],
  [".env", (key) => `DATABASE_URL=postgres://me:${key}@db/app`],
  [".pi/auth.json", (key) => JSON.stringify({ local: { type: "api_key", key }, list: [key] }, null, 2)],
  ["oauth_creds.json", (key) => `\ufeff${JSON.stringify({ access: key })}`],
  [".npmrc", (key) => `//registry.example/:_authToken=${key}\n`],
  [".aws/credentials", (key) => `[default]\naws_secret_access_key = ${key}\n`],
  [".netrc", (key) => `machine example.com login me password ${key}\n`],
  [".git-credentials", (key) => `https://me:${key}@example.com\n`],
  ["secrets.yaml", (key) => `service:\n  - value: ${key}\n`],
  ["api-key.txt", (key) => `${key}\n`],
  ["config.yaml", (key) => `models:\n  - apiKey: ${key}\n`],
  ["config.toml", (key) => `[provider]\nauth_token = "${key}"\n`],
];

describe("credential files", () => {
  it("hide a key in the file and from then on elsewhere, and stay as they are when stored again", () => {
    const key = fc.stringMatching(/^[a-z]{2}\d[A-Za-z0-9]{13,40}$/);
    const property = fc.property(fc.constantFrom(...FILES), key, ([file, write], secret) => {
      const redactor = new Redactor(undefined, {});
      const text = stored(`/app/${file}`, write(secret), redactor);
      expect(text).to.not.include(secret);
      expect(redactor.text(`the tool said ${secret}.`)).to.not.include(secret);
      expect(stored(`/app/${file}`, text)).to.equal(text);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it("keep names, kinds and line ends, and do not take a setting for a secret", () => {
    const redactor = new Redactor(undefined, {});
    const settings =
      "MODEL=claude-sonnet-4-5-20250929\r\nPOSTGRES_USER=postgres\r\nEMPTY=\r\nBASE_URL='http://localhost:1/v1'\r\n";
    expect(stored("/app/.env", settings, redactor)).to.equal(
      "MODEL=__REDACTED_MODEL__\r\nPOSTGRES_USER=__REDACTED_POSTGRES_USER__\r\nEMPTY=\r\nBASE_URL='__REDACTED_BASE_URL__'\r\n",
    );
    stored("/app/compose.yaml", "POSTGRES_PASSWORD: postgres\napiKey: OPENAI_API_KEY\n", redactor);
    const prose = "claude-sonnet-4-5-20250929 on postgres at http://localhost:1/v1 with OPENAI_API_KEY";
    expect(redactor.text(prose)).to.equal(prose);
    expect(stored("/auth.json", '{"type":"oauth","expires":5,"pin":"12"}')).to.equal(
      '{"type":"oauth","expires":5,"pin":"__REDACTED_pin__"}',
    );
  });

  it("are not source files or templates", () => {
    const ordinary = ["src/auth.ts", "src/token.js", ".env.example", "tokens.json", "docs/secrets.md", "author.json"];
    expect(ordinary.filter((file) => isCredentialFile(`/app/${file}`))).to.deep.equal([]);
  });
});
