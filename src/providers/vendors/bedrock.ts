import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { bedrockConverse } from "../apis/bedrock-converse/api.js";
import { bedrockInvoke } from "../apis/hosted-models/bedrock-invoke.js";
import { type Vendor, type VendorRequest, withHeader } from "../vendor.js";

const OWN_HOST = /(?<=^https:\/\/bedrock-runtime\.)[\w-]+(?=\.amazonaws\.com\/)/;
/** Each of these shows that the AWS SDK has somewhere to get credentials. */
const CREDENTIAL_SOURCE = /^AWS_(SECRET_ACCESS_KEY|PROFILE|CONTAINER_CREDENTIALS_\w+_URI|\w+_FILE)$/;

/** The access key's id and the region with which a request was signed. */
function signerOf(headers: VendorRequest["headers"]) {
  const value = headers.find(([name]) => /^authorization$/i.test(name))?.[1] ?? "";
  const [, keyId, region] = /^AWS4-HMAC-SHA256 Credential=([^/]*)\/\d+\/([\w-]+)\/bedrock\//.exec(value) ?? [];
  return { keyId, region };
}

/** It becomes part of a host's name, and a fork may have been served the variable from a session. */
const regionIn = (env: NodeJS.ProcessEnv) =>
  [env.AWS_REGION, env.AWS_DEFAULT_REGION].find((region) => /^[a-z-]+-\d+$/.test(region ?? "")) ?? "us-east-1";

export const bedrock: Vendor<"bedrock"> = {
  name: "bedrock",
  spanName: "aws.bedrock",
  apis: [bedrockConverse, ...bedrockInvoke],
  hosts: [/^bedrock-[\w-]+\.[\w-]+\.(amazonaws\.com|api\.aws)$/],
  // The access keys are for all of AWS, so replay does not withhold them.
  keyVariables: ["AWS_BEARER_TOKEN_BEDROCK"],
  missingKey(env) {
    const hasSource = Object.keys(env).some((name) => env[name] && CREDENTIAL_SOURCE.test(name));
    const hasProfile = fs.existsSync(path.join(env.HOME ?? os.homedir(), ".aws"));
    return env.AWS_BEARER_TOKEN_BEDROCK || hasSource || hasProfile ? undefined : "AWS_SECRET_ACCESS_KEY";
  },
  urlVariables: ["AWS_ENDPOINT_URL_BEDROCK_RUNTIME"],
  defaultUrl: (env) => env.AWS_ENDPOINT_URL || `https://bedrock-runtime.${regionIn(env)}.amazonaws.com`,
  async authorize(request, env) {
    const { keyId, region = OWN_HOST.exec(request.url)?.[0] ?? regionIn(env) } = signerOf(request.headers);
    const token = env.AWS_BEARER_TOKEN_BEDROCK;
    const isSignature = /^(authorization|host|x-amz-(date|security-token|content-sha256))$/i;
    const unsigned = { ...request, headers: request.headers.filter(([name]) => !isSignature.test(name)) };
    if (token) return withHeader(unsigned, "authorization", `Bearer ${token}`);
    const { signed } = await import("../aws-signature.js");
    return signed(unsigned, { service: "bedrock", region, keyId }, env);
  },
  isSigned: (headers) => signerOf(headers).region !== undefined,
  proxy: {
    claims: (path) => /^\/model\/.+\/(converse|invoke)/.test(path),
    wholePath: true,
    notForCommands: true,
    // An agent may choose its region in its code.
    relocate: (url, headers) => url.replace(OWN_HOST, (usual) => signerOf(headers).region ?? usual),
    errorBody: (message) => ({ __type: "ValidationException", message }),
  },
};
