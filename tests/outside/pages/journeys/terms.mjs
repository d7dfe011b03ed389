// No form leaves an endpoint or a webhook less useful than the person meant.
import assert from "node:assert/strict";
import { press, see } from "../chromium.mjs";
import { MARKUP, call, deliverIssue, verbsOf } from "../clients.mjs";

const field = (page, name) => page.locator(`[name=${name}]`);

async function githubWebhook(api) {
  const endpoint = await api("POST /endpoints", { name: "triage", webhook: false });
  const webhook = await api(`POST /endpoints/${endpoint.slug}/webhooks`, { source_type: "github", trusted_actors: { logins: ["mara"] } });
  return { webhook, path: `/webhooks/${webhook.webhook_id}` };
}

export async function vendARouterThatCanWork({ page, api, inspect }) {
  await page.goto("/endpoints/vend");
  await field(page, "name").fill("router");
  await press(page, "add webhook-admin");
  await page.getByLabel("Make no webhook").check();
  await field(page, "token_budget").fill("5000000/1d");
  await field(page, "ttl").fill("7");
  await inspect(page);
  await press(page, "Review");
  await see(page, "7 has no unit");
  await field(page, "ttl").fill("7d");
  await press(page, "Review");
  await inspect(page, "question");
  await press(page, "Vend the endpoint");
  const key = { token: await page.locator("#key pre").textContent(), mcp_url: await page.locator("#mcp-url pre").textContent() };

  assert.deepEqual((await api("GET /webhooks")).webhooks, []);
  await call(key, "claim_next");
  await call(key, "create_webhook", { source_type: "generic", target_queue: "inbox" });
  assert.deepEqual((await api("GET /endpoints/router")).token_budget, { tokens: 5_000_000, window_seconds: 86_400 });
}

export async function reorderQueuesAndTickSources({ page, api }) {
  const terms = { name: "router", queues: ["inbox", "urgent"], verbs: ["all"], source_types: ["slack", "gitea"] };
  const { slug } = await api("POST /endpoints", terms);
  await page.goto(`/endpoints/${slug}/edit`);
  await press(page, "Review");
  await see(page, "Nothing was saved");

  await page.goto(`/endpoints/${slug}/edit`);
  await field(page, "queues").fill("urgent, inbox");
  await page.getByLabel("slack", { exact: true }).uncheck();
  await page.getByLabel("github", { exact: true }).check();
  await press(page, "Review");
  await see(page, "inbox, urgent → urgent, inbox");
  await press(page, "Save changes");
  await see(page, "Saved.");
  const saved = await api(`GET /endpoints/${slug}`);
  assert.deepEqual([saved.queues, saved.source_types], [["urgent", "inbox"], ["gitea", "github"]]);
}

export async function keepAVerbThatWasJustUsed({ page, api }) {
  const endpoint = await api("POST /endpoints", { name: "triage", verbs: ["all"] });
  await call(endpoint, "get_default_lease");
  await page.goto(`/endpoints/${endpoint.slug}`);
  await press(page, "Narrow to the suggestion");
  await see(page, "Narrow the endpoint");
  await call(endpoint, "list_webhooks");
  // Each node keeps its counts for up to a second, and this report has the one that was called write them.
  await api(`GET /endpoints/${endpoint.slug}`);
  await press(page, "Narrow the endpoint");
  await see(page, "has used list_webhooks");
  await press(page, "Narrow to the suggestion");
  await press(page, "Narrow the endpoint");
  await see(page, "Narrowed");
  const kept = [...(await api("GET /verbs")).default, "list_webhooks"];
  assert.deepEqual((await verbsOf(endpoint)).sort(), kept.sort());
}

export async function seeWhatIsInItsGrace({ page, api, advance, inspect }) {
  const { slug, webhook } = await api("POST /endpoints", { name: "triage" });
  await api(`POST /endpoints/${slug}/rotate`, { grace_seconds: 3600 });
  await api(`POST /webhooks/${webhook.webhook_id}/rotate`, { grace_seconds: 3600 });
  await page.goto(`/webhooks/${webhook.webhook_id}`);
  await see(page, "An earlier ingest URL still works");
  await page.goto(`/endpoints/${slug}`);
  await see(page, "An earlier key still works");
  await inspect(page, "grace");
  await advance(3601);
  await page.reload();
  assert.equal(await page.getByText("An earlier key").count(), 0);
}

export async function trustEveryoneAndGoBack({ page, api }) {
  const { path } = await githubWebhook(api);
  await page.goto(path);
  await page.getByLabel("Trusted actors").fill("ada;grace");
  await press(page, "Save trust");
  await see(page, "Saved.");
  await page.getByLabel("Everyone").check();
  await press(page, "Save trust");
  await press(page, "Trust everyone");
  await see(page, "now trusts everyone");
  await page.getByLabel("Only these").check();
  await press(page, "Save trust");
  await see(page, /now trusts .*ada/);
  assert.deepEqual((await api(`GET ${path}`)).trusted_actors.logins, ["ada", "grace"]);
}

export async function tryRulesAsASaveWould({ page, api, inspect }) {
  const { webhook, path } = await githubWebhook(api);
  await page.goto(`${path}/rules`);
  await press(page, "Add a rule");
  await page.locator("[name$=expr]").fill(".kind == (");
  await press(page, "Try on");
  await see(page, "Rule 1: ");

  for (const login of ["mara", "mara", "stranger"]) await deliverIssue(webhook, login, { title: MARKUP });
  const rule = page.getByRole("group", { name: "Rule 1" });
  await rule.locator("[name$=expr]").fill("true");
  await rule.getByText("Options").click();
  await rule.getByLabel("Only the first delivery").selectOption("issue");
  await press(page, "Try on");
  await see(page, "1 of 2 would go elsewhere");
  await see(page, "another delivery already made the todo");
  await inspect(page, "once");
  await press(page, "Save rules");
  await see(page, "Of 2 recent trusted events, 1 would now go elsewhere.");
}

export async function removeOneRuleWithTwoClicks({ page, api, inspect }) {
  const { path } = await githubWebhook(api);
  const rules = ["first", "second", MARKUP].map((name) => ({ name, expr: "false", action: { drop: true } }));
  await api(`PUT ${path}/rules`, { rules });
  await page.goto(`${path}/rules`);
  const { x, y } = await page.getByRole("button", { name: "Remove" }).first().boundingBox();
  await page.mouse.click(x + 10, y + 10);
  await see(page, "Removed from the draft: first");
  await page.mouse.click(x + 10, y + 10);

  await press(page.getByRole("group", { name: "Rule 2" }), "Remove");
  await see(page, `Removed from the draft: ${MARKUP}`);
  await inspect(page, "removed");
  await page.getByRole("button", { name: "Undo" }).last().click();
  await page.getByRole("group", { name: "Rule 2" }).waitFor();
  await press(page, "Save rules");
  await see(page, "Saved the rules.");
  assert.deepEqual((await api(`GET ${path}/rules`)).rules.map((rule) => rule.name), ["second", MARKUP]);
}
