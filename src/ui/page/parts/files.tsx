import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { FileDiff } from "../../../inspect/diff/file-diff.js";
import { Badge } from "./badges.js";
import { Card } from "./layout.js";
import { usePaged } from "./paged.js";
import { TreeLines } from "./table.js";
import { Text } from "./text.js";

export const CHANGE_TONES = { added: "good", removed: "bad", changed: "accent" } as const;
const LINE_TAGS: Record<string, "ins" | "del"> = { "+": "ins", "-": "del" };

type ShownFile = FileDiff & { beside?: ComponentChildren };

export function FileDiffs({ files }: { files: ShownFile[] }) {
  return files.map(({ path, change, summary, diff, beside }) => (
    <Card
      key={path}
      title={path}
      beside={
        <>
          <Badge tone={CHANGE_TONES[change]}>{`${change}, ${summary}`}</Badge>
          {beside}
        </>
      }
    >
      {diff && (
        <div class="block code pieces lines">
          {diff.split(/(?<=\n)/).map((line) => (
            <Text as={LINE_TAGS[line.charAt(0)] ?? "span"} class={line.startsWith("@") ? "muted" : undefined}>
              {line}
            </Text>
          ))}
        </div>
      )}
    </Card>
  ));
}

/** The diffs, beside a tree that has the files which were only `read` too. Choosing a file or a folder shows it alone. */
export function FileBrowser({ files, read = [] }: { files: ShownFile[]; read?: string[] }) {
  const [chosen, setChosen] = useState("");
  const byPath = new Map(files.map((file) => [file.path, file]));
  const isIn = (path: string, folder: string) => folder === "" || `${path}/`.startsWith(`${folder}/`);
  const tree = usePaged(treeOf([...byPath.keys(), ...read]), "name");
  const diffs = usePaged(
    files.filter(({ path }) => isIn(path, chosen)),
    "file",
  );
  const entries = tree.shown.map(({ path, name, isFolder }, index) => {
    const { change, summary } = byPath.get(path) ?? {};
    const hasChanges = files.some((file) => isIn(file.path, path));
    return (
      <button
        key={path}
        type="button"
        disabled={!hasChanges}
        aria-current={path === chosen}
        onClick={() => setChosen(path === chosen ? "" : path)}
      >
        <TreeLines rows={tree.shown} index={index} />
        <Text as="span" class={change && CHANGE_TONES[change]}>
          {isFolder ? `${name}/` : name}
        </Text>
        {!isFolder && <span class="index">{summary?.replace(/,.*/, "") ?? "read"}</span>}
      </button>
    );
  });
  return (
    <div class="files">
      <nav class="card" aria-label="The workspace's files">
        {entries}
        {tree.more}
      </nav>
      <div class="stack bare">
        <FileDiffs files={diffs.shown} />
        {diffs.more}
      </div>
    </div>
  );
}

/** Each file and each folder above one, in depth-first order. */
function treeOf(paths: string[]) {
  const entries = new Map<string, { path: string; name: string; depth: number; isFolder: boolean }>();
  const order = (path: string) => path.replaceAll("/", "\0");
  for (const file of paths.sort((a, b) => (order(a) < order(b) ? -1 : 1))) {
    const names = file.split("/");
    for (const [depth, name] of names.entries()) {
      const path = names.slice(0, depth + 1).join("/");
      entries.set(path, { path, name, depth, isFolder: path !== file });
    }
  }
  return [...entries.values()];
}
