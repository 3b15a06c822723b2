import type { FileDiff } from "../../../inspect/diff/file-diff.js";
import { Badge } from "./badges.js";
import { Card } from "./layout.js";
import { Text } from "./text.js";

export const CHANGE_TONES = { added: "good", removed: "bad", changed: "accent" } as const;
const LINE_TAGS: Record<string, "ins" | "del"> = { "+": "ins", "-": "del" };

export function FileDiffs({ files }: { files: FileDiff[] }) {
  return files.map(({ path, change, summary, diff }) => (
    <Card key={path} title={path} beside={<Badge tone={CHANGE_TONES[change]}>{`${change}, ${summary}`}</Badge>}>
      {diff && (
        <div class="block code pieces">
          {diff.split(/(?<=\n)/).map((line) => (
            <Text as={LINE_TAGS[line.charAt(0)]}>{line}</Text>
          ))}
        </div>
      )}
    </Card>
  ));
}
