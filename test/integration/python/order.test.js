import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "chai";
import { echo, startProvider } from "../../support/servers.js";
import { pythonAgent } from "../support/python.js";

const racingProvider = () => startProvider((request) => sleep(randomInt(30), echo(request)));

/** Each ends with a call whose prompt holds the order in which everything before it came. */
const RACES = {
  "asyncio.gather over streams, sleeps and threads": `
import asyncio, json, os, random, httpx
from model import ask
seen = []
async def one(client, number):
    await asyncio.sleep(random.random() / 50)
    body = {"model": "m", "stream": True, "messages": [{"role": "user", "content": f"{number} after {len(seen)}"}]}
    async with client.stream("POST", os.environ["OPENAI_BASE_URL"] + "/chat/completions", json=body) as response:
        async for line in response.aiter_lines():
            seen.append(number)
    await asyncio.to_thread(sum, range(number * 20000))
    print("done", number)
async def main():
    async with httpx.AsyncClient() as client:
        await asyncio.gather(*(one(client, number) for number in range(6)))
asyncio.run(main())
print(ask(str(seen)))`,
  "a pool of threads": `
from concurrent.futures import ThreadPoolExecutor, as_completed
from model import ask
def one(number):
    answer = ask(f"question {number}")
    sum(range((6 - number) * 50000))
    return answer
with ThreadPoolExecutor(6) as pool:
    print(ask(str([job.result() for job in as_completed([pool.submit(one, number) for number in range(6)])])))`,
};

describe("the order of a Python agent's events", () => {
  for (const [name, code] of Object.entries(RACES)) {
    it(`repeats with ${name} [both Nodes]`, async () => {
      for (let round = 0; round < 3; round++) await pythonAgent(code, await racingProvider()).roundTrip();
    });
  }

  it("skips a sleep that nothing else runs beside", async () => {
    const agent = pythonAgent(
      'import time\nfrom model import ask\ntime.sleep(float(open("wait").read()))\nask("a")',
      await startProvider(),
    );
    agent.write({ wait: "0.01" });
    await agent.record();
    agent.write({ wait: "3600" });
    expect((await agent.replay()).code).to.equal(0);
  });

  it("reports a call that is left out, and does not wait for it for ever", async () => {
    const agent = pythonAgent('from model import ask\nask("one")\nask("two")', await startProvider());
    await agent.record();
    agent.write({ "agent.py": 'from model import ask\nask("two")' });
    const { code, stderr } = await agent.replay();
    expect([code, stderr]).to.satisfy(() => code === 3 && stderr.includes("step 0"), stderr);
  });

  for (const method of ["fork", "spawn", "forkserver"]) {
    it(`serves the workers of multiprocessing, started by ${method}, whichever takes which job`, async () => {
      const agent = pythonAgent(
        `
import multiprocessing, time
from model import ask
def job(number):
    open("effects", "a").write("x")
    return ask(f"question {number}")
if __name__ == "__main__":
    with multiprocessing.get_context("${method}").Pool(3) as pool:
        print(pool.map(job, range(6)), pool.apply(time.time))`,
        await racingProvider(),
      );
      const recorded = await agent.record();
      expect(await agent.steps()).to.have.length(6);
      await agent.replaysAs(recorded);
      expect(agent.read("effects")).to.equal("xxxxxx");
    });
  }
});
