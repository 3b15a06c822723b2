import { createRequire } from "node:module";
import type { S3 } from "@aws-sdk/client-s3";
import { ConfigurationError } from "../../../src/base/errors.js";

const SDK = "@aws-sdk/client-s3";
/** The SDK's own default is to wait for ever. */
const TIMEOUTS = { connectionTimeout: 3000, socketTimeout: 10_000 };

/** Synchronous, so that a missing package is reported before an agent runs, and not when its session is uploaded. */
export function checkSdkInstalled(): void {
  try {
    createRequire(import.meta.url).resolve(/* webpackIgnore: true */ SDK);
  } catch (cause) {
    throw new ConfigurationError(`An S3 store needs the ${SDK} package, which is not installed.`, {
      next: `Run: npm install ${SDK}`,
      cause,
    });
  }
}

/** Keys, the region, the endpoint and the number of attempts come from the SDK's usual variables and files. */
export async function createClient(): Promise<S3> {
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
