import type { Change } from "../../../inspect/diff/changes.js";
import { joinPhrases } from "../../../inspect/diff/join-phrases.js";
import { Badge } from "./badges.js";
import { Block, Text } from "./text.js";

export function changeTitle({ label, message }: Change): string {
  return message === null ? label : `${label} [${message}]`;
}

/** One side of a change, or with `both` the two in one text. */
export function Pieces({ change, side }: { change: Change; side: "before" | "after" | "both" }) {
  const hidden = { before: "added", after: "removed", both: undefined }[side];
  const pieces = joinPhrases(change.pieces).map(({ change: kind, text }, index) => {
    const Tag = kind === "added" ? "ins" : kind === "removed" ? "del" : "span";
    return (
      kind !== hidden && (
        <Tag key={index}>
          <Text>{text}</Text>
        </Tag>
      )
    );
  });
  return <div class="block pieces">{pieces}</div>;
}

export function ChangeList({ changes }: { changes: Change[] }) {
  const cards = changes.map((change, index) => {
    const { before, after } = change;
    return (
      <section key={index} class="card">
        <h3>
          <Text>{changeTitle(change)}</Text>
          {before === null && <Badge tone="good">added</Badge>}
          {after === null && <Badge tone="bad">removed</Badge>}
          {before !== null && after !== null && <Badge tone="accent">changed</Badge>}
        </h3>
        {before !== null && after !== null ? (
          <Pieces change={change} side="both" />
        ) : (
          <Block text={before ?? after ?? ""} />
        )}
      </section>
    );
  });
  return <>{cards}</>;
}
