/** Signs a request for AWS, with the credentials that the AWS SDK would find. It is loaded on use. */
import { Hash } from "@smithy/core/serde";
import { SignatureV4 } from "@smithy/signature-v4";
import { ConfigurationError, messageOf } from "../base/errors.js";
import type { VendorRequest } from "./vendor.js";

/** `keyId` is that of the access key with which the agent signed the request before it was changed. */
type Scope = { service: string; region: string; keyId?: string };

const CREDENTIALS_PACKAGE = "@aws-sdk/credential-provider-node";
const TEMPORARY_KEY = /^ASIA/;
const USE_VARIABLES = "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_BEARER_TOKEN_BEDROCK.";

export async function signed(request: VendorRequest, { keyId, ...scope }: Scope, env: NodeJS.ProcessEnv) {
  const credentials = await credentialsIn(env);
  const { accessKeyId } = credentials;
  // Each process gets temporary keys of its own. Any other difference is another account, which would be billed.
  if (keyId && keyId !== accessKeyId && !(TEMPORARY_KEY.test(keyId) && TEMPORARY_KEY.test(accessKeyId))) {
    const message =
      "The request must be signed again, and the agent signed it with other credentials than AWS's usual ones.";
    throw new ConfigurationError(message, { next: USE_VARIABLES });
  }
  const { protocol, host, hostname, pathname, searchParams } = new URL(request.url);
  const signer = new SignatureV4({ ...scope, credentials, sha256: Hash.bind(null, "sha256") });
  // An HTTP client may still change the others.
  const isCovered = ([name]: [string, string]) => /^(content-type|x-amz.*)$/i.test(name);
  const { headers } = await signer.sign({
    ...request,
    protocol,
    hostname,
    path: pathname,
    query: Object.fromEntries(searchParams),
    headers: { ...Object.fromEntries(request.headers.filter(isCovered)), host },
  });
  const others = request.headers.filter((header) => !isCovered(header));
  return { ...request, headers: [...others, ...Object.entries(headers).filter(([name]) => name !== "host")] };
}

/** The package comes with any AWS client, so an agent that calls Bedrock from Node has it. */
async function credentialsIn(env: NodeJS.ProcessEnv) {
  const {
    AWS_ACCESS_KEY_ID: accessKeyId,
    AWS_SECRET_ACCESS_KEY: secretAccessKey,
    AWS_SESSION_TOKEN: sessionToken,
  } = env;
  if (accessKeyId && secretAccessKey && !env.AWS_PROFILE) return { accessKeyId, secretAccessKey, sessionToken };
  try {
    const { defaultProvider } = await import(/* webpackIgnore: true */ CREDENTIALS_PACKAGE);
    return await defaultProvider({ profile: env.AWS_PROFILE })();
  } catch (cause) {
    const next = `${USE_VARIABLES} A profile needs the package ${CREDENTIALS_PACKAGE}.`;
    throw new ConfigurationError(`No AWS credentials were found: ${messageOf(cause)}`, { next, cause });
  }
}
