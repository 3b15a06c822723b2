import { type ComponentChildren, createContext } from "preact";
import { useContext, useEffect, useMemo, useState } from "preact/hooks";
import { parseJson } from "../../../base/json.js";
import { grouped } from "../../../base/quantities.js";
import { safeText } from "../../../base/safe-text.js";
import { patternOf } from "../../../inspect/page/find-text.js";
import { report, sessionInReport } from "../report.js";
import { sessionHref } from "../route.js";

const FOLDED_LENGTH = 4000;
const JSON_TOKEN = /("(?:[^"\\]|\\.)*":?|-?\d[\d.e+-]*|\btrue\b|\bfalse\b|\bnull\b)/;
const ONE_LINE = 72;
const MAX_COLOURED = 50_000;

/** What is being searched for. Each `Text` below marks it. */
export const Highlight = createContext("");

interface TextProps {
  /** The element to put it in. Default: none. */
  as?: "b" | "code" | "dd" | "del" | "h4" | "ins" | "p" | "span" | "strong";
  class?: string;
  children: string;
}

/** Text from a session. It is never markup or a link, and control codes are spelled out as in the terminal. */
export function Text({ as: Tag, children, ...attributes }: TextProps) {
  const query = useContext(Highlight);
  const text = safeText(children);
  const pieces = query === "" ? [text] : text.split(patternOf(query));
  const marked = pieces.map((piece, index) => (index % 2 ? <mark key={index}>{piece}</mark> : piece));
  return Tag ? <Tag {...attributes}>{marked}</Tag> : marked;
}

/** Text from a session, in a span of this class. */
export function Span(props: { class: string; children: string }) {
  return <Text as="span" {...props} />;
}

/** Text from a session, as a link to one of our own views. */
export function Link({ to, children }: { to: string; children: string }) {
  return (
    <a href={to}>
      <Text>{children}</Text>
    </a>
  );
}

/** A report holds only some sessions, and names the others without a link. */
export function SessionLink({ id, step }: { id: string; step?: number }) {
  const name = step === undefined ? id : `${id} at step ${step}`;
  return report && !sessionInReport(id) ? <Text>{name}</Text> : <Link to={sessionHref(id, { step })}>{name}</Link>;
}

/** A block that keeps its lines. A long one is folded, unless what is searched for lies in the fold. */
export function Block({ text, code = false }: { text: string; code?: boolean }) {
  const [unfolded, setUnfolded] = useState(false);
  const query = useContext(Highlight);
  const isWhole = unfolded || text.length <= FOLDED_LENGTH || (query !== "" && patternOf(query).test(text));
  const shown = isWhole ? text : text.slice(0, FOLDED_LENGTH);
  const isJson = code && query === "" && shown.length < MAX_COLOURED && /^[[{]/.test(shown);
  return (
    <div class={code ? "block code" : "block"}>
      {isJson ? shown.split(JSON_TOKEN).map(coloured) : <Text>{shown}</Text>}
      {!isWhole && (
        <Button class="more" label={`Show all ${grouped(text.length)} characters`} onClick={() => setUnfolded(true)} />
      )}
    </div>
  );
}

/** Indents JSON text, unless that would change what it says, as it does for a number too long for a double. */
export function Code({ value }: { value: unknown }) {
  const text = useMemo(() => {
    const given = typeof value === "string" ? value : (JSON.stringify(value) ?? "");
    const parsed = parseJson(given);
    if (typeof parsed !== "object" || JSON.stringify(parsed) !== given.trim()) return given;
    const indented = JSON.stringify(parsed, null, 2);
    return given.length > ONE_LINE ? indented : indented.replace(/\n */g, " ");
  }, [value]);
  return <Block text={text} code />;
}

function coloured(token: string, index: number) {
  if (index % 2 === 0) return safeText(token);
  const type = token.endsWith(":") ? "key" : token.startsWith('"') ? "string" : "literal";
  return <span class={`json-${type}`}>{safeText(token)}</span>;
}

export function Button({
  label,
  ...attributes
}: {
  label: string;
  class?: string;
  disabled?: boolean;
  "aria-expanded"?: boolean;
  onClick(): void;
}) {
  return (
    <button type="button" {...attributes}>
      {label}
    </button>
  );
}

export function CopyButton({ text }: { text: string }) {
  const [label, setLabel] = useState("Copy");
  useEffect(() => setLabel("Copy"), [text]);

  async function copy() {
    try {
      await (navigator.clipboard?.writeText(text) ?? copyByCommand(text));
      setLabel("Copied");
    } catch {
      setLabel("Cannot copy");
    }
  }

  return <Button class="small" label={label} onClick={copy} />;
}

/** A page that is served over plain HTTP to another machine gets no clipboard object. */
function copyByCommand(text: string): void {
  const write = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  addEventListener("copy", write, { once: true });
  if (!document.execCommand("copy")) throw new Error("The browser refused.");
}

export function Command({ text, children }: { text: string; children?: ComponentChildren }) {
  return (
    <div class="command">
      <Text as="code">{text}</Text>
      {children}
      <CopyButton text={text} />
    </div>
  );
}
