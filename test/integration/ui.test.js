import { expect } from "chai";
import { project, rewind, startRewind } from "../support/cli.js";
import { API_KEY, answerModel, startProvider, startServer } from "../support/servers.js";
import { CLIPBOARD, chosen, copied, launchBrowser, openTab } from "../support/ui/browser.js";
import { pasted, startUiCommand } from "../support/ui/command.js";
import { REFUND_AGENT, refundAnswer, SHOP_PAGES } from "../support/ui/refund-agent.js";

const ESCALATE = "Escalate refunds over 100. Don't promise.";
const TWO_CALLS = `
import OpenAI from "openai";
const client = new OpenAI();
for (const content of ["first", "second"]) {
  await client.chat.completions.create({ model: "gpt-4o-mini", messages: [{ role: "user", content }] });
}`;

function startShop() {
  return startServer((request, response) => {
    const found = SHOP_PAGES[request.url];
    return found ? response.end(JSON.stringify(found)) : answerModel(request, response, refundAnswer);
  });
}

describe("the web page, in Chromium", () => {
  const cwd = project({ "agent.mjs": REFUND_AGENT, "two-calls.mjs": TWO_CALLS });
  let browser;
  let ui;
  let tab;

  before(async () => {
    const { env, close } = await startShop();
    const run = async (...args) => {
      const { code, stderr } = await rewind([...args, "--", "node", "agent.mjs"], { cwd, env });
      expect(code, stderr).to.equal(0);
    };
    await run("record", "--id", "refund");
    await run("fork", "refund", "6", "--id", "escalates", "--system", ESCALATE, "--tool-miss", "live");
    await close();
    [browser, ui] = await Promise.all([launchBrowser(), startUiCommand(cwd)]);
  });
  afterEach(async () => {
    await tab.page.context().close();
    expect(tab.faults).to.eql([]);
    expect(tab.requests.filter((url) => !url.startsWith("http://127.0.0.1:"))).to.eql([]);
  });
  after(async () => {
    await browser?.close();
    expect((await ui.stop()).code).to.equal(0);
  });

  async function open(url, options) {
    tab = await openTab(browser, url, options);
    return tab.page;
  }
  const shownSteps = (page) => page.locator(".row .number").allTextContents();

  it("opens a session from the list, as a waterfall with nesting and concurrency", async () => {
    const page = await open(ui.url);
    const listed = page.getByRole("row").filter({ has: page.getByRole("link", { name: "refund" }) });
    expect(await listed.innerText()).to.match(/exact\s+1 error.*480 → 120\s+\$0\.00\d+/s);
    expect(page.url()).not.to.include("token");
    await page.getByRole("link", { name: "refund" }).click();
    await page.locator(".row", { hasText: "Refunds over 100 need approval" }).waitFor();

    const box = (step, part) => page.locator(`[data-step="${step}"] ${part}`).boundingBox();
    expect((await box(2, ".kind")).x).to.be.above((await box(1, ".kind")).x);
    const [order, policy, next] = [await box(1, ".track i"), await box(3, ".track i"), await box(6, ".track i")];
    expect(policy.x).to.be.within(order.x, order.x + order.width);
    expect(next.x).to.be.at.least(policy.x + policy.width - 3);
  });

  it("steps by keyboard, and comes back to the same view from its address", async () => {
    const page = await open(ui.at("sessions/refund"));
    await chosen(page, 0);
    await page.keyboard.press("e");
    await chosen(page, 7);
    await page.keyboard.press("k");
    await chosen(page, 6);
    const roles = await page.locator(".message .role").allTextContents();
    expect(roles).to.eql(["system", "user", "assistant", "tool", "tool", "assistant"]);
    expect(await page.locator(".message", { hasText: "Touring wheel" }).innerText()).to.match(/findOrder\s+new/);

    await page.getByRole("link", { name: "What is new" }).click();
    await page.getByRole("link", { name: "step 0" }).waitFor();
    expect(await page.locator(".step .card").count()).to.equal(3);
    await page.getByRole("link", { name: "Raw" }).click();
    await page.waitForURL(/#\/sessions\/refund\?span=\w{16}&tab=raw$/);
    await page.reload();
    expect(await page.getByLabel("Request").innerText()).to.include('"model": "gpt-4o"');
    expect(await page.getByLabel("Response").innerText()).to.include('"finish_reason": "tool_calls"');
  });

  it("searches within the run", async () => {
    const page = await open(ui.at("sessions/refund"));
    await chosen(page, 0);
    await page.keyboard.press("/");
    await page.keyboard.type("touring");
    await page.getByRole("status").getByText("3 steps").waitFor();
    expect(await shownSteps(page)).to.eql(["1", "2", "6"]);
    await page.keyboard.press("Enter");
    await chosen(page, 2);
    expect(await page.locator(".step mark").allTextContents()).to.eql(["Touring"]);
  });

  it("shows the tree of forks with what each spent, and two runs from their first difference", async () => {
    const page = await open(ui.at("sessions/refund?view=forks"));
    const branch = page.getByRole("row", { name: "escalates" });
    expect(await branch.innerText()).to.match(/at step 6.*240 → 60\s+\$0\.00120\s+\$0\.00064/s);
    await branch.getByRole("link", { name: "Compare with parent" }).click();
    const [left, right] = [0, 1].map((side) => page.locator(".aligned").first().locator(".side").nth(side));
    expect(await left.innerText()).to.match(/^6 +gpt-4o.*bicycle shop.*refund\(/s);
    expect(await right.innerText()).to.match(/^6 +gpt-4o\s+edited.*Escalate refunds.*escalate\(/s);
    await page.getByRole("button", { name: "Show 6 equal steps" }).click();
    expect(await page.locator('.aligned[data-status="same"]').count()).to.equal(6);
  });

  it("forks an edited call, shows it beside the original, and gives a command that runs the agent on", async () => {
    const shop = await startShop();
    const keyed = await startUiCommand(cwd, shop.env);
    try {
      const page = await open(keyed.at("sessions/refund?step=6&tab=fork"), CLIPBOARD);
      const answers = [];
      page.on("response", (response) => answers.push(response.text().catch(() => "")));
      await page.getByLabel("System prompt").fill(ESCALATE);
      await page.getByLabel("Message 1: user").fill("My wheel is bent.");
      await page.getByLabel("Model").fill("gpt-4.1");
      await page.getByRole("button", { name: "Fork this call" }).click();
      expect(await page.getByLabel("Original", { exact: true }).innerText()).to.include("I will refund it");
      expect(await page.getByLabel("Fork", { exact: true }).innerText()).to.match(/gpt-4\.1\s+escalate/);
      const [sent, ...others] = shop.requests.map(({ body }) => JSON.parse(body));
      expect(others).to.eql([]);
      expect([sent.model, sent.messages[0].content, sent.messages[1].content]).to.eql([
        "gpt-4.1",
        ESCALATE,
        "My wheel is bent.",
      ]);
      expect((await Promise.all(answers)).join())
        .to.include("gpt-4.1")
        .and.not.include(API_KEY);

      const line = (await copied(page.locator(".step .command"))).replace(" fork ", " fork --tool-miss live ");
      const { stdout, stderr } = await pasted(line, { cwd, env: shop.env });
      expect(stdout, stderr).to.include("T-2291");
    } finally {
      await keyed.stop();
    }
  });

  it("shows a new session, and each new step, while it is being recorded", async () => {
    let release;
    const released = new Promise((resolve) => {
      release = resolve;
    });
    const provider = await startProvider(async ({ messages }) =>
      JSON.stringify(messages).includes("second") ? released : "One",
    );
    const page = await open(ui.url);
    await page.getByRole("link", { name: "refund" }).waitFor();
    const recording = startRewind(["record", "--id", "going", "--", "node", "two-calls.mjs"], {
      cwd,
      env: provider.env,
    });
    try {
      await page.getByRole("link", { name: "going" }).click();
      await page.locator(".row", { hasText: "One" }).waitFor();
      expect(await shownSteps(page)).to.eql(["0"]);
      expect(await page.locator("h1").innerText()).to.include("running");
    } finally {
      release("Two");
      await recording.done;
    }
    await page.locator(".row", { hasText: "Two" }).waitFor();
    await page.locator("h1").getByText("running").waitFor({ state: "detached" });
  });

  it("says what to do without the token, and shows no session", async () => {
    const page = await open(new URL(ui.url).origin);
    expect(await page.getByRole("alert").innerText()).to.include("in the address that rewind-otel ui printed");
    expect(await page.getByRole("row").count()).to.equal(0);
  });

  it("follows the system's theme until another is chosen", async () => {
    const page = await open(ui.url, { colorScheme: "dark" });
    const background = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
    expect(await background()).to.equal("rgb(15, 16, 20)");
    await page.getByLabel("Light or dark").click();
    await page.reload();
    await page.getByRole("link", { name: "refund" }).waitFor();
    expect(await background()).to.equal("rgb(247, 247, 249)");
  });
});
