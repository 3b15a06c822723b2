/** Files that exist to hold credentials, in which any value may be one, and the keys in other configuration files. */
import { parseJson } from "../../src/base/json.js";
import { isPlaceholder, placeholder, placeholdersIn } from "./placeholder.js";
import type { Redactor } from "./redactor.js";
import { isSecretName, isSecretVariable, isSettingName } from "./secret-names.js";
import { looksRandom } from "./value-forms.js";

const CREDENTIAL_FILE = new RegExp(
  `(?:^|/)(?:${[
    "\\.env(?:rc|[.-][^/]*)?|[^/]+\\.env|\\.dev\\.vars",
    "\\.(?:npmrc|pypirc|netrc|pgpass|git-credentials|htpasswd|my\\.cnf)|_netrc",
    "id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?|[^/]+\\.(?:key|p12|pfx|jks|keystore|ppk)",
    "(?:[^/]*[._-])?(?:o?auth|creds|credentials?|secrets?|token|api[_-]?keys?|service[_-]?account)(?:\\.(?:json|ya?ml|toml|ini|txt)(?:[.~][^/]*)?)?",
    "\\.docker/config\\.json|\\.kube/config|gh/hosts\\.yml|run/secrets/.+",
  ].join("|")})$`,
  "i",
);
/** These are committed, and are there to be read. */
const TEMPLATE = /[.-](?:example|sample|template|dist|defaults)(?:\.\w+)?$/i;
const CONFIGURATION_FILE = /(?:\.(?:jsonc?|json5|ya?ml|toml|ini|cfg|conf|properties)|rc|config)$/i;

/** `NAME=value` and `name: value`, where a quoted value may span lines. Any other line is matched whole. */
const ENTRY =
  /^([ \t]*(?:#+[ \t]*|-[ \t]+)?(?:export[ \t]+)?)([^\s=]+?)([ \t]*=[ \t]*|:(?:[ \t]+|$))("(?:[^"\\]|\\[\s\S])*"|'[^']*'|`[^`]*`|.*).*$|^.+$/gm;
/** A name and a value of one word, in the syntax of any configuration file. */
const WORD_ENTRY = /(?<![\w-])([\w-]{3,64})["']?[ \t]*[:=][ \t]*["']?([\w+/=.~-]{8,})(?=["'\s,}]|$)/g;
/** Says which kind of credential an entry is, and a program cannot do without that. */
const KIND = /(?:type|mode|kind|provider)$/i;
const HEADING = /^\s*(\[[\w .-]*\]|-----[A-Z ]+-----|[\w.-]+:)?\s*$/;
const MIN_SECRET_LENGTH = 8;

export function isCredentialFile(file: string): boolean {
  return CREDENTIAL_FILE.test(file.replaceAll("\\", "/")) && !TEMPLATE.test(file);
}

export function mayHoldKeys(file: string): boolean {
  return isCredentialFile(file) || (CONFIGURATION_FILE.test(file) && !TEMPLATE.test(file));
}

/** Tells the redactor of the keys in an ordinary configuration file. `password: postgres` is left, being a common word. */
export function learnKeys(text: string, redactor: Redactor): void {
  for (const [, name = "", value = ""] of text.matchAll(WORD_ENTRY)) {
    const isVariableName = /^[A-Z\d]+(_[A-Z\d]+)+$/.test(value);
    const isUncommon = value.length >= 16 || (/\d/.test(value) && /[a-z]/i.test(value));
    const isCredential = /(api|access|secret|private)[_-]?key$|token$|secret$|password$/i.test(name);
    if (isSecretName(name) && isCredential && isUncommon && !isVariableName) redactor.addSecret(name, value);
  }
}

/** Replaces every value with a placeholder. The redactor learns those that may be secrets, to hide them elsewhere too. */
export function withoutValues(text: string, redactor: Redactor): string {
  const hide = (name: string, value: string) => {
    if (value === "" || isPlaceholder(value)) return value;
    const password = URL.parse(value)?.password ?? "";
    if (password.length >= MIN_SECRET_LENGTH) redactor.addSecret(`${name}_PASSWORD`, password);
    return mayBeSecret(name, value) ? redactor.addSecret(name, value) : placeholder(name);
  };

  const json = parseJson(text);
  if (typeof json === "object" && json !== null) {
    const isKind = (name: string, value: string) => KIND.test(name) && /^[a-z_-]{1,24}$/i.test(value);
    const replace = (name: string, value: unknown) =>
      typeof value === "string" && !isKind(name, value) ? hide(name, value) : value;
    return JSON.stringify(json, replace, text.includes("\n ") ? 2 : 0) + (/\r?\n$/.exec(text)?.[0] ?? "");
  }
  return text.replace(ENTRY, (line, start, name, sign, value: string | undefined) => {
    if (HEADING.test(line) && !looksRandom(line)) return line;
    if (value !== undefined && !looksRandom(name) && !value.startsWith("=")) {
      const quote = /^(["'`])[\s\S]*\1$/.exec(value)?.[1] ?? "";
      const bare = quote ? value.slice(1, -1) : value.replace(/\s+#.*/, "").trim();
      return `${start}${name}${sign}${quote}${hide(name, bare)}${quote}`;
    }
    // A bare key, a line of a longer one, or words in which `password` leads to one, as in `.netrc`.
    const words = line.trim().split(/\s+/);
    if (words.length === 1 && !line.includes("#")) return hide("SECRET", words[0] ?? "");
    for (const [at, word] of words.entries())
      if (words[at - 1] === "password" || looksRandom(word)) hide("SECRET", word);
    return words[0]?.startsWith("#") ? "#" : placeholder("LINE");
  });
}

/** A model's name or a sentence would be replaced all over the session, so it is hidden only in the file. */
function mayBeSecret(name: string, value: string): boolean {
  if (value.length < MIN_SECRET_LENGTH || placeholdersIn(value).length > 0) return false;
  if (isSecretVariable(name, value) || looksRandom(value)) return true;
  const isWords = /\s/.test(value) || (!/\d/.test(value) && value.length < 16);
  return !isSettingName(name) && !isWords && !/^(\w+:\/\/|[./~]|[\d.]+$)/.test(value);
}
