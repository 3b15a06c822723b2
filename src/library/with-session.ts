import { newSessionId } from "../../exporters/stores/session-id.js";
import { messageOf } from "../base/errors.js";
import { warnOnce } from "../base/tell-user.js";
import { installBoundaries } from "../boundaries/list.js";
import { currentScope, inScope } from "../engine/scope.js";
import { shareRules } from "../runners/nested-rules.js";
import { openRun } from "../runners/open-run.js";
import { type Tags, turnFacts } from "../runners/turns.js";
import { rulesOf } from "./redact-option.js";
import { type RunOptions, runSettings } from "./run-options.js";
import { type TurnDestination, turnTracer } from "./turn-tracer.js";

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
