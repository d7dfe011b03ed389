// An operator's main jobs.
import assert from "node:assert/strict";
import { press, see } from "../chromium.mjs";
import { MARKUP, attempt, call, deliver, deliverIssue, verbsOf } from "../clients.mjs";

/** A webhook for GitHub with one rule. It has routed one delivery, and holds another. */
async function webhookWithAStranger(api) {
  const endpoint = await api("POST /endpoints", { name: "triage", webhook: false });
  const forge = { source_type: "github", trusted_actors: { logins: ["mara"] } };
  const webhook = await api(`POST /endpoints/${endpoint.slug}/webhooks`, forge);
  const rules = [{ name: MARKUP, expr: "true", action: { queue: "inbox" } }];
  await api(`PUT /webhooks/${webhook.webhook_id}/rules`, { rules });
  await deliverIssue(webhook, "mara", { title: MARKUP });
  const held = await deliverIssue(webhook, "stranger", { title: MARKUP });
  return { webhook: webhook.webhook_id, held: held.event_id };
}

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
  return { token: await page.locator("#key pre").textContent(), mcp_url: await page.locator("#mcp-url pre").textContent() };
}

export async function vendWithAndWithoutJavaScript({ page, signIn, inspect }) {
  const scripted = await vend(page, "scripted");
  await inspect(page, "key");
  await press(page, "Copy the key");
  await see(page, "Copied");
  assert.equal(await page.evaluate("navigator.clipboard.readText()"), scripted.token);
  const unscripted = await vend(await signIn({ javaScriptEnabled: false }), "unscripted");

  const ticked = ["list_todos", "get_todo", "claim", "claim_next", "complete", "fail", "heartbeat", "list_webhooks"];
  assert.deepEqual(await verbsOf(scripted), ticked);
  assert.deepEqual(await verbsOf(unscripted), ticked);
}

export async function watchADeliveryArrive({ page, api }) {
  const { webhook } = await api("POST /endpoints", { name: "triage" });
  await deliver(webhook, { title: "Already there" });
  await page.goto("/todos");
  const search = page.getByRole("searchbox");
  const row = await page.locator("tbody tr").first().elementHandle();
  await search.fill("half-typed");
  await deliver(webhook, { title: "Arrived while watching" });
  await see(page, "Arrived while watching");
  assert.equal(await page.locator("input:focus").inputValue(), "half-typed");
  assert(await row.evaluate((row) => row.isConnected), "an unchanged row was replaced");
}

export async function keepADisclosureOpen({ page, api }) {
  const endpoint = await api("POST /endpoints", { name: "triage" });
  await attempt(endpoint, "list_notify_hooks");
  await page.goto("/");
  await page.getByText("Fix", { exact: true }).first().click();
  await api("POST /queues/inbox/pause", { endpoint: endpoint.slug, reason: "paused from elsewhere" });
  await see(page, "paused from elsewhere");
  assert.equal(await page.locator("details[open] > summary:focus").count(), 1);
  await press(page, "Resume");
  await see(page, "Resumed");
}

export async function releaseFromQuarantine({ page, api }) {
  const { held } = await webhookWithAStranger(api);
  await page.goto("/quarantine");
  await press(page, "Release");
  await see(page, "Nothing is held.");
  const { todos } = await api(`GET /events/${held}`);
  assert.deepEqual(todos.map((todo) => todo.state), ["pending"]);
}

export async function editTryAndSaveARule({ page, api, inspect }) {
  const { webhook } = await webhookWithAStranger(api);
  const saved = async () => (await api(`GET /webhooks/${webhook}/rules`)).rules.map((rule) => rule.expr);
  const before = await saved();
  await page.goto(`/webhooks/${webhook}`);
  await page.getByRole("link", { name: "Edit and try" }).click();
  await press(page, "Add a rule");
  const added = page.getByRole("group", { name: "Rule 2" });
  await added.getByLabel("When").fill('.issue.author == "stranger"');
  await added.getByLabel("Then").selectOption("drop");
  await press(page, "Move up");
  await page.getByRole("group", { name: "Rule 1" }).getByText("Not saved yet").waitFor();
  await press(page, "Try on");
  await see(page, "From strangers");
  await inspect(page, "tried");
  assert.deepEqual(await saved(), before);
  await press(page, "Save rules");
  await see(page, "Saved the rules.");
  assert.deepEqual(await saved(), ['.issue.author == "stranger"', ...before]);
}

export async function narrowToTheSuggestion({ page, api, inspect }) {
  const endpoint = await api("POST /endpoints", { name: "triage", verbs: ["all"] });
  await call(endpoint, "claim_next");
  await page.goto(`/endpoints/${endpoint.slug}`);
  await press(page, "Narrow to the suggestion");
  await see(page, "Narrow the endpoint");
  await inspect(page, "question");
  await press(page, "Narrow the endpoint");
  await see(page, "Narrowed");
  assert.deepEqual(await verbsOf(endpoint), (await api("GET /verbs")).default);
}
