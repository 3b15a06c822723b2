/** A client library that rewind-otel knows nothing of, for a protocol in which either side may send a line at any time. */
import net from "node:net";
import { createInterface } from "node:readline";

export const lineClient = {
  /** `onLine` gets each line that the server sends, and then null. */
  connect(tcpPort, onLine) {
    const socket = net.connect(tcpPort, "127.0.0.1");
    createInterface(socket)
      .on("line", onLine)
      .on("close", () => onLine(null));
    return { send: (line) => void socket.write(`${line}\n`) };
  },
};
