// See scripts/screenshots. The stylesheet comes from the checkout, so a change to it needs no build.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { DatabaseSync } from "node:sqlite";
import { required } from "../environment.mjs";
import { launch, operator, signIn } from "./chromium.mjs";
import { playDay } from "./demo.mjs";

const [folder, ...wanted] = process.argv.slice(2);
const SCREENS = { desktop: { width: 1280, height: 760 }, phone: { width: 390, height: 800 } };
const STYLESHEET = join(import.meta.dirname, "../../../assets/app.css");

async function listening(server) {
  for await (const line of createInterface(server.stdout)) {
    if (line.includes("listening")) return line.match(/http:\/\/[^\s"]+/)[0];
  }
  throw new Error("the server did not start");
}

function scenes({ endpoint, todo, webhook, event }) {
  const press = (page, name) => page.getByRole("button", { name }).click();
  const review = async (page) => {
    await page.locator("[name=name]").fill("changelog-writer");
    await press(page, "Review");
  };
  return {
    board: ["/"],
    fix: ["/", (page) => page.getByText("Fix", { exact: true }).nth(1).click()],
    endpoints: ["/endpoints"],
    endpoint: [`/endpoints/${endpoint}`],
    todos: ["/todos"],
    todo: [`/todos/${todo}`],
    webhooks: ["/webhooks"],
    webhook: [`/webhooks/${webhook}`],
    events: ["/events"],
    event: [`/events/${event}`],
    quarantine: ["/quarantine"],
    wizard: ["/endpoints/vend"],
    review: ["/endpoints/vend", review],
    narrow: [`/endpoints/${endpoint}`, (page) => press(page, "Narrow")],
    rules: [
      `/webhooks/${webhook}/rules`,
      async (page) => {
        await page.locator("textarea").nth(1).fill('.issue.title // "" | test("(?i)checkout|invoice")');
        await press(page, "Try on");
      },
    ],
    // Last, because it adds an endpoint.
    reveal: ["/endpoints/vend", (page) => review(page).then(() => press(page, "Vend the endpoint"))],
  };
}

async function photograph(api, subjects) {
  const browser = await launch();
  const faults = [];
  const page = await signIn(browser, api, faults);
  await page.route("**/assets/app.css", (route) => route.fulfill({ path: STYLESHEET }));
  for (const [name, [path, act]] of Object.entries(scenes(subjects))) {
    if (wanted.length > 0 && !wanted.includes(name)) continue;
    await page.goto(path);
    await act?.(page);
    await page.waitForLoadState();
    for (const [screen, size] of Object.entries(SCREENS)) {
      // As tall as the page, so that what sticks to the bottom is in its place.
      await page.setViewportSize(size);
      await page.setViewportSize({ ...size, height: await page.evaluate("document.documentElement.scrollHeight") });
      for (const colorScheme of ["light", "dark"]) {
        await page.emulateMedia({ colorScheme });
        const file = join(folder, `${name}-${screen}-${colorScheme}.png`);
        await page.screenshot({ path: file, caret: "initial" });
      }
    }
  }
  await browser.close();
  if (faults.length > 0) throw new Error(faults.join("\n"));
}

const data = mkdtempSync(join(tmpdir(), "switchboard-"));
const settings = { DATA_DIR: data, ADDR: "127.0.0.1:0", WEBHOOK_RATE_RPS: "0", MCP_RATE_RPS: "0" };
const env = Object.fromEntries(Object.entries(settings).map(([name, value]) => [`SWITCHBOARD_${name}`, value]));
const server = spawn(required("SWITCHBOARD_BINARY"), ["serve"], { env, stdio: ["ignore", "pipe", "ignore"] });
const exited = once(server, "exit");
try {
  const base = await listening(server);
  server.stdout.resume();
  const api = operator(base, JSON.parse(readFileSync(join(data, "local.json"))).access_token);
  const database = new DatabaseSync(join(data, "switchboard.db"));
  database.exec("PRAGMA busy_timeout = 30000");
  const advance = (seconds) => database.exec(`UPDATE installation SET clock_shift = clock_shift + ${seconds * 1000}`);
  await photograph(api, await playDay(api, advance));
  console.log(`The pictures are in ${folder}`);
} finally {
  server.kill();
  await exited;
  rmSync(data, { recursive: true });
}
