/** A whole boundary, for line-client.js. It has no code for recording, replaying or forking. */
import { interceptInRuns } from "../../dist/src/boundaries/boundary.js";
import { BOUNDARIES, installBoundaries } from "../../dist/src/boundaries/list.js";
import { outsideRuns } from "../../dist/src/engine/port.js";
import { lineClient } from "./line-client.js";

let connections = 0;

function connect({ args: [tcpPort, onLine], proceed }, port) {
  let client;
  const opening = { kind: "tool", name: "lines:connect", input: null, incomingName: (number) => `lines:${number}` };
  const conversation = port.converse(opening, () => {
    // Outside the run, so that the guard does not report the socket as unrecorded.
    client = outsideRuns(() => proceed([tcpPort, (line) => conversation.hear(() => line)]));
    return ++connections;
  });
  conversation.listen(onLine);
  return {
    send(line) {
      const input = { connection: conversation.opened, line };
      conversation.send({ kind: "tool", name: "lines:send", input }, () => client.send(line));
    },
  };
}

// In the source, this would be one more line in the list.
BOUNDARIES.unshift({
  name: "lines",
  level: "run",
  install: (host) => host.patch(lineClient, "connect", interceptInRuns(connect)),
});
installBoundaries("run");
