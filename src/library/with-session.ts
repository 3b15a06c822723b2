import { isDeepStrictEqual } from "node:util";
import { context, type Span, trace } from "@opentelemetry/api";
import { Attr } from "../../exporters/attributes.js";
import { lostMarker } from "../../exporters/lost-spans.js";
import { Redactor } from "../../exporters/redaction/redactor.js";
import { mergeRules, type RedactionRules } from "../../exporters/redaction/rules.js";
import { newSessionId } from "../../exporters/stores/session-id.js";
import { messageOf } from "../base/errors.js";
import { dropOldestPast } from "../base/groups.js";
import { warnOnce } from "../base/tell-user.js";
import { type AppTracerProvider, appTracer, hasAppTracer } from "../engine/app-tracer.js";
import { privateTracer } from "../engine/private-tracer.js";
import { real } from "../engine/real-clock.js";
import { currentScope, inScope, instrumentationScope, outsideRuns, type Scope } from "../engine/scope.js";
import type { StartSpan, TrackRecorder } from "../engine/track-recorder.js";
import { type Enter, keptInTurn } from "../runners/function/streamed-results.js";
import { shareRules } from "../runners/nested-rules.js";
import { openRun } from "../runners/open-run.js";
import { answerFacts, type Tags, turnFacts } from "../runners/turns.js";
import { type Facts, mergeFacts } from "../session/facts.js";
import { errorReporter, inboxSink, writeToProcessors } from "./inbox-sink.js";
import { checkKeep, heldUntilFailure, isKept, KEPT_FOR_ERROR, type KeepOption } from "./keep.js";
import { type RedactOption, type RunOptions, rulesOf, runSettings } from "./run-options.js";
import { TurnSequences } from "./turn-sequence.js";

export interface WithSessionOptions<Input>
  extends Pick<RunOptions, "toolSerializers" | "providers" | "entropy" | "ignoreHosts"> {
  /** Stored with the turn, and given to the function: now, and again by `replay --handler`. */
  input?: Input;
  /** For finding the session again, as in `list --where user.id=42`. */
  tags?: Tags;
  /** Write straight to this store. Default: the app's tracer provider if it has one, else `$REWIND_STORE` or `.rewind`. */
  store?: string;
  /** Default: the global one. */
  tracerProvider?: AppTracerProvider;
  /** Added to the rules of an enabled `RewindInstrumentation`. */
  redact?: RedactOption;
  /** In the app's pipeline, also set `gen_ai.input.messages` and its siblings, for other viewers. Default: true. */
  messages?: boolean;
  /** Record only a share of the conversations. Default: all. */
  keep?: KeepOption;
}

const MAX_TRACES = 10_000;
const SAMPLER_DROPS =
  "The app's sampler drops some turns, so the last ones may be missing. Sample with `keep` instead.";

const onError = errorReporter();
/** Kept for the life of the process: a writer's deltas and a redactor's scans reach from one turn to the next. */
const redactors = new Map<string, Redactor>();
const storeTracers = new Map<string, StartSpan>();
/** The session that each recent trace belongs to. */
const owners = new Map<string, string>();
/** By the tracer or the provider that the turns go to. */
const sequences = new WeakMap<object, TurnSequences>();
const samplerFacts: Facts = {};

/**
 * Records one piece of a server's work as the next turn of session `id`. It gives what `work` gives, and if recording
 * fails `work` still runs. Inside a replay it only calls `work`. In a process that is being recorded whole, the turn's
 * calls go to both sessions.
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
    turn.end({ result });
    return keptInTurn(result, turn.enter, turn.close);
  } catch (error) {
    turn.end({ error });
    turn.close();
    throw error;
  }
}

interface Turn {
  recorder?: TrackRecorder;
  enter: Enter;
  /** The handler has returned. A streamed result goes on making calls until `close`. */
  end(ending: { result: unknown } | { error: unknown }): void;
  close(): void;
}

const SAMPLED_OUT: Turn = { enter: outsideRuns, end() {}, close() {} };

function beginTurn(given: string, options: WithSessionOptions<unknown>): Turn | undefined {
  const scope = currentScope();
  const outer = scope?.run;
  // A queue's worker often runs in the context of whichever request woke it, so another session's turn is no parent.
  const isNested = outer !== undefined && (!outer.isTurn || (outer.session === given && !outer.recorder?.isClosed));
  if (given === "" && !isNested) warnOnce("withSession was given no id, so each such call is a session of its own.");
  try {
    if (!isNested) return recordedTurn(given || newSessionId(new Date(), 6), options);
    shareRules(rulesOf(options.redact), outer);
    const isWholeProcess = scope && outer.options.isProcess && !outer.player && !scope.tool;
    if (isWholeProcess && given !== "" && (scope.turn?.session !== given || scope.turn.isClosed))
      return copiedTurn(given, options, scope);
  } catch (error) {
    warnOnce(`withSession cannot record, and the app runs on: ${messageOf(error)}`);
  }
  return undefined;
}

/** The process's run makes the calls, and the turn's own is used only for its recorder. */
function copiedTurn(session: string, options: WithSessionOptions<unknown>, scope: Scope): Turn {
  const { redactor, options: outer } = scope.run;
  const own = { ...options, store: options.store ?? outer.store, ignoreHosts: outer.ignoreHosts, entropy: true };
  const turn = outsideRuns(() => recordedTurn(session, own, redactor.rules));
  return { ...turn, enter: (work) => inScope({ ...scope, turn: turn.recorder }, work) };
}

function recordedTurn(
  session: string,
  options: WithSessionOptions<unknown>,
  outerRules = instrumentationScope()?.run.redactor.rules,
): Turn {
  const { store, tracerProvider, messages = true, entropy = true, ignoreHosts, keep } = options;
  checkKeep(keep);
  const isSampled = isKept(session, keep);
  if (!isSampled && !keep?.errors) return SAMPLED_OUT;
  const { serializers, apis, rules: given } = runSettings(options);
  const rules = mergeRules(given, outerRules);
  // A turn that is nested in another may have added rules to this one.
  if (!isDeepStrictEqual(redactors.get(JSON.stringify(rules))?.rules, rules)) redactors.delete(JSON.stringify(rules));
  const redactor = remembered(redactors, rules, () => new Redactor(rules));
  const inApp = !store && (tracerProvider !== undefined || hasAppTracer());
  const tracer = inApp ? appTracer(() => tracerProvider, warnOnce) : storeTracer(store, rules);
  const held = isSampled ? undefined : heldUntilFailure(tracer);
  const start = held?.startSpan ?? tracer;
  const sequence = sequencesOf(inApp ? (tracerProvider ?? trace.getTracerProvider()) : tracer).next(session);

  // The first span that is started is the turn's root.
  let root: Span | undefined;
  const startSpan: StartSpan = (name, spanOptions, parent) => {
    if (root) return start(name, spanOptions, parent);
    const active = trace.getActiveSpan();
    const attributes = { "session.id": redactor.text(session) };
    // A trace belongs to one session, so a job that handles many conversations gives the others traces of their own.
    const isTaken = active !== undefined && (owners.get(active.spanContext().traceId) ?? session) !== session;
    const place = isTaken && { root: true, links: [{ context: active.spanContext() }] };
    root = start(name, { ...spanOptions, attributes, ...place }, active);
    owners.set(root.spanContext().traceId, session);
    dropOldestPast(MAX_TRACES, owners);
    return root;
  };
  // This nests the app's own spans under the turn.
  const underRoot: Enter = (work) =>
    inApp && root ? context.with(trace.setSpan(context.active(), root), work) : work();

  const own = { sequence, entropy: entropy || undefined, gaps: held && [KEPT_FOR_ERROR] };
  const facts = mergeFacts({ ...turnFacts(options, redactor, serializers), ...own }, inApp ? samplerFacts : {});
  const content = inApp && messages;
  const plan = { mode: { kind: "trace", session, content, startSpan, onError } as const, rules: redactor.rules };
  const host = { apis, serializers, redactor, facts, entropy, hasBoundaries: true, warn: warnOnce };
  const { run } = openRun({ ...plan, ignoreHosts }, undefined, host);
  if (root && !root.isRecording()) noteDropped(root, session, sequence);
  const { recorder } = run;
  return {
    recorder,
    enter: (work) => inScope({ run }, () => underRoot(work)),
    end(ending) {
      if ("error" in ending) held?.release();
      run.flush();
      recorder?.end(
        "error" in ending ? { thrown: redactor.text(messageOf(ending.error)) } : answerFacts(ending.result, redactor),
      );
    },
    close() {
      if (recorder) recorder.isClosed = true;
    },
  };
}

/** The app's sampler has dropped a turn, and would drop any span that said so. Our own processors are told directly. */
function noteDropped(root: Span, session: string, sequence: Facts["sequence"]): void {
  const attributes = { [Attr.session]: session, [Attr.facts]: JSON.stringify({ sequence }) };
  if (!writeToProcessors(lostMarker(root.spanContext().traceId, [], real.dateNow(), attributes)))
    samplerFacts.warnings = [SAMPLER_DROPS];
}

function sequencesOf(destination: object): TurnSequences {
  if (!sequences.has(destination)) sequences.set(destination, new TurnSequences());
  return sequences.get(destination) as TurnSequences;
}

function storeTracer(given: string | undefined, rules: RedactionRules): StartSpan {
  const sink = { store: given ?? process.env.REWIND_STORE, redact: rules };
  return remembered(storeTracers, sink, () => privateTracer(inboxSink(sink, onError), onError));
}

function remembered<T>(cache: Map<string, T>, key: unknown, make: () => T): T {
  const text = JSON.stringify(key);
  if (!cache.has(text)) cache.set(text, make());
  return cache.get(text) as T;
}
