import fs from "node:fs";
import path from "node:path";

/** The folder of the package that a file belongs to, or nothing for a file of ours. */
export function packageFolderOf(file) {
  return /^(?!.*:).*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file)?.[0];
}

/** The licences and notices of the packages that `files` come from. A text that several share is given once. */
export function noticesFor(files) {
  const packagesByText = new Map();
  for (const folder of [...new Set(files.flatMap((file) => packageFolderOf(file) ?? []))].sort()) {
    const read = (name) => fs.readFileSync(path.join(folder, name), "utf8").trim();
    const { name, version, license } = JSON.parse(read("package.json"));
    const notices = fs.readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    if (notices.length === 0) throw new Error(`${folder} is inlined, and has no licence file to publish with it.`);
    const text = notices.map(read).join("\n\n");
    packagesByText.set(text, [...(packagesByText.get(text) ?? []), `${name} ${version} (${license})`]);
  }
  const sections = [...packagesByText].map(([text, packages]) => `${packages.join("\n")}\n\n${text}`);
  return `${["rewind-otel includes code from the packages below.", ...sections].join(`\n\n${"=".repeat(80)}\n\n`)}\n`;
}
