import { RewindError } from "../../src/base/errors.js";
import { DEFAULT_STORE } from "./directory.js";
import { DirectoryStore } from "./directory-store.js";
import { isS3Url } from "./s3/address.js";
import { S3Store } from "./s3/s3-store.js";
import type { Store } from "./store.js";

/** A folder or `s3://bucket/prefix`. Default: `$REWIND_STORE`, else `.rewind`. */
export function openStore(location?: string): Store {
  const chosen = location || process.env.REWIND_STORE || DEFAULT_STORE;
  if (isS3Url(chosen)) return new S3Store(chosen);
  if (!/^[a-z][a-z0-9+.-]+:\/\//i.test(chosen)) return new DirectoryStore(chosen);
  const message = `The store must be a folder or s3://bucket/prefix, and ${chosen} is neither.`;
  const next = "For an S3-compatible server, give its URL in AWS_ENDPOINT_URL_S3.";
  throw new RewindError("BAD_INPUT", message, { next });
}
