/** Writes the patterns that the Python package needs on a server. After a build: node .build/python-rules.js */
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { LISTED_SHAPES } from "../dist/exporters/redaction/listed-shapes.js";
import { TAG_LETTERS } from "../dist/exporters/redaction/placeholder.js";
import { BOUNDARY, SHAPES } from "../dist/exporters/redaction/shapes.js";

export const FILE = new URL("../python/rewind_otel/server/rules.json", import.meta.url);

const read = (name, folder = "exporters/redaction") =>
  fs.readFileSync(new URL(`../${folder}/${name}.ts`, import.meta.url), "utf8");
const TELEMETRY = ["OTLP_PATH", "LANGSMITH_CALL", "LANGSMITH_RESOURCE", "LANGFUSE_CALL"];
const CONSTANT = /^(?:export )?const (\w+) =\s+\/(.+)\/(i?);$/gm;
/** Python looks behind by a fixed length only. The last part only saves time. */
const WORD_START = String.raw`(?:(?<![\w+-])|(?<=\\[nrtbf])|(?<=\\u[0-9a-fA-F]{4})|(?<=%[0-9a-fA-F]{2})|(?<=[\d\[]m))(?=[\w.~+/=-]{16})`;

export function pythonRules() {
  const constants = ["secret-names", "value-forms", "credential-value"].flatMap((name) => [
    ...read(name).matchAll(CONSTANT),
  ]);
  const uploads = [...read("telemetry", "src/boundaries/guard").matchAll(CONSTANT)];
  constants.push(...TELEMETRY.map((wanted) => uploads.find(([, name]) => name === wanted)));
  const rules = constants.map(([, name, source, flags]) => [name, flags ? `(?i)${source}` : source]);

  const shapes = [];
  const words = [];
  for (const [name, source] of SHAPES) {
    const [prefix, rest] = source.split(`(?<=${BOUNDARY}`);
    // The look behind ends with the prefix again.
    if (rest) words.push([name, prefix + rest.slice(prefix.length)]);
    else shapes.push([[name], source.replaceAll("[^]", String.raw`[\s\S]`)]);
  }
  words.push(["KEY", String.raw`(${LISTED_SHAPES.join("|")})(?![\w-])`]);
  shapes.push([words.map(([name]) => name), `${WORD_START}(?:${words.map(([, source]) => source).join("|")})`]);

  const notice = /^\/\*! (.*?)\n\*\//s.exec(read("listed-shapes"))[1];
  const about = "Written by .build/python-rules.js. Each shape has the names of its groups.";
  return { about, notice, tagLetters: TAG_LETTERS, rules: Object.fromEntries(rules), shapes };
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  fs.writeFileSync(FILE, `${JSON.stringify(pythonRules(), null, 2)}\n`);
