/** Finds the agents, chains and retrievers among a session's third-party spans. */

import { Attr } from "../../exporters/attributes.js";
import { isLostMarker } from "../../exporters/lost-spans.js";
import { nanosToMillis, type StoredSpan } from "../../exporters/span.js";
import { depthFirst, type TreeNode } from "../base/trees.js";
import { relativesAmong } from "../conventions/registry.js";
import { type SpanFailure, spanFailure } from "../conventions/span-failure.js";
import { type GroupKind, groupKindOf, groupNameOf } from "../conventions/span-groups.js";
import type { Session } from "../session/session.js";
import type { Step } from "../session/step.js";
import { hasError } from "../session/step-content.js";

/** A span that is no call of its own. Replay never sees it. */
export interface Group {
  /** `g0`, `g1` and so on, in the order of the timeline. */
  id: string;
  kind: GroupKind;
  name: string;
  span: StoredSpan;
  startMs: number;
  durationMs: number;
  failure?: SpanFailure;
  /** It failed, and no step or inner group accounts for the same exception. */
  hasOwnError: boolean;
  /** It adds nothing to the shape of the run, so a timeline shows it only when asked. */
  isFolded: boolean;
  /** The nearest group around it, and the tool or command inside which it ran. */
  outer?: Group;
  within?: Step;
  /** Whether a labelled group is around it. */
  isInner: boolean;
}

export function isGroup(item: Step | Group): item is Group {
  return "id" in item;
}

/** Whether a group is a retriever or the like, which matters for what it returned and not for the calls inside it. */
export function givesResult({ kind }: Group): boolean {
  return kind !== "agent" && kind !== "chain" && kind !== "span";
}

/**
 * Gives for each span the group that it is or is inside, with the depth of that group's span. The groups are not yet
 * numbered or marked.
 */
export function groupsBySpan({ spans, steps }: Session): Map<StoredSpan, TreeNode<Group>> {
  const stepOfSpan = new Map(steps.flatMap((step) => spansOf(step).map((span) => [span, step] as const)));
  const nodes = depthFirst(spans, relativesAmong(spans).parent);
  const kinds = kindsOfGroups(nodes, stepOfSpan);

  const groups = new Map<StoredSpan, TreeNode<Group>>();
  const tools = new Map<StoredSpan, Step | undefined>();
  for (const { item: span, parent, depth } of nodes) {
    const [outer, within] = parent ? [groups.get(parent.item), tools.get(parent.item)] : [];
    const [kind, step] = [kinds.get(span), stepOfSpan.get(span)];
    const group = kind ? { item: newGroup(span, kind, outer?.item, within), depth } : outer;
    if (group) groups.set(span, group);
    tools.set(span, step?.kind === "tool" || step?.kind === "process" ? step : within);
  }
  return groups;
}

/** A span that reports a call and failed, though the call did not, is left to be a group so that its error shows. */
function spansOf(step: Step): StoredSpan[] {
  return (step.spans ?? [step.span]).filter((span) => span === step.span || hasError(step) || !spanFailure(span));
}

/**
 * An unlabelled span is a group only if it is a root or has a step or a group inside. That leaves out the requests and
 * queues of an app's own tracing, where an error such as a 404 or a retried 503 is routine.
 */
function kindsOfGroups(nodes: TreeNode<StoredSpan>[], ofSteps: Map<StoredSpan, Step>): Map<StoredSpan, GroupKind> {
  const kinds = new Map<StoredSpan, GroupKind>();
  const holdsWork = new Set(ofSteps.keys());
  for (const { item: span, parent } of nodes.toReversed()) {
    const isCandidate = !ofSteps.has(span) && !(Attr.kind in span.attributes) && !isLostMarker(span) && !span.log;
    const kind = isCandidate && groupKindOf(span);
    if (kind && (kind !== "span" || !span.parentSpanId || holdsWork.has(span))) kinds.set(span, kind);
    if (parent && (kinds.has(span) || holdsWork.has(span))) holdsWork.add(parent.item);
  }
  return kinds;
}

function newGroup(span: StoredSpan, kind: GroupKind, outer: Group | undefined, within: Step | undefined): Group {
  const endMs = nanosToMillis(span.end);
  // A span with no start time would stretch the timeline back to 1970.
  const startMs = nanosToMillis(span.start) || endMs;
  return {
    id: "",
    kind,
    name: groupNameOf(span),
    span,
    startMs,
    durationMs: Math.max(0, endMs - startMs),
    failure: spanFailure(span),
    hasOwnError: false,
    isFolded: false,
    outer,
    within,
    isInner: outer !== undefined && (outer.isInner || outer.kind !== "span"),
  };
}
