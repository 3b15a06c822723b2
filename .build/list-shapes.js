/** Writes exporters/redaction/listed-shapes.ts from a checkout of gitleaks: node .build/list-shapes.js FOLDER VERSION */
import fs from "node:fs";
import path from "node:path";

const [folder, version] = process.argv.slice(2);
const read = (name) => fs.readFileSync(path.join(folder, name), "utf8");
/** What the rules put after a key, to find its end. Our scanner has its own. */
const END = /\(\?:\[(?:\\x60|\^\\w)[^\]]*\][^)]*\)$|\\b$/;
/** These are public, hold more than the key, or have a shape of ours. */
const LEFT_OUT = /public|cookie|webhook|sensitive-url|^jwt|^anthropic|^openai|bedrock-api-key-short/;

const shapes = [...read("config/gitleaks.toml").matchAll(/^id = "(.+)"\n.*\nregex = '''(.+)'''$/gm)].flatMap(
  ([, id, regex]) => {
    const key = regex
      .replace(/^\(\?i\)/, "")
      .replace(/^\\b/, "")
      .replace(END, "");
    const source = key
      .replaceAll("(?i)", "")
      .replace(/\((?:\?i:|(?!\?))/g, "(?:")
      .replaceAll("[:alnum:]", "A-Za-z0-9")
      .replace(/\[[^\]]+\]/g, (set) =>
        /\(\?i/.test(regex) ? set.replace(/a-[f-z]/, (r) => r + r.toUpperCase()) : set,
      );
    // Only a key with a prefix of its own can be told without the words around it.
    const hasPrefix =
      /^(?:\(\?:)*(?:[A-Za-z][\w-]{3}|[A-Za-z]+\\\.(?:\w|\[))/.test(source) &&
      !/\||\(\?-/.test(source.replace(/\(\?:[\w|]+\)/g, ""));
    return hasPrefix && !LEFT_OUT.test(id) ? [`  ${JSON.stringify(source)}, // ${id}`] : [];
  },
);
const text = `/*! The key shapes of gitleaks ${version}, as .build/list-shapes.js writes them.

${read("LICENSE").trim()}
*/
export const LISTED_SHAPES = [
${shapes.join("\n")}
];
`;
fs.writeFileSync(new URL("../exporters/redaction/listed-shapes.ts", import.meta.url), text);
