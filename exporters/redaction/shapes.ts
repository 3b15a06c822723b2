import type { Match } from "./edits.js";
import { LISTED_SHAPES } from "./listed-shapes.js";

const ALNUM = "[A-Za-z0-9]";
const URL_SAFE = "[\\w-]";
/** Not inside a word or a base64 run. An escape (`\n`, `\u00a0`, `%20`, a terminal colour) ends in a letter or digit. */
export const BOUNDARY = String.raw`(?:^|[^\w+-]|\\[nrtbf]|\\u[0-9a-fA-F]{4}|%[0-9a-fA-F]{2}|\[[\d;]{0,16}m)`;

/** `X{20,}` makes V8 keep a backtracking entry per character, which overflows on megabytes. `X*` does not. */
function atLeast(count: number, characters: string): string {
  return `${characters}{${count}}${characters}*`;
}

function exactly(count: number, characters: string): string {
  return `${characters}{${count}}(?!${characters})`;
}

/** For a prefix short enough to occur by chance. Looking behind only after it matched keeps the search fast. */
function word(prefix: string, rest: string): string {
  return `(${prefix}(?<=${BOUNDARY}${prefix})${rest})`;
}

/** Random text has a long unbroken run with a digit or a capital in it; a hyphenated phrase does not. */
const LOOKS_RANDOM = `(?=${URL_SAFE}{0,64}?${ALNUM}{16})(?=${URL_SAFE}{0,64}?[0-9A-Z])`;

const PEM_LABEL = "[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----";
const PEM_BREAK = String.raw`(?:\s|\\{1,4}[nr]){1,64}`;
const PEM_WHOLE = `(?=[^]{0,256}?[A-Za-z0-9+/]{32})(?:[^"-]|-(?!----)){32,16384}-----END ${PEM_LABEL}`;
const PEM_CUT = `(?:${PEM_BREAK}[A-Za-z0-9+/=]{16,4096}){1,256}`;

/** Each source has one group, the secret. At one position the first in the list wins. */
export const SHAPES: [name: string, source: string][] = [
  ["ANTHROPIC_KEY", `(sk-ant-[a-z]{3,8}\\d\\d-${atLeast(16, URL_SAFE)})`],
  ["ANTHROPIC_KEY", word("sk-ant-", LOOKS_RANDOM + atLeast(16, URL_SAFE))],
  ["OPENROUTER_KEY", `(sk-or-v1-${atLeast(20, ALNUM)})`],
  ["OPENAI_KEY", `(sk-(?:proj|svcacct|admin)-(?=${URL_SAFE}{0,64}?[0-9A-Z])${atLeast(20, URL_SAFE)})`],
  ["OPENAI_KEY", word("sk-", LOOKS_RANDOM + atLeast(20, URL_SAFE))],
  ["GOOGLE_KEY", word("AIza", exactly(35, URL_SAFE))],
  ["GOOGLE_KEY", word("(?:ya29\\.(?:c\\.)?|GOCSPX-)", atLeast(24, URL_SAFE))],
  ["AWS_KEY", word("A[KS]IA", `[A-Z0-9]{16}(?!${ALNUM})`)],
  ["AWS_KEY", `(bedrock-api-key-${atLeast(32, "[A-Za-z0-9+/=]")})`],
  ["VAULT_KEY", word("hvs\\.", atLeast(24, URL_SAFE))],
  ["GITHUB_KEY", word("gh[pousr]_", atLeast(30, ALNUM))],
  ["GITHUB_KEY", `(github_pat_${ALNUM}{20}\\w*)`],
  ["GITLAB_KEY", word("glpat-", atLeast(20, URL_SAFE))],
  ["SLACK_KEY", word("(?:xox[abeprs]|xapp)-", `\\d${atLeast(10, "[A-Za-z0-9-]")}`)],
  ["SLACK_KEY", `hooks\\.slack\\.com/services/(T${ALNUM}{6,16}/B${ALNUM}{6,16}/${atLeast(16, ALNUM)})`],
  ["STRIPE_KEY", word("(?:[sr]k_(?:live|test)|whsec)_", atLeast(16, ALNUM))],
  ["GROQ_KEY", word("gsk_", atLeast(32, ALNUM))],
  ["HUGGING_FACE_KEY", word("hf_", atLeast(30, ALNUM))],
  ["XAI_KEY", word("xai-", atLeast(32, ALNUM))],
  ["PERPLEXITY_KEY", word("pplx-", atLeast(32, ALNUM))],
  ["TAVILY_KEY", word("tvly-", LOOKS_RANDOM + atLeast(20, URL_SAFE))],
  ["LANGSMITH_KEY", word("lsv2_(?:pt|sk)_", `${ALNUM}{20}\\w*`)],
  ["NPM_KEY", word("npm_", exactly(36, ALNUM))],
  ["JWT", word("eyJ", `${atLeast(8, URL_SAFE)}\\.ey${atLeast(8, URL_SAFE)}\\.${URL_SAFE}*`)],
  ["PEM_KEY", `(-----BEGIN ${PEM_LABEL}(?:${PEM_WHOLE}|${PEM_CUT}))`],
  [
    "BEARER",
    String.raw`(?:[Bb]earer|BEARER) {1,4}(?!eyJ[\w-]*\.ey)((?=[\w.~+/-]{0,64}?(?:\d|[a-z][A-Z]))[\w.~+/-]{15}[\w.~+/-]*[\w+/-]={0,2})`,
  ],
  ["BASIC_AUTH", `[Aa]uthorization: {0,4}Basic (${atLeast(8, "[A-Za-z0-9+/]")}={0,2})`],
  // Templates and the word itself, as in documentation, are not passwords.
  ["URL_PASSWORD", String.raw`://[^\s/:@"\\]{0,256}:(?![$<{*]|pass(?:word)?@)([^\s/?#"\\<>,]{1,256})@(?=[\w[])`],
  ["URL_TOKEN", `https?://(${LOOKS_RANDOM}${atLeast(16, URL_SAFE)})(?::x-oauth-basic)?@`],
  ["PASSWORD", String.raw`\b(?:PASSWORD|IDENTIFIED BY) '(?![$<{%])([^'\s]{1,256})'`],
  ["PASSWORD", String.raw`\bcurl [^\n]{0,256}?(?<= )(?:-u|--user) ['"]?[^\s:'"]{0,128}:(?![$<{])([^\s'"]{1,256})`],
];

const ANY_SHAPE = new RegExp(SHAPES.map(([, source]) => source).join("|"), "g");
const ANY_SHAPE_WITH_OFFSETS = new RegExp(ANY_SHAPE, "gd");

/** A word long enough to be a key, and not a stretch of base64. Only such words are held against the long list. */
const LONG_WORD = /(?<![\w+/.-])[A-Za-z](?=[\w.~-]{19})(?=[\w.~-]{0,64}?(?:\d|[a-z][A-Z]))/g;
let listed: RegExp | undefined;

/** Text that has the form of a well-known credential. The matches may overlap. */
export function findShapes(text: string): Match[] {
  const matches = text.search(ANY_SHAPE) < 0 ? [] : [...text.matchAll(ANY_SHAPE_WITH_OFFSETS)];
  const found = matches.flatMap((match) =>
    SHAPES.flatMap(([name], index) => {
      const secret = match.indices?.[index + 1];
      return secret ? [{ start: secret[0], end: secret[1], name }] : [];
    }),
  );
  if (!hasLongRun(text)) return found;
  for (const { index: start } of text.matchAll(LONG_WORD)) {
    listed ??= new RegExp(`(?:${LISTED_SHAPES.join("|")})(?![\\w-])`, "y");
    listed.lastIndex = start;
    if (listed.test(text)) found.push({ start, end: listed.lastIndex, name: "KEY" });
  }
  return found;
}

/** Whether twenty characters in a row have no space. It looks at few of them, where `LONG_WORD` looks at all. */
function hasLongRun(text: string): boolean {
  for (let start = 0; start + 20 <= text.length; ) {
    const space = text.lastIndexOf(" ", start + 19);
    if (space < start) return true;
    start = space + 1;
  }
  return false;
}
