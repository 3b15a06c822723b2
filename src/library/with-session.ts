import { isDeepStrictEqual } from "node:util";
import { context, type Span, trace } from "@opentelemetry/api";
import { Redactor } from "../../exporters/redaction/redactor.js";
import { mergeRules, type RedactionRules } from "../../exporters/redaction/rules.js";
import { newSessionId } from "../../exporters/stores/session-id.js";
import { messageOf } from "../base/errors.js";
import { warnOnce } from "../base/tell-user.js";
import { installBoundaries } from "../boundaries/list.js";
import { type AppTracerProvider, appTracer, hasAppTracer } from "../engine/app-tracer.js";
import { privateTracer } from "../engine/private-tracer.js";
import { currentScope, inScope, instrumentationScope } from "../engine/scope.js";
import type { StartSpan } from "../engine/track-recorder.js";
import { shareRules } from "../runners/nested-rules.js";
import { openRun } from "../runners/open-run.js";
import { type Tags, turnFacts } from "../runners/turns.js";
import { errorReporter, inboxSink } from "./inbox-sink.js";
import { type RedactOption, type RunOptions, rulesOf, runSettings } from "./run-options.js";

export interface WithSessionOptions<Input> extends TurnDestination, Pick<RunOptions, "toolSerializers" | "providers"> {
  /** Stored with the turn, and given to the function: now, and again by `replay --handler`. */
  input?: Input;
  /** For finding the session again, as in `list --where user.id=42`. */
  tags?: Tags;
}

interface Turn {
  enter<T>(work: () => T): T;
  end(error?: { error: unknown }): void;
}

/**
 * Records one piece of a server's work as the next turn of session `id`. It gives what `work` gives, and if recording
 * fails `work` still runs. Inside a replay, or a run that is being recorded, it only calls `work`.
 */
export async function withSession<Result, Input = undefined>(
  id: string,
  options: WithSessionOptions<Input>,
  work: (input: Input) => Result,
): Promise<Awaited<Result>> {
  const call = () => work(options.input as Input);
  const turn = beginTurn(String(id ?? ""), options);
  if (!turn) return await call();
  try {
    const result = await turn.enter(call);
    turn.end();
    return keptInTurn(result, turn);
  } catch (error) {
    turn.end({ error });
    throw error;
  }
}

function beginTurn(given: string, options: WithSessionOptions<unknown>): Turn | undefined {
  const outer = currentScope()?.run;
  // A queue's worker often runs in the context of whichever request woke it, so another session's turn is no parent.
  const isNested = outer !== undefined && (!outer.isTurn || outer.session === given);
  if (given === "" && !isNested) warnOnce("withSession was given no id, so each such call is a session of its own.");
  try {
    if (!isNested) return recordedTurn(given || newSessionId(), options);
    shareRules(rulesOf(options.redact), outer);
  } catch (error) {
    warnOnce(`withSession cannot record, and the app runs on: ${messageOf(error)}`);
  }
  return undefined;
}

function recordedTurn(session: string, options: WithSessionOptions<unknown>): Turn {
  const { serializers, apis } = runSettings(options);
  const { redactor, content, onError, startSpan, underRoot } = turnTracer(session, options);
  const facts = turnFacts(options, redactor, serializers);
  const plan = { mode: { kind: "trace", session, content, startSpan, onError } as const, rules: redactor.rules };
  installBoundaries("run");
  const { run } = openRun(plan, undefined, { apis, serializers, redactor, facts, warn: warnOnce });
  return {
    enter: (work) => inScope({ run }, () => underRoot(work)),
    // The run itself stays open: a streamed response goes on making calls after the handler has returned.
    end(failure) {
      run.flush();
      run.recorder?.end({ thrown: failure && redactor.text(messageOf(failure.error)) });
    },
  };
}

/** A generator's body runs in the context of whoever iterates it. */
function keptInTurn<T>(result: T, { enter }: Turn): T {
  if (Object.prototype.toString.call(result) !== "[object AsyncGenerator]") return result;
  const generator = result as AsyncGenerator;
  for (const name of ["next", "return", "throw"] as const) {
    const method = generator[name].bind(generator);
    generator[name] = (value?: unknown) => enter(() => method(value));
  }
  return result;
}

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
function turnTracer(session: string, { store, tracerProvider, redact, messages = true }: TurnDestination): TurnTracer {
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
