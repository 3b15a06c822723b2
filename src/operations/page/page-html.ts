import { hash } from "node:crypto";
import fs from "node:fs/promises";
import { ownPath } from "../../base/own-files.js";

/**
 * The web page as one HTML file. With `embedded` data it is a report; without, it fetches its data from the server.
 * Its content security policy allows no other script or style, and no request to another origin.
 */
export async function pageHtml(embedded?: object): Promise<string> {
  const script = await fs.readFile(ownPath("page-script"), "utf8");
  const style = await fs.readFile(ownPath("page-style"), "utf8");
  const hashSource = (text: string) => `'sha256-${hash("sha256", text, "base64")}'`;
  const policy = [
    "default-src 'none'",
    `script-src ${hashSource(script)}`,
    `style-src ${hashSource(style)}`,
    "img-src data:",
    `connect-src ${embedded ? "'none'" : "'self'"}`,
    "base-uri 'none'",
    "form-action 'none'",
  ];
  // With no "<" in it, the data can neither close its element nor open a comment.
  const data = embedded && JSON.stringify(embedded).replaceAll("<", "\\u003c");
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>rewind-otel</title>
<link rel="icon" href="data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E%3Cpath fill='%236d5ce8' d='M8 3v10L1 8zM15 3v10L8 8z'/%3E%3C/svg%3E">
<style>${style}</style>
</head>
<body>
<noscript>This page needs JavaScript.</noscript>
<div id="app"></div>
${data ? `<script type="application/json" id="embedded">${data}</script>` : ""}
<script>${script}</script>
</body>
</html>
`;
}
