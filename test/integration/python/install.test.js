import fs from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { ROOT, tempDir, writeFiles } from "../../support/cli.js";
import { installPacked } from "../support/packed.js";
import { newEnvironment, pythonWithPlugin, run, succeeds } from "../support/pytest.js";

const TESTS = {
  "tests/test_a.py": `
import pytest
from rewind_otel.testing import assert_promoted
@pytest.mark.rewind
def test_marked(): pass
def test_promoted(): assert_promoted(__file__, {"session": "none", "cwd": "."})
def test_plain(): pass
`,
};
const MARKED = ["-m", "pytest", "--strict-markers", "-k", "marked"];

function projectWithout() {
  const cwd = tempDir();
  writeFiles(cwd, TESTS);
  return cwd;
}

/** A folder to use as the whole path. */
function folderOf(programs) {
  const folder = tempDir();
  for (const [name, file] of Object.entries(programs)) fs.symlinkSync(file, path.join(folder, name));
  return folder;
}

describe("installing the Python package", () => {
  it("works from inside the npm package, which holds no caches", async () => {
    await succeeds([await pythonWithPlugin(), "-c", "import rewind_otel"], { cwd: path.join(ROOT, "python") });
    const { dir } = await installPacked();
    const folder = path.join(dir, "node_modules/rewind-otel/python");
    const files = fs.readdirSync(folder, { recursive: true });
    expect(files).to.include.members(["startup/sitecustomize.py", "rewind_otel/py.typed"]);
    expect(files.filter((file) => /cache|\.pyc$/.test(file))).to.eql([]);
    writeFiles(dir, TESTS);
    expect(await succeeds([await newEnvironment(folder), ...MARKED], { cwd: dir })).to.include("1 passed");
  });

  it("works from a git URL, and finds the program on the path", async () => {
    const repository = tempDir();
    fs.cpSync(path.join(ROOT, "python"), path.join(repository, "python"), { recursive: true });
    const commit = "git init -q && git add . && git -c user.name=A -c user.email=a@example.com commit -qm First";
    await succeeds(["sh", "-c", commit], { cwd: repository });
    const python = await newEnvironment(`git+file://${repository}#subdirectory=python`);
    const PATH = folderOf({ node: process.execPath, "rewind-otel": path.join(ROOT, "dist/cli.js") });
    expect(await succeeds([python, ...MARKED], { cwd: projectWithout(), env: { PATH } })).to.include("1 passed");
  });

  it("has the version of the npm package", () => {
    const { version } = JSON.parse(fs.readFileSync(path.join(ROOT, "package.json"), "utf8"));
    expect(fs.readFileSync(path.join(ROOT, "python/pyproject.toml"), "utf8")).to.include(`\nversion = "${version}"\n`);
  });

  it("finds the program beside itself", async () => {
    const env = { PYTHONPATH: path.join(ROOT, "python"), PATH: folderOf({ node: process.execPath }) };
    const output = await succeeds([await pythonWithPlugin(), ...MARKED], { cwd: projectWithout(), env });
    expect(output).to.include("1 passed");
  });

  it("says what to install, and leaves other tests alone", async () => {
    const NEEDS = { "git URL or its tarball": { node: process.execPath }, "needs Node": {} };
    for (const [advice, programs] of Object.entries(NEEDS)) {
      const options = { cwd: projectWithout(), env: { PATH: folderOf(programs) } };
      const { output } = await run([await pythonWithPlugin(), "-m", "pytest", "-rN"], options);
      expect(output).to.include("1 failed, 1 passed, 1 error");
      expect(output.split(advice)).to.have.length(3);
    }
  });

  it("refuses an npm package with another protocol", async () => {
    const cwd = projectWithout();
    writeFiles(cwd, { "conftest.py": 'import rewind_otel.testing\nrewind_otel.testing.PROTOCOL = "0"' });
    const PATH = folderOf({ node: process.execPath, "rewind-otel": path.join(ROOT, "dist/cli.js") });
    const { output } = await run([await pythonWithPlugin(), "-m", "pytest", "-rN"], { cwd, env: { PATH } });
    expect(output).to.include("1 failed, 1 passed, 1 error");
    expect(output.match(/has protocol 0, .* pip install --force-reinstall \S+python$/gm)).to.have.length(2);
  });
});
