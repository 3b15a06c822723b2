/** Runs the file calls and commands in the JSON file that it is given, and prints all that comes of each. */
import { execSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";

const FORMS = {
  sync: (name, ...args) => fs[`${name}Sync`](...args),
  callback: (name, ...args) => promisify(fs[name])(...args),
  promise: (name, ...args) => fs.promises[name](...args),
};

/** Each gets the function that makes a call in the chosen form, two paths and some text. */
export const CALLS = {
  read: (call, a) => call("readFile", a, "utf8"),
  write: (call, a, _, data) => call("writeFile", a, data),
  create: (call, a, _, data) => call("writeFile", a, data, { flag: "wx", mode: 0o640 }),
  append: (call, a, _, data) => call("appendFile", a, data),
  truncate: (call, a) => call("truncate", a, 2),
  stat: (call, a) => call("stat", a),
  lstat: (call, a) => call("lstat", a, { bigint: true }),
  access: (call, a) => call("access", a),
  exists: (_, a) => fs.existsSync(a),
  list: (call, a) => call("readdir", `${a}/..`.replace(/[^/]+\/\.\.$/, ".")),
  listTyped: (call, a) => call("readdir", a, { withFileTypes: true }),
  listAll: (_, a) =>
    Promise.all(
      [FORMS.sync, FORMS.promise].map((call) => call("readdir", a[0] === "d" ? "d" : ".", { recursive: true })),
    ),
  mkdir: (call, a) => call("mkdir", a),
  mkdirs: (call, a) => call("mkdir", `${a}/e`, { recursive: true }),
  mkdtemp: (call, a) => call("mkdtemp", `${a}-`),
  unlink: (call, a) => call("unlink", a),
  rmdir: (call, a) => call("rmdir", a),
  remove: (call, a) => call("rm", a, { recursive: true, force: true }),
  rename: (call, a, b) => call("rename", a, b),
  copy: (call, a, b) => call("copyFile", a, b),
  copyAll: (call, a, b) => call("cp", a, b, { recursive: true }),
  symlink: (call, a, b) => call("symlink", b.split("/").at(-1), a),
  readlink: (call, a) => call("readlink", a),
  realpath: (call, a) => call("realpath", a),
  chmod: (call, a) => call("chmod", a, 0o751),
  touch: (call, a) => call("utimes", a, 1000, 2000),
  readStream: (_, a) => text(fs.createReadStream(a, { highWaterMark: 3 })),
  writeStream: (_, a, __, data) =>
    pipeline([data, data], fs.createWriteStream(a, { flags: data.length % 2 ? "a" : "w" })),
  async opendir(call, a) {
    const names = [];
    for await (const entry of await call("opendir", a)) names.push(entry);
    return names;
  },
  descriptor(_, a, __, data) {
    const descriptor = fs.openSync(a, "r+");
    fs.writeSync(descriptor, data, 1);
    const results = [fs.fstatSync(descriptor), fs.readFileSync(descriptor, "utf8")];
    fs.closeSync(descriptor);
    return results;
  },
  async handle(_, a) {
    const handle = await fs.promises.open(a);
    try {
      await handle.chmod(0o755);
      return [await handle.stat(), await handle.readFile("utf8")];
    } finally {
      await handle.close();
    }
  },
  together: (_, a, b) => Promise.race([a, b, "a"].map((file) => fs.promises.readFile(file, "utf8").catch(() => file))),
  shellAppend: (_, a, __, data) => shell(`echo ${data}$$ >> ${a}`),
  shellRemove: (_, a) => shell(`rm -r ${a}`),
  shellMove: (_, a, b) => shell(`mv ${a} ${b}`),
  shellMake: (_, a) => shell(`mkdir -p ${a} && date +%N > ${a}/a`),
  async shellList() {
    const child = spawn("ls", ["-lR"]);
    return Promise.all([text(child.stdout), once(child, "close")]);
  },
};

function shell(command) {
  return execSync(`(${command}) 2>&1 || true`, { encoding: "utf8" });
}

function shown(_, value) {
  if (value instanceof fs.Dirent) return [value.parentPath, value.name, value.isFile(), value.isDirectory()];
  if (typeof value === "bigint") return String(value);
  return value?.isFile ? [value.isFile(), value.mode, value.size, value.ino, value.mtime, value.ctimeMs] : value;
}

export async function run(programs) {
  for (const [number, program] of programs.entries()) {
    process.chdir(String(number));
    for (const [name, form, ...args] of program) {
      const result = await (async () => CALLS[name](FORMS[form], ...args))().catch(({ code, message }) => [
        code,
        message,
      ]);
      console.log(number, name, form, ...args, JSON.stringify(result, shown));
    }
    process.chdir("..");
  }
}
