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
