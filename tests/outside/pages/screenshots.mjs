// See scripts/screenshots.
import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { required } from "../environment.mjs";
import { accessibilityFaults } from "./accessibility.mjs";
import { launch, newProfile, photograph, press, signIn } from "./chromium.mjs";
import { operator } from "./clients.mjs";
import { playDay } from "./demo.mjs";
import { Forge } from "./forge.mjs";
import { startOnSqlite } from "./installation.mjs";

const [folder, ...wanted] = process.argv.slice(2);

const LISTS = ["fleet", "approvals", "todos", "events", "quarantine", "usage", "endpoints", "webhooks", "connections", "hooks", "schedules", "members"];

/** By the name of each picture: a path, and perhaps what to do there first. */
function scenes({ fleet, todo, webhook, event, subject }) {
  const review = async (page) => {
    await page.locator("[name=name]").fill("changelog-writer");
    await press(page, "Review");
  };
  return {
    board: ["/"],
    ...Object.fromEntries(LISTS.map((list) => [list, [`/${list}`]])),
    exposure: [`/fleet?endpoint=${fleet.triage.slug}`],
    story: [`/subjects?subject=${encodeURIComponent(subject)}`],
    endpoint: [`/endpoints/${fleet.responder.slug}`],
    editor: [`/endpoints/${fleet.builder.slug}/edit`],
    todo: [`/todos/${todo}`],
    webhook: [`/webhooks/${webhook}`],
    event: [`/events/${event}`],
    wizard: ["/endpoints/vend"],
    review: ["/endpoints/vend", review],
    narrow: [`/endpoints/${fleet.responder.slug}`, (page) => press(page, "Narrow")],
    rules: [`/webhooks/${webhook}/rules`, (page) => press(page, "Try on")],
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
