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
