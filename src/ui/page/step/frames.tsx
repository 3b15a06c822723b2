import { counted, duration } from "../../../base/quantities.js";
import type { StepView } from "../../../inspect/page/step-view.js";
import { Card } from "../parts/layout.js";
import { type Column, Table } from "../parts/table.js";
import { Code, CopyButton } from "../parts/text.js";
import { RowLink } from "../session/viewed.js";

const DIRECTIONS: Record<string, string> = { open: "Opened", send: "↑ Sent", receive: "↓ Received" };

type Connection = NonNullable<StepView["frames"]>;

const COLUMNS: Column<Connection["shown"][number]>[] = [
  { title: "Step", cell: ({ step }) => <RowLink id={step}>{step}</RowLink> },
  { title: "At", class: "figure muted", cell: ({ offsetMs }) => duration(offsetMs) },
  { title: "Direction", cell: ({ verb }) => DIRECTIONS[verb] },
  { title: "Frame", class: "clipped fill code", cell: ({ text }) => text },
];

/** One frame whole, and those around it on its connection. */
export function Frames({ count, from, shown, current }: Connection & { current: number }) {
  const { verb = "", text = "" } = shown.find(({ step }) => step === current) ?? {};
  const part = shown.length < count ? `${from + 1} to ${from + shown.length} of ` : "";
  return (
    <>
      <Card title={DIRECTIONS[verb] ?? verb} beside={<CopyButton text={text} />}>
        <Code value={text} />
      </Card>
      <h3 class="rule">This connection: {part + counted(count, "step")}</h3>
      <Table label="Frames" columns={COLUMNS} rows={shown} isCurrent={({ step }) => step === current} />
    </>
  );
}
