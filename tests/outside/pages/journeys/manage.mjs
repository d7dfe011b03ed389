// Making and changing webhooks, links, connections, hooks, schedules and tokens; moving and rerouting.
import assert from "node:assert/strict";
import { press, see } from "../chromium.mjs";
import { MARKUP, deliver, deliverIssue } from "../clients.mjs";
import { listen } from "../listen.mjs";

/** Fills in the inputs and selects that have these names. */
async function fill(page, values) {
  for (const [name, value] of Object.entries(values)) {
    const control = page.locator(`main [name=${name}]`);
    if (await control.evaluate((element) => element.tagName === "SELECT")) await control.selectOption(value);
    else await control.fill(value);
  }
}

const shown = (page, id) => page.locator(`#${id} pre`).textContent();
const typed = (page, name) => page.locator(`main [name=${name}]`).inputValue();
const refusal = (page, text) => page.getByRole("alert").filter({ hasText: text }).waitFor();

async function revealedWebhook(page) {
  return { signing_secret: await shown(page, "signing-secret"), ingest_url: await shown(page, "ingest-url") };
}

async function assertAbsent(page, secret) {
  assert(!(await page.content()).includes(secret), `${page.url()} shows a secret`);
}

export async function makeRotateAndDeleteAWebhook({ page, api, inspect }) {
  const { slug } = await api("POST /endpoints", { name: "triage", webhook: false });
  await page.goto(`/endpoints/${slug}`);
  await press(page, "New webhook", "link");
  await press(page, /^github/, "link");
  await fill(page, { name: MARKUP, names: "mara", queue: "nowhere" });
  await press(page, "Make the webhook");
  await refusal(page, "nowhere");
  assert.deepEqual([await typed(page, "name"), await typed(page, "endpoint")], [MARKUP, slug]);
  await fill(page, { queue: "" });
  await press(page, "Make the webhook");
  const first = await revealedWebhook(page);
  await inspect(page, "revealed");
  assert.equal((await deliverIssue(first, "mara")).created, 1);

  await press(page, "Go to the webhook", "link");
  await press(page, "Rotate…");
  await press(page, "Rotate the webhook");
  const second = await revealedWebhook(page);
  assert.equal((await deliverIssue(first, "mara", { number: 8 })).code, "not_found");
  assert.equal((await deliverIssue(second, "mara", { number: 8 })).created, 1);

  await press(page, "Go to the webhook", "link");
  await see(page, "Show the URL");
  await assertAbsent(page, second.signing_secret);
  await press(page, "Delete…");
  await press(page, "Delete the webhook");
  await see(page, `Deleted the webhook ${MARKUP}.`);
  assert.deepEqual((await api("GET /webhooks")).webhooks, []);
}

export async function setASendersSecret({ page, api, inspect }) {
  const { slug } = await api("POST /endpoints", { name: "billing", webhook: false });
  await page.goto(`/webhooks/new?source=hmac&endpoint=${slug}`);
  await fill(page, { header: "not a header", secret: "typed-secret" });
  await press(page, "Make the webhook");
  await see(page, "Enter it again");
  await assertAbsent(page, "typed-secret");
  await inspect(page, "refused");

  const { webhook_id } = await api(`POST /endpoints/${slug}/webhooks`, { source_type: "stripe" });
  await page.goto(`/webhooks/${webhook_id}`);
  await fill(page, { secret: "sk_an_api_key" });
  await press(page, "Save the secret");
  await refusal(page, "API key");
  await assertAbsent(page, "sk_an_api_key");
  await fill(page, { secret: "whsec_right" });
  await press(page, "Save the secret");
  await see(page, "Deliveries must now be signed");
  assert((await api(`GET /webhooks/${webhook_id}`)).secret_set);
}

export async function connectLinkAndPoll({ page, api, startForge, inspect }) {
  const forge = await startForge();
  const token = forge.tokenOf("bot");
  await page.goto("/connections");
  await fill(page, { name: "work", url: forge.url, secret_token: "a-wrong-token" });
  await press(page, /^Connect$/);
  await see(page, "Enter it again");
  await assertAbsent(page, "a-wrong-token");
  await fill(page, { secret_token: token });
  await press(page, /^Connect$/);
  await see(page, "as bot.");
  await assertAbsent(page, token);

  const { slug } = await api("POST /endpoints", { name: "triage", webhook: false });
  const { webhook_id } = await api(`POST /endpoints/${slug}/webhooks`, { source_type: "github" });
  await page.goto(`/webhooks/${webhook_id}`);
  await press(page, "Link to repositories", "link");
  await fill(page, { connection: "work", repos: MARKUP, interval: "5m" });
  await page.getByLabel("Poll the forge").check();
  await press(page, "Save the link");
  await refusal(page, "is not a repository");
  await fill(page, { repos: "acme/app" });
  await press(page, "Save the link");
  await see(page, "acme/app through work, polled every 5m");
  await page.locator("#polling .dot.ok").waitFor();
  await inspect(page, "polled");

  await press(page, "Change the link", "link");
  await page.getByLabel("Install a hook").check();
  await press(page, "Save the link");
  await see(page, "Installed its hook on acme/app");
  assert.equal((await forge.api("ada", "GET /repos/acme/app/hooks")).length, 1);
  await press(page, "Catch up");
  await see(page, "No delivery is missing");

  await page.goto("/connections/work");
  await press(page, "Check permissions");
  await see(page, "has all it needs");
  await inspect(page, "checked");
  await page.goto(`/webhooks/${webhook_id}`);
  await press(page, "Unlink…");
  await press(page, "Unlink the webhook");
  await see(page, "Unlinked.");

  // The question was about a connection that another has since replaced.
  await page.goto("/connections/work");
  await press(page, "Remove…");
  await see(page, "Remove the connection work?");
  await api("DELETE /connections/work");
  await api("POST /connections", forge.connection("work"));
  await press(page, "Remove the connection");
  await refusal(page, "added again");
  await press(page, "Remove…");
  await press(page, "Remove the connection");
  await see(page, "Removed work");
}

export async function makeTestAndDeleteAHook({ page, api }) {
  const statuses = [500, 204];
  const receiver = await listen((_, response) => response.writeHead(statuses.shift()).end());
  try {
    const { slug } = await api("POST /endpoints", { name: "triage" });
    const secret_url = `${receiver.url}/secret-path`;
    await page.goto("/hooks/new");
    await fill(page, { endpoint: slug, name: MARKUP, secret_url, queues: "nowhere" });
    await page.getByLabel("A todo is ready").uncheck();
    await press(page, "Make the hook");
    await refusal(page, "nowhere");
    await assertAbsent(page, "secret-path");
    await fill(page, { secret_url, queues: "" });
    await press(page, "Make the hook");
    const secret = await shown(page, "signing-secret");
    assert.deepEqual((await api("GET /hooks")).hooks[0].types, ["todo.dead_lettered"]);

    await press(page, "Go to the hook", "link");
    await press(page, "Send a test");
    await see(page, "did not get through");
    await press(page, "Send a test");
    await see(page, "took the test");
    await assertAbsent(page, "secret-path");
    await press(page, "Rotate…");
    await press(page, "Rotate the hook");
    assert.notEqual(await shown(page, "signing-secret"), secret);
    await press(page, "Go to the hook", "link");
    await press(page, "Delete…");
    await press(page, "Delete the hook");
    await see(page, "There is no hook yet");
  } finally {
    receiver.close();
  }
}

export async function makeRunAndDeleteASchedule({ page, api }) {
  const { slug } = await api("POST /endpoints", { name: "triage" });
  await page.goto("/schedules/new");
  await fill(page, { endpoint: slug, name: "sweep", title: MARKUP, cron: "0 9 1 7 *", timezone: "Europe/Paris", payload: "{oops" });
  await press(page, "Make the schedule");
  await refusal(page, "not JSON");
  await fill(page, { payload: `{"depth": 2}` });
  await press(page, "Make the schedule");
  await see(page, /Its first ticks: .*-07-01 09:00:00 CEST/);

  const schedule = new URL(page.url()).pathname;
  for (const answer of ["The schedule made this todo", "No todo was made"]) {
    await press(page, "Run now");
    await see(page, answer);
    await see(page, `"depth": 2`);
    await page.goto(schedule);
  }
  await press(page, "Delete…");
  await press(page, "Delete the schedule");
  await see(page, "There is no schedule yet");
}

export async function pushMoveAndCancelTodos({ page, api, inspect }) {
  const old = await api("POST /endpoints", { name: "old" });
  const successor = await api("POST /endpoints", { name: "successor" });
  await deliver(old.webhook, { title: "Delivered" });
  await page.goto(`/todos/new?endpoint=${old.slug}`);
  await fill(page, { title: MARKUP });
  await press(page, "Push the todo");
  await see(page, `Pushed to inbox on ${old.slug}`);

  await api(`POST /endpoints/${old.slug}/revoke`, {});
  await page.goto("/");
  await press(page, /2 unfinished todos/, "link");
  await fill(page, { endpoint: successor.slug });
  await press(page, "Move…");
  await press(page, "Move the work");
  await see(page, "Moved 2 todos, 1 webhook");
  await inspect(page, "moved");

  await page.goto(`/endpoints/${successor.slug}`);
  await press(page, "Retry or cancel many", "link");
  await page.getByLabel("Retry the dead letters").check();
  await press(page, "Count them…");
  await refusal(page, "no such todo");
  await page.getByLabel("Cancel every todo").check();
  await press(page, "Count them…");
  await see(page, "2 todos");
  await press(page, "Go ahead");
  await see(page, "Canceled 2 todos.");
}

export async function rerouteWhatARuleDropped({ page, api, inspect }) {
  const { webhook } = await api("POST /endpoints", { name: "triage" });
  const setRules = (rules) => api(`PUT /webhooks/${webhook.webhook_id}/rules`, { rules });
  await deliver(webhook, { title: "Routed" });
  await setRules([{ expr: "true", action: { drop: true } }]);
  await deliver(webhook, { title: MARKUP });
  const unwanted = await deliver(webhook, { title: "Unwanted" });
  await page.goto(`/events/${unwanted.event_id}`);
  await press(page, "Reroute…", "link");
  await see(page, "the rules give it no queue");

  await setRules([]);
  await page.goto(`/webhooks/${webhook.webhook_id}`);
  await press(page, "Reroute deliveries", "link");
  await page.getByLabel("Unwanted").uncheck();
  await inspect(page, "preview");
  await setRules([{ expr: "true", action: { queue: "inbox" } }]);
  await press(page, "Reroute those ticked");
  await refusal(page, "has changed since you looked");
  await press(page, "Reroute those ticked");
  await see(page, "Rerouted 1 event, which made 1 todo.");
  assert.equal((await api("GET /todos")).todos.length, 2);
  assert.deepEqual((await api(`GET /events/${unwanted.event_id}`)).todos, []);
}

export async function makeAndRevokeAToken({ page, api }) {
  await page.goto("/tokens");
  await fill(page, { name: MARKUP, lifetime: "90d" });
  await press(page, "Make the token");
  const token = await shown(page, "token");
  const made = async () => (await api("GET /tokens")).find((row) => row.name === MARKUP);
  assert.equal((await made()).role, "viewer");
  await press(page, "Go to the tokens", "link");
  await see(page, "expires in 90 days");
  await assertAbsent(page, token);
  await press(page, `Revoke… ${MARKUP}`);
  await press(page, "Revoke it");
  await see(page, "Revoked the token");
  assert.equal(await made(), undefined);
  await page.goto("/history?q=revoke");
  await see(page, "revoke_token");
  assert.equal(await page.locator("#history li").count(), 1);
}

export async function seeThatAFleetFileManagesIt({ page, api, inspect }) {
  await api("POST /fleet/apply", { file: `[endpoints.triage]\nqueues = ["triage"]\n` });
  await page.goto("/endpoints/triage");
  await press(page, /^Edit$/, "link");
  await page.locator("#managed", { hasText: "endpoints.triage" }).waitFor();
  await inspect(page, "managed");
}
