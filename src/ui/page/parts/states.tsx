import type { ComponentChildren } from "preact";
import type { PageError } from "../server.js";
import type { Loaded } from "../use-load.js";
import { Text } from "./text.js";

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** A lone string is shown as `Text`, since it may come from a session. */
export function Notice({ tone, children }: { tone: "bad" | "warn" | "info"; children: ComponentChildren }) {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "note"}>
      {typeof children === "string" ? <Text>{children}</Text> : children}
    </div>
  );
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
