import { hash } from "node:crypto";
import { createRequire } from "node:module";
import type { PutObjectCommandInput, S3, S3ServiceException } from "@aws-sdk/client-s3";
import { ConfigurationError, messageOf, RewindError, systemCodeOf } from "../../../src/base/errors.js";
import type { Files } from "../documents.js";
import { asOwnRequest } from "../own-requests.js";
import type { S3Address } from "./address.js";

const ATTEMPTS = 3;
const CHECK_SETTINGS =
  "Check that the bucket exists, and AWS_REGION, AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL_S3.";
const CHECK_FEATURES = "Use a server that has ListObjectsV2 and honours If-None-Match on writes.";

export interface BucketObject {
  /** Relative to the store's prefix. */
  key: string;
  size: number;
  writtenMs: number;
  etag: string;
}

/** `skipped` is a folder of which at most one page is fetched. */
type ListOptions = { skipped?: string; abortSignal?: AbortSignal };

/** The objects under a store's prefix. Every failure is a STORE_UNAVAILABLE error, thrown after the SDK's retries. */
export class Bucket implements Files {
  private client: Promise<S3> | undefined;

  constructor(private readonly address: S3Address) {}

  /** The objects whose keys begin with `prefix`, in order. */
  async list(prefix: string, { skipped, abortSignal }: ListOptions = {}): Promise<BucketObject[]> {
    const objects: BucketObject[] = [];
    let from: { ContinuationToken?: string; StartAfter?: string } = {};
    for (;;) {
      const request = { Bucket: this.address.bucket, Prefix: this.address.prefix + prefix, ...from };
      const page = await this.call("read", (s3) => s3.listObjectsV2(request, { abortSignal }));
      for (const { Key = "", Size = 0, LastModified, ETag: etag = "" } of page.Contents ?? []) {
        objects.push({ key: Key.slice(this.address.prefix.length), size: Size, writtenMs: Number(LastModified), etag });
      }
      if (!page.IsTruncated) return objects;
      // A server that has only ListObjects v1 gives no token, and would send its first page for ever.
      if (!page.NextContinuationToken) throw this.failure("read", "its listing cannot be continued", CHECK_FEATURES);
      const skips = skipped !== undefined && page.Contents?.at(-1)?.Key?.startsWith(this.at(`${skipped}/`).Key);
      // "0" is the character after "/".
      from = skips ? { StartAfter: this.at(`${skipped}0`).Key } : { ContinuationToken: page.NextContinuationToken };
    }
  }

  async holdsAny(prefix: string): Promise<boolean> {
    const request = { Bucket: this.address.bucket, Prefix: this.address.prefix + prefix, MaxKeys: 1 };
    return Boolean((await this.call("read", (s3) => s3.listObjectsV2(request))).Contents?.length);
  }

  /** Undefined if there is no such object. With `firstBytes`, the object must not be empty. */
  get(key: string, firstBytes?: number): Promise<Buffer | undefined> {
    const unlessMissing = (error: unknown) => (isNamed(error, "NoSuchKey") ? undefined : Promise.reject(error));
    const request = { ...this.at(key), Range: firstBytes ? `bytes=0-${firstBytes - 1}` : undefined };
    return this.call("read", async (s3) => {
      for (let attempt = 1; ; attempt++) {
        const found = await s3.getObject(request).catch(unlessMissing);
        try {
          return found?.Body && Buffer.from(await found.Body.transformToByteArray());
        } catch (error) {
          // The SDK does not retry a failure in the middle of the body.
          if (attempt === ATTEMPTS) throw error;
        }
      }
    });
  }

  async put(key: string, body: Buffer | string): Promise<void> {
    await this.call("write to", (s3) => s3.putObject(this.upload(key, body)));
  }

  /** Writes only if the key is free. False if it was taken, perhaps by our own attempt whose response was lost. */
  add(key: string, body: Buffer | string): Promise<boolean> {
    const request = { ...this.upload(key, body), IfNoneMatch: "*" };
    return this.call("write to", async (s3) => {
      for (let attempt = 1; ; attempt++) {
        try {
          await s3.putObject(request);
          return true;
        } catch (error) {
          if (isNamed(error, "PreconditionFailed")) return false;
          // S3 gives this error to concurrent writes of one key, and the SDK does not retry it.
          if (attempt === ATTEMPTS || !isNamed(error, "ConditionalRequestConflict")) throw error;
        }
      }
    });
  }

  async remove(key: string): Promise<void> {
    await this.call("delete from", (s3) => s3.deleteObject(this.at(key)));
  }

  private at(key: string): { Bucket: string; Key: string } {
    return { Bucket: this.address.bucket, Key: this.address.prefix + key };
  }

  /** A bucket with Object Lock refuses a write with no checksum, and MD5 is the one that compatible stores all take. */
  private upload(key: string, body: Buffer | string): PutObjectCommandInput {
    return { ...this.at(key), Body: Buffer.from(body), ContentMD5: hash("md5", body, "base64") };
  }

  private call<T>(action: string, request: (s3: S3) => Promise<T>): Promise<T> {
    return asOwnRequest(async () => {
      try {
        this.client ??= createClient();
        return await request(await this.client);
      } catch (cause) {
        const next = isNamed(cause, "NotImplemented") ? CHECK_FEATURES : CHECK_SETTINGS;
        throw this.failure(action, reasonOf(cause), next, cause);
      }
    });
  }

  private failure(action: string, reason: string, next: string, cause?: unknown): RewindError {
    const message = `Cannot ${action} the store ${this.address.url}: ${reason}`;
    return new RewindError("STORE_UNAVAILABLE", message, { next, cause });
  }
}

function isNamed(error: unknown, name: string): boolean {
  return (error as Error | undefined)?.name === name;
}

/** A refused connection to a name with several addresses has no message, and a proxy's error page no S3 code. */
function reasonOf(error: unknown): string {
  const status = (error as Partial<S3ServiceException> | undefined)?.$metadata?.httpStatusCode;
  const message = messageOf(error).split("\n")[0] || systemCodeOf(error) || "no reason was given";
  return status ? `${message} (HTTP ${status})` : message;
}

const SDK = "@aws-sdk/client-s3";
/** The SDK's own default is to wait for ever. */
const TIMEOUTS = { connectionTimeout: 3000, socketTimeout: 10_000 };

/** Synchronous, so that a missing package is reported before an agent runs, and not when its session is uploaded. */
export function checkSdkInstalled(): void {
  try {
    createRequire(import.meta.url).resolve(/* webpackIgnore: true */ SDK);
  } catch (cause) {
    const next = `Run: npm install ${SDK}`;
    throw new ConfigurationError(`An S3 store needs the ${SDK} package, which is not installed.`, { next, cause });
  }
}

/** Keys, the region, the endpoint and the number of attempts come from the SDK's usual variables and files. */
async function createClient(): Promise<S3> {
  // By a variable, so that a bundler does not insist on a package that is optional.
  const sdk: { S3: typeof S3 } = await import(/* webpackIgnore: true */ SDK);
  const { AWS_ENDPOINT_URL_S3, AWS_ENDPOINT_URL, AWS_REGION, AWS_DEFAULT_REGION } = process.env;
  const selfHosted = Boolean(AWS_ENDPOINT_URL_S3 || AWS_ENDPOINT_URL);
  return new sdk.S3({
    // Such a server seldom has a host name for each bucket, or a region.
    forcePathStyle: selfHosted,
    region: AWS_REGION || AWS_DEFAULT_REGION || (selfHosted ? "us-east-1" : undefined),
    followRegionRedirects: true,
    // Several compatible stores refuse the newer checksum headers. Writes carry an MD5 instead.
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
    requestHandler: TIMEOUTS,
  });
}
