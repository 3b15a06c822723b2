/** The program that a Python process starts beside itself. It holds the engine, and ends when that process has. */
import { attachPython } from "../runners/python/attach.js";
import { PythonServer } from "../runners/python/server.js";

const server = new PythonServer(Number(process.argv[2]), () => process.exit());
server.handlers.attach = (message) => attachPython(message, server);
