/** A preload that ends a process's stderr with its peak memory in MiB. A server is interrupted when its stdin ends. */
import fs from "node:fs";

process.on("exit", () => fs.writeSync(2, `\npeak ${process.resourceUsage().maxRSS / 1024}\n`));
if (process.env.BENCH_SERVER) process.stdin.resume().on("end", () => process.kill(process.pid, "SIGINT"));
