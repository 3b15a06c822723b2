/** Azure names the model in the path, so there the deployment is part of what was asked and not of the base URL. */
const DEPLOYMENT = "/deployments/([^/?]+)";
const LEADING_DEPLOYMENT = new RegExp(`^${DEPLOYMENT}/`);

/** Makes a `Provider.apiPath` for URLs that end in `endpoint`, which is the source of a regular expression. */
export function pathMatcher(method: string, endpoint: string): (method: string, url: URL) => string | undefined {
  const pattern = new RegExp(`((?:${DEPLOYMENT})?${endpoint})/?$`);
  return (actualMethod, url) => {
    if (actualMethod.toUpperCase() !== method) return undefined;
    const path = pattern.exec(url.pathname)?.[1];
    return path === undefined ? undefined : path + url.search;
  };
}

export function deploymentOf(apiPath: string): string | undefined {
  return LEADING_DEPLOYMENT.exec(apiPath)?.[1];
}
