import { expect } from "chai";
import { ROOT, start, tempDir } from "../../support/cli.js";
import { startProvider } from "../../support/servers.js";
import { oldestPython, python, pythonAgent } from "../support/python.js";

const TOOLS = `
import asyncio, collections, dataclasses, datetime, decimal, enum, pathlib, threading, uuid, zoneinfo
from rewind_otel import tool
from model import ask

class Colour(enum.Enum):
    RED = 1
@dataclasses.dataclass(frozen=True, slots=True)
class Order:
    id: uuid.UUID
    total: decimal.Decimal
Point = collections.namedtuple("Point", "x y")
class Declined(ValueError):
    def __init__(self, card, *, reason):
        super().__init__(f"{card}: {reason}")
        self.reason = reason

def effect(): open("effects", "a").write("x")

@tool
def values():
    effect()
    return [Order(uuid.uuid4(), decimal.Decimal("1.10")), Colour.RED, Point(1.0, 2**70), {2: "b", 1: "a"}, {"2": 0, "1": 0}, {"$type": 1}, {"x"},
        b"\\xff", b"text", float("inf"), "\\ud800", datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(1), pathlib.Path("/a"),
        collections.defaultdict(list, a=[1]), collections.OrderedDict(a=1), collections.Counter("aab")]
@tool
def charge(card):
    effect()
    raise Declined(card, reason="stolen") from KeyError("why")
@tool
def missing():
    effect()
    open("/no/such/file")
@tool(name="later")
async def wait():
    effect()
    await asyncio.sleep(0.01)
    worker = threading.Thread(target=ask, args=["inside"])
    worker.start()
    worker.join()
    return await asyncio.to_thread(ask, "also inside")
@tool
def pages():
    for page in range(3):
        effect()
        yield uuid.uuid4().hex
@tool
async def stream():
    effect()
    yield 1
    raise TimeoutError("too slow")
@tool
async def hang():
    effect()
    await asyncio.Event().wait()

async def main():
    print(ascii(values()))
    try: charge("4242")
    except Declined as error: print(repr(error), error.reason, repr(error.__cause__))
    try: missing()
    except FileNotFoundError as error: print(error, error.errno)
    print(await wait(), list(pages()), next(pages()))
    try:
        async for item in stream(): print(item)
    except TimeoutError as error: print(error)
    try: await asyncio.wait_for(hang(), 0.1)
    except asyncio.TimeoutError: print(ask("gave up"))
asyncio.run(main())
`;

const REFUND = `
import logging, sys, rewind_otel
from model import ask
@rewind_otel.tool
def refund(order):
    open("effects", "a").write(order)
    return {"refunded": order}
print(ask(str(refund(ask("which order")))))
`;

describe("a Python tool", () => {
  for (const [name, interpreter] of Object.entries({ python, oldestPython })) {
    it(`runs once, and its values and exceptions come back as they were, on ${name}`, async () => {
      const agent = pythonAgent(TOOLS, await startProvider(), { interpreter: interpreter() });
      const { stdout } = await agent.roundTrip();
      expect(stdout).to.include("Declined('4242: stolen') stolen KeyError('why')").and.include("Point(x=1.0, y=118059");
      expect(agent.read("effects")).to.equal("x".repeat(10));
      const inside = (await agent.steps()).filter(({ kind, within }) => kind === "model" && Number.isInteger(within));
      expect(inside).to.have.length(2);
    });
  }

  it("drifts on other arguments, and in a fork follows --tool-miss or gives an edited result", async () => {
    const agent = pythonAgent(REFUND, await startProvider());
    await agent.record();
    const once = agent.read("effects");
    const stopped = await agent.fork(0, "--response", "A-7");
    expect(stopped.stderr).to.include("refund").and.include("--tool-miss");
    const fork = (...flags) => agent.rewind(["fork", "s", ...flags, "--", python(), "agent.py"]);
    expect((await fork("0", "--response", "A-7", "--tool-miss", "live")).stdout).to.include("{'refunded': 'A-7'}");
    expect((await fork("1", "--tool-result", '{"refunded":null}')).stdout).to.include("{'refunded': None}");
    expect(agent.read("effects")).to.equal(once);
    agent.write({ "agent.py": REFUND.replace('ask("which order")', 'ask("which order") + "!"') });
    expect((await agent.replay()).code).to.equal(3);
  });

  it("warns of a result that it cannot keep, and replays its text", async () => {
    const code = `import re, rewind_otel\n@rewind_otel.tool\ndef find(): return re.search("b", "abc")\nprint(find())`;
    const agent = pythonAgent(code, await startProvider());
    const recorded = await agent.record();
    expect(recorded.stderr).to.include("tool find cannot be kept whole").and.include("Match");
    await agent.replaysAs(recorded);
  });

  it("may fail with a traceback, logged or uncaught, whose frames differ on replay", async () => {
    const code = `
import logging, rewind_otel
def deep(): raise KeyError("gone")
@rewind_otel.tool
def look():
    try: deep()
    except KeyError as error: raise LookupError("no order") from error
try: look()
except LookupError: logging.exception("it failed")
look()`;
    const agent = pythonAgent(code, await startProvider());
    expect((await agent.record()).code).to.equal(1);
    const { verdict } = JSON.parse((await agent.replay(["--json"])).stdout);
    expect(verdict).to.equal("matched");
    expect((await agent.rewind(["triage"])).stdout).to.include("LookupError: no order");
  });

  it("leaves a generator its return value outside a run", async () => {
    const code = `
import rewind_otel
@rewind_otel.tool
def pages():
    yield 1
    return 2
def both():
    yield (yield from pages())
print(list(both()))`;
    expect((await start(python(), ["-c", code], { env: { PYTHONPATH: `${ROOT}/python` } }).done).stdout).to.equal(
      "[1, 2]\n",
    );
  });

  it("never calls a function that a session names", async () => {
    const planted = { $type: "py:subprocess:Popen", value: null, call: [["touch", "planted"]] };
    const code = "import sys; from rewind_otel.values import decode; decode(sys.argv[1])";
    const env = { PYTHONPATH: `${ROOT}/python` };
    const { stderr } = await start(python(), ["-c", code, JSON.stringify(planted)], { cwd: tempDir(), env }).done;
    expect(stderr).to.include("not how such a value is made");
  });
});
