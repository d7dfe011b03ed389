// The fleet as a picture.
import assert from "node:assert/strict";
import { PHONE, press, see } from "../chromium.mjs";
import { MARKUP, deliverIssue } from "../clients.mjs";

/** The names in the boxes that are lit, from left to right. */
function lit(page) {
  return page.locator(".box:is(.own, .touched) :is(a, strong)").allTextContents();
}

/** Waits until the picture has this many wires of a class. */
async function countWires(page, kind, count) {
  const wires = page.locator(`#wires .${kind}`);
  await wires.nth(count - 1).waitFor({ state: "attached" });
  await wires.nth(count).waitFor({ state: "detached" });
}

export async function lightUpWhatAKeyCouldTouch({ page, api, inspect, startForge }) {
  await startForge();
  const vend = (name, terms) => api("POST /endpoints", { name, queue: name, webhook: false, ...terms });
  const build = await vend("build", { verbs: ["todo", "propose_change"] });
  const triage = await vend("triage", { handoff_to: [build.slug] });
  await vend("admin", { verbs: ["todo", "list_webhook_events"], admin_scope: [triage.slug], webhook: true });
  const webhook = await api(`POST /endpoints/${triage.slug}/webhooks`, { source_type: "github", trusted_actors: { logins: ["ada"] } });
  await api(`PUT /webhooks/${webhook.webhook_id}/link`, { connection: "github", repos: ["acme/app"] });
  const rules = [{ name: MARKUP, expr: "true", action: { queue: "triage" } }];
  await api(`PUT /webhooks/${webhook.webhook_id}/rules`, { rules, default_action: { drop: true } });

  await press(page, "Fleet", "link");
  await countWires(page, "feeding", 2);
  await countWires(page, "acting", 1);
  await countWires(page, "handoff", 1);
  assert.deepEqual(await lit(page), []);
  await deliverIssue(webhook, "ada");
  await deliverIssue(webhook, "stranger");
  await see(page, "2 delivered 1 held");
  await see(page.locator(".branch", { hasText: MARKUP }), "1 matched");
  await see(page, "1 pending");
  await inspect(page);

  await page.getByRole("link", { name: "triage", exact: true }).press("Enter");
  await see(page, `key of ${triage.slug}`);
  assert.deepEqual(await lit(page), ["triage", "build"]);
  await countWires(page, "lit", 1);
  await inspect(page, "chosen");
  // The focus has stayed at the box, so the next endpoint is one key away.
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await see(page, `key of ${build.slug}`);
  assert.deepEqual(await lit(page), ["build", "acme/app"]);

  await page.setViewportSize(PHONE);
  await press(page, /^admin$/, "link");
  await see(page, "could be read");
  assert.deepEqual(await lit(page), ["generic webhook", "admin", "triage"]);
  await press(page, "Clear", "link");
  await page.locator("#chosen").waitFor({ state: "detached" });
  assert.deepEqual(await lit(page), []);
}

export async function findTheWayInALargeFleet({ page, api }) {
  const vend = (name, terms) => api("POST /endpoints", { name, ...terms });
  const first = await vend("first");
  await Promise.all(Array.from({ length: 50 }, (_, n) => vend(`worker-${n}`)));
  const thief = await vend("last", { verbs: ["todo", "list_webhook_events"], admin_scope: [first.slug] });

  await page.goto("/fleet");
  assert.equal(await page.locator(".endpoint").count(), 50);
  await press(page, "Next page", "link");
  await press(page, /^last$/, "link");
  await see(page, `key of ${thief.slug}`);
  assert.deepEqual(await lit(page), ["generic webhook", "last", "first"]);

  await page.goto(`/fleet?q=worker-7&endpoint=${thief.slug}`);
  assert.deepEqual(await page.locator(".endpoint a").allTextContents(), ["first", "worker-7", "last"]);
}

export async function openAScheduleFromItsBox({ page, api }) {
  const { slug } = await api("POST /endpoints", { name: "triage" });
  await api(`POST /endpoints/${slug}/schedules`, { name: "sweep", cron: "0 9 * * 1", title: "Look for stale issues" });
  await page.goto("/fleet");
  await press(page, "sweep", "link");
  await see(page, "The todo that it makes");
}
