import { isDeepStrictEqual } from "node:util";
import type { Span } from "@opentelemetry/api";
import { context, trace } from "@opentelemetry/api";
import { Redactor } from "../../exporters/redaction/redactor.js";
import { mergeRules, type RedactionRules } from "../../exporters/redaction/rules.js";
import { warnOnce } from "../base/tell-user.js";
import { type AppTracerProvider, appTracer, hasAppTracer } from "../engine/app-tracer.js";
import { privateTracer } from "../engine/private-tracer.js";
import { instrumentationScope } from "../engine/scope.js";
import type { StartSpan } from "../engine/track-recorder.js";
import { errorReporter, inboxSink } from "./inbox-sink.js";
import { type RedactOption, rulesOf } from "./redact-option.js";

const MAX_TRACES = 10_000;

export interface TurnDestination {
  /** Write straight to this store. Default: the app's tracer provider if it has one, else `$REWIND_STORE` or `.rewind`. */
  store?: string;
  /** Default: the global one. */
  tracerProvider?: AppTracerProvider;
  /** Added to the rules of an enabled `RewindInstrumentation`. */
  redact?: RedactOption;
  /** In the app's pipeline, also set `gen_ai.input.messages` and its siblings, for other viewers. Default: true. */
  messages?: boolean;
}

export interface TurnTracer {
  redactor: Redactor;
  content: boolean;
  onError(error: unknown): void;
  /** The first span that it starts is the turn's root. */
  startSpan: StartSpan;
  /** Nests the app's own spans under the turn. */
  underRoot<T>(work: () => T): T;
}

const onError = errorReporter();
/** Kept for the life of the process: a writer's deltas and a redactor's scans reach from one turn to the next. */
const redactors = new Map<string, Redactor>();
const storeTracers = new Map<string, StartSpan>();
/** The session that each recent trace belongs to. */
const owners = new Map<string, string>();

/** Where one turn's spans go, and where in the app's trace they hang. */
export function turnTracer(
  session: string,
  { store, tracerProvider, redact, messages = true }: TurnDestination,
): TurnTracer {
  const rules = mergeRules(rulesOf(redact), instrumentationScope()?.run.redactor.rules);
  // A turn that is nested in another may have added rules to this one.
  if (!isDeepStrictEqual(redactors.get(JSON.stringify(rules))?.rules, rules)) redactors.delete(JSON.stringify(rules));
  const redactor = remembered(redactors, rules, () => new Redactor(rules));
  const inApp = !store && (tracerProvider !== undefined || hasAppTracer());
  const start = inApp
    ? appTracer(() => tracerProvider, warnOnce)
    : storeTracer(store ?? process.env.REWIND_STORE, rules);

  let root: Span | undefined;
  const startSpan: StartSpan = (name, options, parent) => {
    if (root) return start(name, options, parent);
    const active = trace.getActiveSpan();
    const attributes = { "session.id": redactor.text(session) };
    // A trace belongs to one session, so a job that handles many conversations gives the others traces of their own.
    const isTaken = active !== undefined && (owners.get(active.spanContext().traceId) ?? session) !== session;
    const place = isTaken && { root: true, links: [{ context: active.spanContext() }] };
    root = start(name, { ...options, attributes, ...place }, active);
    owners.set(root.spanContext().traceId, session);
    if (owners.size > MAX_TRACES) owners.delete(owners.keys().next().value as string);
    return root;
  };
  return {
    redactor,
    content: inApp && messages,
    onError,
    startSpan,
    underRoot: (work) => (inApp && root ? context.with(trace.setSpan(context.active(), root), work) : work()),
  };
}

function storeTracer(store: string | undefined, rules: RedactionRules): StartSpan {
  return remembered(storeTracers, [store, rules], () =>
    privateTracer(inboxSink({ store, redact: rules }, onError), onError),
  );
}

function remembered<T>(cache: Map<string, T>, key: unknown, make: () => T): T {
  const text = JSON.stringify(key);
  if (!cache.has(text)) cache.set(text, make());
  return cache.get(text) as T;
}
