/** A preload for servers: each line on stdin is answered with the cost so far, and the end of stdin stops the process. */
process.stdin.on("end", () => process.exit());
process.stdin.on("data", (label) => {
  const { user, system } = process.cpuUsage();
  const usage = { cpuMs: (user + system) / 1000, peakMiB: process.resourceUsage().maxRSS / 1024 };
  console.log(`${JSON.stringify(usage)} ${String(label).trim()}`);
});
