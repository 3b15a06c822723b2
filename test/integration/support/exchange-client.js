/** An agent that makes the requests in a JSON file, and prints each head and each chunk as a line of JSON. */
import fs from "node:fs";

const requests = JSON.parse(fs.readFileSync(process.argv[2], "utf8"));
for (const [call, { path, ...init }] of requests.entries()) {
  const { status, statusText, headers, body } = await fetch(process.env.SERVER_URL + path, init);
  console.log(JSON.stringify({ call, head: { status, statusText, headers: Object.fromEntries(headers) } }));
  let received = 0;
  for await (const chunk of body) {
    received += chunk.length;
    console.log(JSON.stringify({ call, received, chunk: Buffer.from(chunk).toString("base64") }));
  }
}
