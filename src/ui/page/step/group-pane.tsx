import { duration, SEPARATOR } from "../../../base/quantities.js";
import type { GroupDetail } from "../../../inspect/group-detail.js";
import { describeRow } from "../../../inspect/row-id.js";
import { Badge, KindIcon } from "../parts/badges.js";
import { Figures } from "../parts/figures.js";
import { Card, Notice, Stack, Tabs } from "../parts/layout.js";
import { Block, Code, Span, Text } from "../parts/text.js";
import { RowLink } from "../session/viewed.js";
import { usePaneTabs } from "./pane-tabs.js";

export function GroupPane({ group }: { group: GroupDetail }) {
  const { id, kind, name, error, input, output, documents, attributes, events, inside } = group;
  const tabs = usePaneTabs({
    documents: documents.length > 0 && ["Documents", [input, documents]],
    values: (input !== null || output !== null) && ["Input and output", [input, output]],
    attributes: ["Attributes"],
  });
  const tab = tabs.chosen;
  return (
    <>
      <header>
        <h2>
          <KindIcon kind={kind} />
          <Span class="name">{name}</Span>
          <span class="muted">{`${kind} ${id}`}</span>
          {error !== null && <Badge tone="bad">error</Badge>}
        </h2>
        <Figures of={{ Duration: duration(group.durationMs), "In group": group.group }} />
        <Tabs {...tabs} />
      </header>
      <Stack>
        {error !== null && <Notice tone="bad">{error}</Notice>}
        {tab !== "attributes" && <Value title="Input" value={input} />}
        {tab === "values" && <Value title="Output" value={output} />}
        {tab === "documents" && documents.map((document, index) => <Document key={index} {...{ document, index }} />)}
        {tab === "attributes" && <Value title="Attributes" value={attributes} />}
        {tab === "attributes" && events.map(({ name, ...event }) => <Value title={`Event: ${name}`} value={event} />)}
        {inside.length > 0 && (
          <Card title="Inside">
            {inside.map((row) => (
              <RowLink key={row.id} class="block" id={row.id}>
                <Text>{describeRow(row)}</Text>
              </RowLink>
            ))}
          </Card>
        )}
      </Stack>
    </>
  );
}

function Value({ title, value }: { title: string; value: unknown }) {
  if (value === null) return null;
  return <Card title={title}>{typeof value === "string" ? <Block text={value} /> : <Code value={value} />}</Card>;
}

function Document({ document, index }: { document: GroupDetail["documents"][number]; index: number }) {
  const { content, metadata, ...fields } = document;
  const title = [`Document ${index}`, ...Object.entries(fields).map((field) => field.join(" "))].join(SEPARATOR);
  return (
    <Card title={title}>
      {content !== undefined && <Block text={content} />}
      {metadata !== undefined && <Code value={metadata} />}
    </Card>
  );
}
