const WRITE_BUCKETS_SECONDS = [0.005, 0.025, 0.1, 0.5, 2.5, 10];

/** What a receiver has done since it started. */
export class Metrics {
  readonly stored = { traces: 0, logs: 0 };
  refusedSpans = 0;
  /** After decompression. */
  bytes = 0;
  /** By HTTP status, or the one that a gRPC code stands for. */
  readonly refusedRequests = new Map<number, number>();
  private readonly writes = { count: 0, seconds: 0, buckets: WRITE_BUCKETS_SECONDS.map(() => 0) };

  noteWrite(seconds: number): void {
    const { writes } = this;
    writes.count++;
    writes.seconds += seconds;
    writes.buckets = writes.buckets.map(
      (count, index) => count + Number(seconds <= (WRITE_BUCKETS_SECONDS[index] ?? 0)),
    );
  }

  /** In Prometheus's text format. */
  render(): string {
    const { count, seconds, buckets } = this.writes;
    const counter = (name: string, help: string, value: number) =>
      family(`${name}_total`, "counter", help, [["", value]]);
    const refused = [...this.refusedRequests].map(([status, value]): Sample => [`{status="${status}"}`, value]);
    return [
      counter("spans_accepted", "Spans that were stored.", this.stored.traces),
      counter("spans_refused", "Spans that were seen and not stored.", this.refusedSpans),
      counter("log_records_accepted", "Log records that were stored.", this.stored.logs),
      counter("received_bytes", "Bytes of the requests that were read whole, after decompression.", this.bytes),
      family("requests_refused_total", "counter", "Requests that were refused.", refused),
      family("write_seconds", "histogram", "The time that it took to store a batch.", [
        ...buckets.map((value, index): Sample => [`_bucket{le="${WRITE_BUCKETS_SECONDS[index]}"}`, value]),
        ['_bucket{le="+Inf"}', count],
        ["_sum", seconds],
        ["_count", count],
      ]),
    ].join("");
  }
}

type Sample = [suffix: string, value: number];

function family(name: string, type: string, help: string, samples: Sample[]): string {
  const lines = samples.map(([suffix, value]) => `rewind_${name}${suffix} ${value}\n`);
  return `# HELP rewind_${name} ${help}\n# TYPE rewind_${name} ${type}\n${lines.join("")}`;
}
