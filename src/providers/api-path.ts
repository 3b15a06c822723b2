import type { WireApi } from "./wire-api.js";

/**
 * Makes a `WireApi.match` for URLs that end in `endpoint`, which is the source of a regular expression. Azure names the
 * model in the path, so there the deployment is part of what was asked and not of the base URL.
 */
export function pathMatcher(method: string, endpoint: string): WireApi["match"] {
  const pattern = new RegExp(`((?:/deployments/([^/?]+))?(${endpoint}))/?$`);
  return (actualMethod, url) => {
    const [, path, model, portablePath] = (actualMethod.toUpperCase() === method && pattern.exec(url.pathname)) || [];
    return path === undefined ? undefined : { path: path + url.search, portablePath, model };
  };
}
