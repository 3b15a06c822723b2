import http from "node:http";
import http2 from "node:http2";
import net from "node:net";

/** A server for HTTP/1.1, and for clients that open with HTTP/2 unasked, as the AWS SDK does. */
export function httpOneOrTwo(listener: http.RequestListener) {
  // An idle connection stays open, or a client could reuse it just as we close it.
  const one = http.createServer({ keepAliveTimeout: 0 }, listener);
  // Node gives HTTP/2 requests the members of the older ones.
  const two = http2.createServer(listener as never).on("sessionError", () => {});
  const sockets = new Set<net.Socket>();
  const server = net.createServer({ noDelay: true }, (socket) => {
    sockets.add(socket.on("close", () => sockets.delete(socket)).on("error", () => {}));
    socket.once("data", (first) => {
      socket.pause().unshift(first);
      if (first.toString("latin1", 0, 3) === "PRI") return void two.emit("connection", socket);
      one.emit("connection", socket);
      socket.resume();
    });
  });
  return Object.assign(server, {
    closeAll(): void {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  });
}
