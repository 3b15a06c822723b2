import type { ComponentChildren } from "preact";
import { blocksOfResult, type Message, type Part } from "../../../providers/messages.js";
import { Badge, Icon } from "../parts/badges.js";
import { base64Size } from "../parts/figures.js";
import { Block, Code, Span, Text } from "../parts/text.js";

const SHOWN_IMAGE = /^image\/(png|jpeg|gif|webp|avif)$/;

interface Props {
  message: Message;
  index?: number;
  badge?: string;
  isAnswer?: boolean;
  /** The names of the tools that were called, by the id of the call. */
  calls?: Map<string | undefined, string>;
}

export function MessageCard({ message: { role, parts }, index, badge, isAnswer, calls }: Props) {
  const answered = parts.flatMap((part) => (part.type === "tool_call_response" && calls?.get(part.id ?? "")) || []);
  return (
    <article class={`card message ${isAnswer ? "answer" : ""}`} data-role={role}>
      <h3>
        <Span class="role">{role}</Span>
        <Text>{answered.join(", ")}</Text>
        {badge && <Badge tone="accent">{badge}</Badge>}
        <span class="index">{index}</span>
      </h3>
      <Parts parts={parts} />
      {parts.length === 0 && <p class="block muted">Empty</p>}
    </article>
  );
}

function Parts({ parts }: { parts: Part[] }) {
  return parts.map((part, index) => <PartView key={index} part={part} />);
}

export function PartView({ part }: { part: Part }) {
  switch (part.type) {
    case "text":
      return <Block text={part.content} />;
    case "reasoning":
      return (
        <div class="reasoning">
          <h4>Reasoning</h4>
          <Block text={part.content || "The provider did not disclose it."} />
        </div>
      );
    case "tool_call":
      return <ToolCall name={part.name} id={part.id} value={part.wire?.argumentsText ?? part.arguments} />;
    case "tool_call_response": {
      const blocks = blocksOfResult(part);
      return (
        <Boxed title={part.wire?.isError ? "Failed" : "Result"} id={part.id}>
          {blocks ? <Parts parts={blocks} /> : <Code value={part.response} />}
        </Boxed>
      );
    }
    case "blob":
      if (SHOWN_IMAGE.test(part.mime_type ?? ""))
        return <img src={`data:${part.mime_type};base64,${part.content}`} alt="Sent with the message" />;
      return <Boxed title={`${part.mime_type ?? part.modality}, ${base64Size(part.content)}`} />;
    case "uri":
      return (
        <Boxed title={`Remote ${part.modality}, not fetched`}>
          <Block text={part.uri} code />
        </Boxed>
      );
    case "other":
      return (
        <Boxed title={part.name}>
          <Code value={part.value} />
        </Boxed>
      );
  }
}

export function ToolCall({ name, id, value }: { name: string; id?: string; value: unknown }) {
  return (
    <Boxed title={name} id={id} isCall>
      <Code value={value} />
    </Boxed>
  );
}

function Boxed(props: { title: string; id?: string; isCall?: boolean; children?: ComponentChildren }) {
  return (
    <div class="call">
      <h4>
        {props.isCall && <Icon name="tool" />}
        <Text>{props.title}</Text>
        <Span class="index">{props.id ?? ""}</Span>
      </h4>
      {props.children}
    </div>
  );
}
