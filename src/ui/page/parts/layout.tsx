/** The boxes that every view is built from, and what stands in for an answer that is empty, late or an error. */
import type { ComponentChildren } from "preact";
import { withFlags } from "../../../base/advice.js";
import { useKeptScroll } from "../back.js";
import { hrefWith, setQuery } from "../route.js";
import { keepToken } from "../server.js";
import type { Loaded, PageError } from "../use-load.js";
import { Text } from "./text.js";

/** A scrolling column that is the page's `main` element. */
export function Page({ children }: { children: ComponentChildren }) {
  return (
    <main class="scroll" tabIndex={-1} ref={useKeptScroll()}>
      <div class="stack">{children}</div>
    </main>
  );
}

/** A scrolling column inside a view. It can be focused, so that the keys scroll it. */
export function Stack({ narrow, children }: { narrow?: boolean; children: ComponentChildren }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
    <div class="scroll" tabIndex={0}>
      <div class={narrow ? "stack narrow" : "stack"}>{children}</div>
    </div>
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

/**
 * `tabs` has the titles by key, the default first. `name` is the query parameter that holds the choice, and with
 * `isExplicit` it names the default too.
 */
export function Tabs(props: { name: string; tabs: Record<string, string>; chosen: string; isExplicit?: boolean }) {
  const { name, tabs, chosen, isExplicit } = props;
  const links = Object.entries(tabs).map(([key, title], index) => {
    const change = { [name]: index === 0 && !isExplicit ? undefined : key };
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

/** One field and its button. */
export function Ask(props: {
  label: string;
  action: string;
  type?: "password";
  placeholder?: string;
  defaultValue?: string;
  onAnswer(text: string): void;
}) {
  const { label, action, onAnswer, ...input } = props;
  const submit = (event: Event) => {
    event.preventDefault();
    const text = (event.currentTarget as HTMLFormElement).querySelector("input")?.value.trim();
    if (text) onAnswer(text);
  };
  return (
    <form class="ask" onSubmit={submit}>
      <label class="field">
        <span>{label}</span>
        <input required spellcheck={false} {...(input as object)} />
      </label>
      <button type="submit">{action}</button>
    </form>
  );
}

function openWith(token: string): void {
  keepToken(token);
  location.reload();
}

export function Failure({ error }: { error: PageError | undefined }) {
  if (!error) return null;
  return (
    <Notice tone="bad">
      <Text as="strong">{error.message}</Text>{" "}
      {error.next && !error.message.includes(error.next) && <Text>{error.next}</Text>}
      {error.status === 401 && <Ask label="Token" type="password" action="Open" onAnswer={openWith} />}
    </Notice>
  );
}

/** For a list whose rows are still those of earlier filters. */
export function Filtered<T>(props: { loaded: Loaded<T>; children: (data: T) => ComponentChildren }) {
  const isBusy = props.loaded.stale && props.loaded.data !== undefined;
  return (
    <div class="filtered" aria-busy={isBusy}>
      <p role="status">{isBusy && "Filtering…"}</p>
      <div class="stack bare" inert={isBusy}>
        <Await {...props} />
      </div>
    </div>
  );
}

/** Shows the error and the warnings, if any, above the last answer. */
export function Await<T>({ loaded, children }: { loaded: Loaded<T>; children: (data: T) => ComponentChildren }) {
  const { data, error } = loaded;
  return (
    <>
      <Failure error={error} />
      <Notices tone="warn" of={loaded.warnings ?? []} />
      {data === undefined ? !error && <p class="loading">Loading…</p> : children(data)}
    </>
  );
}
