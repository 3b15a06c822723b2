/** The boxes that every view is built from, and what stands in for an answer that is empty, late or an error. */
import type { ComponentChildren } from "preact";
import { withFlags } from "../../../base/advice.js";
import { hrefWith, setQuery } from "../route.js";
import type { Loaded, PageError } from "../use-load.js";
import { Text } from "./text.js";

/** A scrolling column. It is the page's `main` element, unless it is `inside` another view. */
export function Stack(props: { inside?: boolean; narrow?: boolean; children: ComponentChildren }) {
  const Tag = props.inside ? "div" : "main";
  return (
    <Tag class="scroll">
      <div class={props.narrow ? "stack narrow" : "stack"}>{props.children}</div>
    </Tag>
  );
}

interface CardProps {
  title: string;
  /** Follows the title on its line. */
  beside?: ComponentChildren;
  class?: string;
  "aria-label"?: string;
  children: ComponentChildren;
}

export function Card({ title, beside, children, ...attributes }: CardProps) {
  return (
    <section class="card" {...attributes}>
      <h3>
        <Text>{title}</Text> {beside}
      </h3>
      {children}
    </section>
  );
}

export function chosenTab(tabs: Record<string, string>, wanted: string | undefined): string {
  return wanted !== undefined && Object.hasOwn(tabs, wanted) ? wanted : (Object.keys(tabs)[0] ?? "");
}

/** `tabs` has the titles by key, the default first. `name` is the query parameter that holds the choice. */
export function Tabs({ name, tabs, chosen }: { name: string; tabs: Record<string, string>; chosen: string }) {
  const links = Object.entries(tabs).map(([key, title], index) => {
    const change = { [name]: index === 0 ? undefined : key };
    const choose = (event: MouseEvent) => {
      if (event.metaKey || event.ctrlKey) return;
      event.preventDefault();
      setQuery(change);
    };
    return (
      <a key={key} href={hrefWith(change)} onClick={choose} aria-current={key === chosen ? "page" : undefined}>
        {title}
      </a>
    );
  });
  return <nav class="tabs">{links}</nav>;
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

type NoticeTone = "bad" | "warn" | "info";

/** A lone string is shown as `Text`, since it may come from a session. */
export function Notice({ tone, children }: { tone: NoticeTone; children: ComponentChildren }) {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "note"}>
      {typeof children === "string" ? <Text>{children}</Text> : children}
    </div>
  );
}

/** A notice for each message. One that is no text is left out. */
export function Notices({ tone, of }: { tone: NoticeTone; of: (string | null | undefined)[] }) {
  return of.map((message) => message && <Notice tone={tone}>{withFlags(message)}</Notice>);
}

export function Failure({ error }: { error: PageError | undefined }) {
  if (!error) return null;
  return (
    <Notice tone="bad">
      <Text as="strong">{error.message}</Text>{" "}
      {error.next && !error.message.includes(error.next) && <Text>{error.next}</Text>}
    </Notice>
  );
}

/** Shows the error, if any, above the last answer. */
export function Await<T>({ loaded, children }: { loaded: Loaded<T>; children: (data: T) => ComponentChildren }) {
  const { data, error } = loaded;
  return (
    <>
      <Failure error={error} />
      {data === undefined ? !error && <p class="loading">Loading…</p> : children(data)}
    </>
  );
}
