import type { Change } from "../../../inspect/diff/changes.js";
import { joinPhrases } from "../../../inspect/diff/join-phrases.js";
import { Badge } from "./badges.js";
import { CHANGE_TONES } from "./files.js";
import { Card } from "./layout.js";
import { Block, Text } from "./text.js";

const TAGS = { same: "span", added: "ins", removed: "del" } as const;

export function changeTitle({ label, message }: Change): string {
  return message === null ? label : `${label} [${message}]`;
}

/** One side of a change, or with `both` the two in one text. */
export function Pieces({ change, side }: { change: Change; side: "before" | "after" | "both" }) {
  const hidden = { before: "added", after: "removed", both: undefined }[side];
  const shown = joinPhrases(change.pieces).filter((piece) => piece.change !== hidden);
  const pieces = shown.map((piece) => <Text as={TAGS[piece.change]}>{piece.text}</Text>);
  return <div class="block pieces">{pieces}</div>;
}

export function ChangeList({ changes }: { changes: Change[] }) {
  return changes.map((change, index) => {
    const { before, after } = change;
    const word = before === null ? "added" : after === null ? "removed" : "changed";
    return (
      <Card key={index} title={changeTitle(change)} beside={<Badge tone={CHANGE_TONES[word]}>{word}</Badge>}>
        {word === "changed" ? <Pieces change={change} side="both" /> : <Block text={before ?? after ?? ""} />}
      </Card>
    );
  });
}
