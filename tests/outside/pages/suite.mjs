// Runs every journey in one Chromium. A journey is a function that a file in journeys/ exports. It gets a fleet of its
// own and a tab that is signed in to it: see `Suite.travel`. Journeys run in turn, since they share the server's clock.
//
// tests/it/web/chromium.rs starts the nodes and describes them on standard input. To run on a binary of your own
// instead, set SWITCHBOARD_BINARY. JOURNEYS picks journeys by a part of FILE/FUNCTION, and SCREENSHOTS names a folder
// for pictures of each inspected page, and of each failure. STYLES=checkout serves assets/ as it is now, not as it was built.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { json } from "node:stream/consumers";
import { accessibilityFaults } from "./accessibility.mjs";
import { balance } from "./balancer.mjs";
import { launch, newProfile, photograph, signIn } from "./chromium.mjs";
import { operator } from "./clients.mjs";
import { startOnSqlite, startedByTest } from "./installation.mjs";

const { JOURNEYS = "", SCREENSHOTS, SWITCHBOARD_BINARY } = process.env;

async function findJourneys() {
  const folder = join(import.meta.dirname, "journeys");
  const journeys = new Map();
  for (const file of readdirSync(folder)) {
    for (const [name, journey] of Object.entries(await import(join(folder, file)))) {
      journeys.set(`${basename(file, ".mjs")}/${name}`, journey);
    }
  }
  return journeys;
}

class Suite {
  #faults = [];
  #inspected = new Set();
  #profile;

  /** `pages` gives, for each route that shows a page, a path at which the local owner has one. */
  constructor(installation, browser, url, pages) {
    Object.assign(this, { installation, browser, url, pages });
  }

  /** The route that shows this path, such as `/todos/{id}`. As in the router, a fixed word wins over a parameter. */
  #routeOf(path) {
    if (path in this.pages) return path;
    const fits = (route) => new RegExp(`^${route.replace(/\{\*\w+\}/, ".+").replaceAll(/\{\w+\}/g, "[^/]+")}$`).test(path);
    return Object.keys(this.pages).find(fits) ?? path;
  }

  /** Checks a page's accessibility, unless that has been done. `state` tells apart what one route can show. */
  async inspect(page, state = "") {
    await page.waitForLoadState();
    const name = `${this.#routeOf(new URL(page.url()).pathname)} ${state}`.trim();
    if (this.#inspected.has(name)) return;
    this.#inspected.add(name);
    for (const fault of await accessibilityFaults(page)) this.#faults.push(`${name}: ${fault}`);
    if (SCREENSHOTS) await photograph(page, SCREENSHOTS, name.match(/\w+/g)?.join("-") ?? "board");
  }

  /** Visits each page that no journey has inspected. */
  async inspectTheRest(page) {
    for (const [route, path] of Object.entries(this.pages)) {
      if (this.#inspected.has(route)) continue;
      const response = await page.goto(path);
      assert(response.ok(), `${path} answered ${response.status()}`);
      await this.inspect(page);
    }
  }

  /** Runs one journey in the fleet that `token` opens, and returns whether it passed. */
  async travel(name, journey, token) {
    const started = performance.now();
    const [node] = this.installation.nodes;
    const api = operator(node, token);
    const permissions = ["clipboard-read", "clipboard-write"];
    this.#profile ??= await newProfile(this.browser, this.url, this.#faults, { permissions });
    const page = await signIn(this.#profile, api);
    const cleanUps = [() => Promise.all(this.#profile.pages().map((tab) => tab.close()))];
    const tools = {
      page,
      api,
      advance: this.installation.advance,
      inspect: (tab, state) => this.inspect(tab, state),
      /** A tab of another browser: with a lesser `role`, or with Playwright's options, such as `javaScriptEnabled`. */
      signIn: async ({ role, ...options } = {}) => {
        const profile = await newProfile(this.browser, this.url, this.#faults, options);
        cleanUps.push(() => profile.close());
        if (!role) return signIn(profile, api);
        const lesser = await api("POST /tokens", { name: role, role });
        return signIn(profile, operator(node, lesser.token));
      },
      /** A GitHub with the repository `acme/app`, to which the fleet has the connection `github`. */
      startForge: async () => {
        // The mock reads GitHub's whole OpenAPI description, so it is loaded only when it is needed.
        const { Forge } = await import("./forge.mjs");
        const forge = await Forge.start();
        cleanUps.push(() => forge.stop());
        await forge.addRepository("acme/app");
        await api("POST /connections", forge.connection());
        return forge;
      },
    };
    try {
      await journey(tools);
    } catch (error) {
      this.#faults.push(error.stack, await this.#describeFailure(name, page));
    }
    for (const cleanUp of cleanUps) await cleanUp();

    const faults = this.#faults.splice(0);
    console.log(`${faults.length === 0 ? "ok" : "FAILED"} ${name} (${Math.round(performance.now() - started)} ms)`);
    for (const fault of faults) console.log(fault.replaceAll(/^/gm, "    "));
    return faults.length === 0;
  }

  async #describeFailure(name, page) {
    if (page.isClosed()) return "The tab was closed.";
    if (SCREENSHOTS) await page.screenshot({ path: join(SCREENSHOTS, `FAILED-${name.replace("/", "-")}.png`), fullPage: true });
    const text = await page.locator("body").innerText();
    return `${page.url()} showed: ${text.replaceAll(/\s+/g, " ").slice(0, 2000)}`;
  }
}

const journeys = [...(await findJourneys())].filter(([name]) => name.includes(JOURNEYS));
assert(journeys.length > 0 || JOURNEYS === "rest", `no journey's name has ${JOURNEYS}`);
const described = SWITCHBOARD_BINARY ? { pages: {} } : await json(process.stdin);
const browser = await launch();
const installation = SWITCHBOARD_BINARY ? await startOnSqlite(SWITCHBOARD_BINARY) : startedByTest(described);
const balancer = await balance(installation.nodes);
try {
  const suite = new Suite(installation, browser, balancer.url, described.pages);
  const passed = [];
  for (const [name, journey] of journeys) passed.push(await suite.travel(name, journey, await installation.newOwner()));
  if ("rest".includes(JOURNEYS)) passed.push(await suite.travel("rest", ({ page }) => suite.inspectTheRest(page), installation.token));
  if (passed.includes(false)) process.exitCode = 1;
} finally {
  await browser.close();
  balancer.close();
  await installation.stop();
}
