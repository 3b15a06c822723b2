import { duration, SEPARATOR } from "../../../base/quantities.js";
import type { GroupDetail } from "../../../inspect/group-detail.js";
import { describeRow } from "../../../inspect/row-id.js";
import { Badge, KindIcon } from "../parts/badges.js";
import { Figures } from "../parts/figures.js";
import { Await, Card, chosenTab, Notice, Stack, Tabs } from "../parts/layout.js";
import { Block, Code, Span, Text } from "../parts/text.js";
import { hrefWith, type Route } from "../route.js";
import { useLoad } from "../use-load.js";
import { HELD_KEY_MS, type SessionProps } from "./step-pane.js";

export function GroupPane({ source, view, id, query }: SessionProps & { id: string }) {
  const spanId = view.rows.find((row) => row.id === id)?.spanId;
  const loaded = useLoad(() => source.group(id), [id, spanId], { delayMs: source.live ? HELD_KEY_MS : 0 });
  return (
    <section class="step" aria-label="The chosen group" aria-busy={loaded.stale}>
      <Await loaded={loaded}>{(group) => <Group key={group.id} group={group} query={query} />}</Await>
    </section>
  );
}

function Group({ group, query }: { group: GroupDetail; query: Route["query"] }) {
  const { id, kind, name, error, input, output, documents, attributes, events, inside } = group;
  const tabs = {
    ...(documents.length > 0 && { documents: "Documents" }),
    ...((input !== null || output !== null) && { values: "Input and output" }),
    attributes: "Attributes",
  };
  const tab = chosenTab(tabs, query.tab);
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
        <Tabs name="tab" tabs={tabs} chosen={tab} />
      </header>
      <Stack inside>
        {error !== null && <Notice tone="bad">{error}</Notice>}
        {tab !== "attributes" && <Value title="Input" value={input} />}
        {tab === "values" && <Value title="Output" value={output} />}
        {tab === "documents" && documents.map((document, index) => <Document key={index} {...{ document, index }} />)}
        {tab === "attributes" && <Value title="Attributes" value={attributes} />}
        {tab === "attributes" && events.map(({ name, ...event }) => <Value title={`Event: ${name}`} value={event} />)}
        {inside.length > 0 && (
          <Card title="Inside">
            {inside.map((row) => (
              <a key={row.id} class="block" href={hrefWith({ step: row.id })}>
                <Text>{describeRow(row)}</Text>
              </a>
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
