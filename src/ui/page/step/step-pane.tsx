import { counted, dollars, duration, grouped } from "../../../base/quantities.js";
import type { StepView } from "../../../inspect/page/step-view.js";
import type { Captured } from "../../../inspect/step-detail.js";
import { isModelCall } from "../../../session/step-kinds.js";
import { Badge, KindIcon, ProvenanceBadge } from "../parts/badges.js";
import { ChangeList } from "../parts/changes.js";
import { base64Size, Figures, tokens } from "../parts/figures.js";
import { FileBrowser } from "../parts/files.js";
import { Card, Notice, Notices, Stack, Tabs } from "../parts/layout.js";
import { Block, Code, CopyButton, Span, Text } from "../parts/text.js";
import { report } from "../report.js";
import { Question } from "../session/turns.js";
import { RowLink } from "../session/viewed.js";
import { Adjustments } from "./adjustments.js";
import { Chat } from "./chat.js";
import { ForkForm } from "./fork-form.js";
import { Frames } from "./frames.js";
import { usePaneTabs } from "./pane-tabs.js";
import { Query } from "./query.js";

const HOLES = "It was stored as a change to a line that is gone, so parts of its text are lost.";

export function StepPane({ step, span }: { step: StepView; span: string }) {
  const { outcome, error, problem, repaired, rebuilt, request, response, turn } = step;
  const origin = rebuilt && `Rebuilt from ${rebuilt.convention} spans.${repaired ? ` Repaired: ${repaired}` : ""}`;
  const unverified =
    step.unverified && `This step lies past the damage, and cannot be verified. ${step.hasHoles ? HOLES : ""}`;
  const isChat = step.kind === "model" && request.messages !== undefined;
  const isReadable = !step.hasHoles || Boolean(response.messages?.length);
  const tabs = usePaneTabs({
    chat: isChat && isReadable && ["Chat", [request.messages, request.tools, response.messages]],
    query: step.query && ["Query", step.query],
    frames: step.frames && ["Frames", step.frames],
    values: !step.frames && Boolean(step.values || step.command) && ["Input and output", [step.values, step.command]],
    files: step.files.length > 0 && [counted(step.files.length, "changed file"), step.files],
    new: step.since && ["What is new"],
    raw: ["Raw", [request.url, request.body, response.body]],
    turn: turn && [`Turn ${turn.number}`, turn],
    fork: isChat && !report && ["Edit and fork"],
  });
  const tab = tabs.chosen;
  return (
    <>
      <header>
        <h2>
          <KindIcon kind={step.kind} />
          <Span class="name">{step.name}</Span>
          <span class="muted">step {step.step}</span>
          <ProvenanceBadge provenance={step.provenance} />
          {step.unverified && <Badge tone="warn">unverified</Badge>}
          {outcome !== "complete" && <Badge tone={outcome === "error" ? "bad" : "warn"}>{outcome}</Badge>}
        </h2>
        <Figures of={figuresOf(step)} />
        <Tabs {...tabs} />
      </header>
      <Stack>
        {error && <Notice tone="bad">{error}</Notice>}
        <Notices
          tone="warn"
          of={[problem && `Replay cannot serve this step: ${problem}.`, rebuilt?.caveat, unverified || null]}
        />
        {tab !== "fork" && <Adjustments {...step} tense="was" />}
        {origin && <Notice tone="info">{origin}</Notice>}
        {tab === "chat" && <Chat step={step} />}
        {tab === "values" && <Values step={step} />}
        {tab === "query" && step.query && <Query {...step.query} values={step.values} />}
        {tab === "frames" && step.frames && <Frames {...step.frames} current={step.step} />}
        {tab === "files" && <FileBrowser files={step.files} />}
        {tab === "turn" && turn && <Question {...turn} />}
        {tab === "turn" && turn?.answer && (
          <Card title="Its answer">
            <Block text={turn.answer} />
          </Card>
        )}
        {tab === "turn" && turn?.thrown && <Notice tone="bad">{`The handler threw: ${turn.thrown}`}</Notice>}
        {tab === "new" && step.since && <Since {...step.since} />}
        {tab === "raw" && <Raw step={step} />}
        {tab === "fork" && <ForkForm step={step} span={span} />}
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
        that of <RowLink id={step}>step {step}</RowLink>.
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
      {command && !command.stdout && !command.stderr && <p class="muted">It printed nothing.</p>}
      {calls.length > 0 && (
        <Card title="Calls inside">
          {calls.map(({ step, name }) => (
            <RowLink key={step} class="block" id={step}>
              <Text>{`Step ${step}: ${name}`}</Text>
            </RowLink>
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
