import type { TraceDigest } from "./trace-digest.js";

/** Traces that are known to belong together. Two groups with different labels never become one. */
export class TraceGroups {
  private readonly parents = new Map<TraceDigest, TraceDigest>();

  /** A group is known by one of its traces, which has its label if it has one. */
  of(trace: TraceDigest): TraceDigest {
    let root = trace;
    for (let parent = this.parents.get(root); parent; parent = this.parents.get(root)) root = parent;
    if (root !== trace) this.parents.set(trace, root);
    return root;
  }

  canJoin(a: TraceDigest, b: TraceDigest): boolean {
    const [first, second] = [this.of(a).label, this.of(b).label];
    return first === undefined || second === undefined || first === second;
  }

  join(earlier: TraceDigest, later: TraceDigest): void {
    const [first, second] = [this.of(earlier), this.of(later)];
    if (first === second || !this.canJoin(first, second)) return;
    if (first.label === undefined && second.label !== undefined) this.parents.set(first, second);
    else this.parents.set(second, first);
  }
}
