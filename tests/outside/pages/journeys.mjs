// What an operator does in a browser. Reads the scene as JSON, and prints the keys that the wizard revealed.
import assert from "node:assert/strict";
import { json } from "node:stream/consumers";
import { launch, operator, signIn } from "./chromium.mjs";

const scene = await json(process.stdin);
const api = operator(scene.url, scene.token);
const browser = await launch();
const faults = [];
const press = (page, name) => page.getByRole("button", { name }).click();
const see = (page, text) => page.getByText(text).first().waitFor();

async function vend(page, name) {
  await page.goto("/endpoints/vend");
  await page.locator("[name=name]").fill(name);
  await press(page, /^todo/);
  await page.locator("[value=set_default_lease]:not(:checked)").waitFor();
  await page.locator("[name=verb][value=release]").uncheck();
  await page.locator("[name=verb][value=list_webhooks]").check();
  await page.locator("[name=name]").press("Enter");
  await page.getByRole("heading", { name: `Vend ${name}?` }).waitFor();
  await see(page, "webhooks, routing and event history");
  await press(page, "Vend the endpoint");
  return { token: await page.locator("#key pre").textContent(), url: await page.locator("#mcp-url pre").textContent() };
}

async function watchADeliveryArrive(page) {
  await page.goto("/todos");
  const search = page.getByRole("searchbox");
  const row = await page.locator("tbody tr").first().elementHandle();
  await search.fill("half-typed");
  await fetch(scene.ingest_url, { method: "POST", body: JSON.stringify({ title: "Arrived while watching" }) });
  await see(page, "Arrived while watching");
  assert.equal(await page.locator("input:focus").inputValue(), "half-typed");
  assert(await row.evaluate((row) => row.isConnected), "an unchanged row was replaced");
}

async function keepADisclosureOpen(page) {
  await page.goto("/");
  await page.getByText("Fix", { exact: true }).first().click();
  await api("POST /queues/inbox/pause", { endpoint: scene.slug, reason: "paused from elsewhere" });
  await see(page, "paused from elsewhere");
  assert.equal(await page.locator("details[open] > summary:focus").count(), 1);
  await press(page, "Resume");
  await see(page, "Resumed.");
}

async function releaseFromQuarantine(page) {
  await page.goto("/quarantine");
  await press(page, "Release");
  await see(page, "Nothing is held.");
}

async function editTryAndSaveARule(page) {
  const saved = async () => (await api(`GET /webhooks/${scene.webhook}/rules`)).rules.map((rule) => rule.expr);
  const before = await saved();
  await page.goto(`/webhooks/${scene.webhook}`);
  await page.getByRole("link", { name: "Edit and try" }).click();
  await press(page, "Add a rule");
  const added = page.getByRole("group", { name: "Rule 2" });
  await added.getByLabel("When").fill('.issue.author == "stranger"');
  await added.getByLabel("Then").selectOption("drop");
  await press(page, "Move up");
  await page.getByRole("group", { name: "Rule 1" }).getByText("Not saved yet").waitFor();
  await press(page, "Try on");
  await see(page, "1 of 2 would go elsewhere");
  assert.deepEqual(await saved(), before);
  await press(page, "Save rules");
  await see(page, "Back to the webhook");
  assert.deepEqual(await saved(), ['.issue.author == "stranger"', ...before]);
}

async function narrowToTheSuggestion(page) {
  await page.goto(`/endpoints/${scene.slug}`);
  await press(page, "Narrow to the suggestion");
  await press(page, "Narrow the endpoint");
  await see(page, "Narrowed.");
}

try {
  const page = await signIn(browser, api, faults, { permissions: ["clipboard-read", "clipboard-write"] });
  const keys = [await vend(page, "scripted")];
  await press(page, "Copy the key");
  await see(page, "Copied");
  assert.equal(await page.evaluate("navigator.clipboard.readText()"), keys[0].token);
  keys.push(await vend(await signIn(browser, api, faults, { javaScriptEnabled: false }), "unscripted"));
  await page.bringToFront();
  await watchADeliveryArrive(page);
  await keepADisclosureOpen(page);
  await releaseFromQuarantine(page);
  await editTryAndSaveARule(page);
  await narrowToTheSuggestion(page);
  assert.deepEqual(faults, []);
  console.log(JSON.stringify(keys));
} finally {
  await browser.close();
}
