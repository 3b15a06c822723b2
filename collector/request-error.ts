/** Each reason to reject a request, as an HTTP status and as a gRPC code. OTLP clients retry only `unavailable`. */
const CODES = {
  malformed: { http: 400, grpc: 3 },
  unauthenticated: { http: 401, grpc: 16 },
  notFound: { http: 404, grpc: 12 },
  wrongMethod: { http: 405, grpc: 12 },
  tooLarge: { http: 413, grpc: 8 },
  unsupported: { http: 415, grpc: 3 },
  unavailable: { http: 503, grpc: 14 },
} as const;

/** Why an export request was rejected. Nothing in it counts as received. */
export class RequestError extends Error {
  readonly httpStatus: number;
  readonly grpcCode: number;

  constructor(
    readonly kind: keyof typeof CODES,
    message: string,
  ) {
    super(message);
    this.httpStatus = CODES[kind].http;
    this.grpcCode = CODES[kind].grpc;
  }
}

/** After decompression. */
export const MAX_REQUEST_BYTES = 64 * 1024 * 1024;
export const MAX_REQUEST_VALUES = 4_000_000;
/** The bodies of all HTTP requests in progress. Past this, senders are asked to retry. */
export const MAX_HELD_BYTES = 4 * MAX_REQUEST_BYTES;
/** A gRPC message's size is not known until it has been read, so there the calls are counted. */
export const MAX_GRPC_CALLS = 4;
/** How long a sender may take over one request. */
export const REQUEST_TIMEOUT_MS = 30_000;
/** Less than the ten seconds after which Docker follows SIGTERM with SIGKILL. */
export const DRAIN_TIMEOUT_MS = 8000;
