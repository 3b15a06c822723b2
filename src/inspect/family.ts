import type { SessionSummary } from "./summary.js";

export type Branch = ReturnType<typeof withDepths>[number];

/** `listed` has forks under their parents, as `listSessions` gives them. One whose parent is not listed has depth 0. */
export function withDepths(listed: SessionSummary[]): { session: SessionSummary; depth: number }[] {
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
