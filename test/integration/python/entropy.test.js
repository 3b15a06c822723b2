import { expect } from "chai";
import { allText } from "../../support/cli.js";
import { startProvider } from "../../support/servers.js";
import { oldestPython, python, pythonAgent } from "../support/python.js";

const DRAWS = `
import datetime, logging, random, secrets, sys, os, tempfile, time, uuid
from time import time as now
from model import ask
logging.basicConfig(stream=sys.stdout, format="%(asctime)s %(message)s")
logging.warning("began")
cards = list(range(20))
random.shuffle(cards)
print(ask(str([
    now(), time.time_ns(), time.monotonic(), time.perf_counter(), time.strftime("%c"), time.ctime(),
    datetime.datetime.now(), datetime.datetime.now(tz=datetime.timezone.utc), datetime.date.today(),
    uuid.uuid4(), uuid.uuid1(), random.random(), random.gauss(0, 1), random.Random().choice(cards), cards,
    os.uname(), secrets.token_hex(8), secrets.token_urlsafe(24), tempfile.mkdtemp(dir="."), {"a", "b", "c", "d", "e", "f"},
])))
print(type(datetime.datetime.now()) is datetime.datetime, repr(datetime.datetime), random.Random(1).random())
`;

describe("Python's clocks and random values", () => {
  for (const [name, interpreter] of Object.entries({ python, oldestPython })) {
    it(`repeat on replay, on ${name}`, async () => {
      const agent = pythonAgent(DRAWS, await startProvider(), { interpreter: interpreter() });
      const recorded = await agent.roundTrip();
      expect(recorded.stdout).to.include("True <class 'datetime.datetime'> 0.13436424411240122");
      agent.write({ "agent.py": DRAWS.replace("cards = ", "random.random(), uuid.uuid4(), now()\ncards = ") });
      await agent.replaysAs(recorded);
    });
  }

  it("leave out a key that goes nowhere, and are not shifted by a served tool's own", async () => {
    const code = `
import random, secrets, sys, rewind_otel
from model import ask
def roll(): return random.random()
@rewind_otel.tool
def busy(): return [roll() for _ in range(3)]
open(sys.argv[1], "w").write(secrets.token_hex(32))
print(ask(str([roll(), busy(), roll()])))`;
    const agent = pythonAgent(code, await startProvider(), { command: [python(), "agent.py", "../key"] });
    await agent.roundTrip();
    expect(allText(`${agent.cwd}/.rewind`)).not.to.include(agent.read("../key"));
  });
});
