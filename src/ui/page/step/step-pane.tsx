import { counted, dollars, duration, grouped } from "../../../base/quantities.js";
import type { Captured } from "../../../inspect/step-detail.js";
import type { StepView } from "../../../inspect/step-view.js";
import { isModelCall } from "../../../session/step-kinds.js";
import { Badge, KindIcon, ProvenanceBadge } from "../parts/badges.js";
import { ChangeList } from "../parts/changes.js";
import { base64Size, Figures, tokens } from "../parts/figures.js";
import { FileDiffs } from "../parts/files.js";
import { Await, Card, chosenTab, Notice, Notices, Stack, Tabs } from "../parts/layout.js";
import { Block, Code, CopyButton, Span, Text } from "../parts/text.js";
import { hrefWith, type Route } from "../route.js";
import type { SessionSource, VersionedView } from "../source.js";
import { useLoad } from "../use-load.js";
import { Chat } from "./chat.js";
import { ForkForm } from "./fork-form.js";

/** A held key repeats faster than this, so the steps that it passes over are not asked for. */
export const HELD_KEY_MS = 40;

export interface SessionProps {
  source: SessionSource;
  view: VersionedView;
  query: Route["query"];
}

export function StepPane({ source, view, step, query }: SessionProps & { step: number }) {
  const spanId = view.rows.find((row) => row.id === step)?.spanId;
  const loaded = useLoad(() => source.step(step), [step, spanId], { delayMs: source.live ? HELD_KEY_MS : 0 });
  return (
    <section class="step" aria-label="The chosen step" aria-busy={loaded.stale}>
      <Await loaded={loaded}>
        {(detail) => <Step key={`${detail.spanId} ${detail.step}`} step={detail} query={query} live={source.live} />}
      </Await>
    </section>
  );
}

function Step({ step, query, live }: { step: StepView; query: Route["query"]; live: boolean }) {
  const { outcome, error, problem, repaired, rebuilt } = step;
  const origin = rebuilt && `Rebuilt from ${rebuilt.convention} spans.${repaired ? ` Repaired: ${repaired}` : ""}`;
  const isChat = step.kind === "model" && step.request.messages !== undefined;
  const tabs = {
    ...(isChat && { chat: "Chat" }),
    ...((step.values || step.command) && { values: "Input and output" }),
    ...(step.files.length > 0 && { files: counted(step.files.length, "changed file") }),
    ...(step.since && { new: "What is new" }),
    raw: "Raw",
    ...(isChat && live && { fork: "Edit and fork" }),
  };
  const tab = chosenTab(tabs, query.tab);
  return (
    <>
      <header>
        <h2>
          <KindIcon kind={step.kind} />
          <Span class="name">{step.name}</Span>
          <span class="muted">step {step.step}</span>
          <ProvenanceBadge provenance={step.provenance} />
          {outcome !== "complete" && <Badge tone={outcome === "error" ? "bad" : "warn"}>{outcome}</Badge>}
        </h2>
        <Figures of={figuresOf(step)} />
        <Tabs name="tab" tabs={tabs} chosen={tab} />
      </header>
      <Stack inside>
        {error && <Notice tone="bad">{error}</Notice>}
        <Notices tone="warn" of={[problem && `Replay cannot serve this step: ${problem}.`, rebuilt?.caveat]} />
        {origin && <Notice tone="info">{origin}</Notice>}
        {tab === "chat" && <Chat step={step} />}
        {tab === "values" && <Values step={step} />}
        {tab === "files" && <FileDiffs files={step.files} />}
        {tab === "new" && step.since && <Since {...step.since} />}
        {tab === "raw" && <Raw step={step} />}
        {tab === "fork" && <ForkForm step={step} forkId={query.fork} />}
      </Stack>
    </>
  );
}

function figuresOf(step: StepView): Record<string, string | null> {
  const isPriced = isModelCall(step);
  return {
    Duration: duration(step.durationMs),
    Tokens: tokens(step),
    Cached: step.cacheReadTokens ? grouped(step.cacheReadTokens) : null,
    Cost: step.costUsd !== null ? dollars(step.costUsd) : isPriced ? "unknown" : null,
    Provider: step.provider,
    Status: step.status === null ? null : String(step.status),
    "Stop reason": step.stopReason,
    Ending: step.command?.ending ?? null,
    Folder: step.command?.folder ?? null,
    Site: step.site,
    "Inside step": step.within === null ? null : String(step.within),
    "In group": step.group,
  };
}

function Since({ step, changes }: NonNullable<StepView["since"]>) {
  return (
    <>
      <p class="muted">
        {changes.length > 0 ? "How this request differs from " : "This request is the same as "}
        that of <a href={hrefWith({ step })}>step {step}</a>.
      </p>
      <ChangeList changes={changes} />
    </>
  );
}

/** A call that is not HTTP. */
function Values({ step: { values, command, calls } }: { step: StepView }) {
  const sections = command
    ? { Command: command.line, Stdin: command.input, Stdout: command.stdout, Stderr: command.stderr }
    : { Input: values?.arguments.join("\n"), Output: values?.results.join("\n"), Threw: values?.thrown };
  const shown = Object.entries(sections).filter((section): section is [string, string] => Boolean(section[1]));
  return (
    <>
      {shown.map(([title, text]) => (
        <Card key={title} title={title} beside={<CopyButton text={text} />}>
          {command ? <Block text={text} code /> : <Code value={text} />}
        </Card>
      ))}
      {calls.length > 0 && (
        <Card title="Calls inside">
          {calls.map(({ step, name }) => (
            <a key={step} class="block" href={hrefWith({ step })}>
              <Text>{`Step ${step}: ${name}`}</Text>
            </a>
          ))}
        </Card>
      )}
    </>
  );
}

function Raw({ step: { request, response, rebuilt } }: { step: StepView }) {
  if (rebuilt && request.body === "")
    return <p class="muted">These spans hold messages, not the bytes that were sent.</p>;
  const chunks = response.chunks > 1 && `(${counted(response.chunks, "chunk")})`;
  return (
    <>
      <Side title="Request" line={[request.method, request.url]} captured={request} />
      <Side title="Response" line={[response.status, response.statusText, chunks]} captured={response} />
    </>
  );
}

function Side({ title, line, captured }: { title: string; line: unknown[]; captured: Captured }) {
  const { headers, body, encoding } = captured;
  const firstLine = line.filter(Boolean).join(" ");
  return (
    <Card title={title} aria-label={title} beside={body !== "" && <CopyButton text={body} />}>
      {firstLine && <Block text={firstLine} code />}
      {headers.length > 0 && (
        <details>
          <summary>{counted(headers.length, "header")}</summary>
          <Block text={headers.map(([name, value]) => `${name}: ${value}`).join("\n")} code />
        </details>
      )}
      {encoding !== "utf8" && <p class="block muted">{base64Size(body)} of binary data, in base64</p>}
      {body === "" ? <p class="block muted">No body</p> : <Code value={body} />}
    </Card>
  );
}
