// See scripts/screenshots.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { required } from "../environment.mjs";
import { accessibilityFaults } from "./accessibility.mjs";
import { launch, newProfile, photograph, press, signIn } from "./chromium.mjs";
import { operator } from "./clients.mjs";
import { playDay } from "./demo.mjs";
import { Forge } from "./forge.mjs";
import { startOnSqlite } from "./installation.mjs";

const [folder, ...wanted] = process.argv.slice(2);

/** Every route that shows a page, such as `/todos/{id}`. */
function pageRoutes() {
  const router = readFileSync(join(import.meta.dirname, "../../../src/server/web/router.rs"), "utf8");
  return [...router.matchAll(/"(\/[^"]*)",\s*get\(/g)].map(([, route]) => route);
}

/** By the name of each picture: a path, and perhaps what to do there first. */
function scenes({ fleet, subject, objects }) {
  const pages = {};
  for (const route of pageRoutes()) {
    const section = route.split("/")[1];
    pages[route.match(/\w+/g)?.join("-") ?? "board"] = [route.replace(/\{\w+\}/, objects[section])];
  }
  const review = async (page) => {
    await page.locator("[name=name]").fill("changelog-writer");
    await press(page, "Review");
  };
  return {
    ...pages,
    exposure: [`/fleet?endpoint=${fleet.triage.slug}`],
    story: [`/subjects?subject=${encodeURIComponent(subject)}`],
    review: ["/endpoints/vend", review],
    narrow: [`/endpoints/${fleet.responder.slug}`, (page) => press(page, "Narrow")],
    tried: [`/webhooks/${objects.webhooks}/rules`, (page) => press(page, "Try on")],
    // Last, because it adds an endpoint.
    key: ["/endpoints/vend", (page) => review(page).then(() => press(page, "Vend the endpoint"))],
  };
}

async function photographAll(browser, url, api, subjects) {
  const faults = [];
  const page = await signIn(await newProfile(browser, url, faults), api);
  for (const [name, [path, act]] of Object.entries(scenes(subjects))) {
    if (wanted.length > 0 && !wanted.includes(name)) continue;
    const response = await page.goto(path);
    if (!response.ok()) faults.push(`${path} answered ${response.status()}`);
    await act?.(page);
    await page.waitForLoadState();
    for (const fault of await accessibilityFaults(page)) faults.push(`${name}: ${fault}`);
    await photograph(page, folder, name);
  }
  assert(faults.length === 0, faults.join("\n"));
}

mkdirSync(folder, { recursive: true });
const installation = await startOnSqlite(required("SWITCHBOARD_BINARY"));
const forge = await Forge.start();
const browser = await launch();
try {
  const [url] = installation.nodes;
  const api = operator(url, installation.token);
  await photographAll(browser, url, api, await playDay(api, installation.advance, forge));
  console.log(`The pictures are in ${folder}`);
} finally {
  await browser.close();
  await installation.stop();
  forge.stop();
}
