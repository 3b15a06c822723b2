import type { SessionSummary } from "./summary.js";

export interface Branch {
  session: SessionSummary;
  /** 0 for a session whose parent is not in the list. */
  depth: number;
}

/** `listed` is in the order of `listSessions`, which puts forks under their parents. */
export function withDepths(listed: SessionSummary[]): Branch[] {
  const depths = new Map<string | undefined, number>();
  return listed.map((session) => {
    const depth = (depths.get(session.parent?.id) ?? -1) + 1;
    depths.set(session.id, depth);
    return { session, depth };
  });
}

/** The whole tree that a session is in, from its oldest ancestor down. */
export function familyOf(id: string, listed: SessionSummary[]): Branch[] {
  const branches = withDepths(listed);
  const at = branches.findIndex(({ session }) => session.id === id);
  if (at < 0) return [];
  const root = branches.findLastIndex(({ depth }, index) => depth === 0 && index <= at);
  const next = branches.findIndex(({ depth }, index) => depth === 0 && index > at);
  return branches.slice(root, next < 0 ? undefined : next);
}
