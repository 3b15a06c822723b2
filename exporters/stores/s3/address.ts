import { RewindError } from "../../../src/base/errors.js";

const ADDRESS = /^s3:\/\/([\w][\w.-]*)((?:\/.*)?)$/i;

export interface S3Address {
  bucket: string;
  /** Empty, or ending in a slash. */
  prefix: string;
  /** As it is shown, with no slash at the end. */
  url: string;
}

export function isS3Url(text: string): boolean {
  return /^s3:\/\//i.test(text);
}

export function parseS3Url(text: string): S3Address {
  const [, bucket, path = ""] = ADDRESS.exec(text) ?? [];
  const folders = path.split("/").filter(Boolean);
  if (!bucket || folders.some((folder) => folder === "." || folder === "..")) {
    // Not repeated in the message, since a URL of the wrong shape may well have a key in it.
    const next = "Give the endpoint in AWS_ENDPOINT_URL_S3, and keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.";
    throw new RewindError("BAD_INPUT", "An S3 store is written as s3://bucket or s3://bucket/prefix.", { next });
  }
  const prefix = folders.map((folder) => `${folder}/`).join("");
  return { bucket, prefix, url: `s3://${[bucket, ...folders].join("/")}` };
}
