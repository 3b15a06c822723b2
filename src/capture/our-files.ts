/**
 * The URL of a file or folder of ours, from `src/`. Bundlers take `new URL(text, import.meta.url)` for an asset to
 * copy, and fail on a folder, so it is not spelled that way anywhere that an app can import.
 */
export function ourUrl(fromSource: string): string {
  return String(URL.parse(`../${fromSource}`, import.meta.url));
}
