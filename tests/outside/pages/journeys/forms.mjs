// What only a browser shows of the forms: double clicks, the address bar, and a session that ends.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { press, see, signIn as signInTab } from "../chromium.mjs";
import { MARKUP, claimNext, deliver, deliverIssue } from "../clients.mjs";

async function webhookHolding(api, count) {
  const endpoint = await api("POST /endpoints", { name: "triage", webhook: false });
  const forge = { source_type: "github", trusted_actors: { logins: ["mara"] } };
  const webhook = await api(`POST /endpoints/${endpoint.slug}/webhooks`, forge);
  for (let number = 1; number <= count; number++) await deliverIssue(webhook, "stranger", { number, title: MARKUP });
  return webhook.webhook_id;
}

/** Stops the animation that keeps clicks off a form's answer at this time, so that the test does not depend on speed. */
async function holdAnimationsAt(page, milliseconds) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Animation.enable");
  await devtools.send("Animation.setPlaybackRate", { playbackRate: 0 });
  return () => page.evaluate((time) => globalThis.document.getAnimations().forEach((animation) => (animation.currentTime = time)), milliseconds);
}

export async function doubleClickSlowlyOnRelease({ api, signIn }) {
  const webhook = await webhookHolding(api, 3);
  const page = await signIn({ javaScriptEnabled: false });
  await page.goto(`/quarantine?webhook=${webhook}`);
  const release = page.getByRole("button", { name: "Release" }).first();
  const advanceToSecondClick = await holdAnimationsAt(page, 400);
  await release.click();
  await see(page, "Released event");
  await advanceToSecondClick();
  const next = await release.boundingBox();
  await page.mouse.click(next.x + next.width / 2, next.y + next.height / 2);
  await sleep(300);
  assert.equal((await api("GET /quarantine")).items.length, 2);
}

export async function keepFiltersThroughAQuestion({ page, api, inspect }) {
  const webhook = await webhookHolding(api, 2);
  await page.goto(`/quarantine?webhook=${webhook}`);
  await page.getByRole("button", { name: "Trust" }).first().click();
  await see(page, "Trust stranger?");
  await inspect(page, "question");
  await page.getByRole("button", { name: "Trust and release" }).dblclick();
  await see(page, "Trusted stranger. Released event");
  await page.waitForURL((url) => url.search === `?webhook=${webhook}`);
  assert.equal((await api("GET /quarantine")).items.length, 1);
}

export async function leaveANewerWorkerItsLease({ page, api, inspect }) {
  const endpoint = await api("POST /endpoints", { name: "triage" });
  const { id } = await deliver(endpoint.webhook, { title: MARKUP });
  const older = await claimNext(endpoint, { claimant: MARKUP });
  await page.goto(`/todos/${id}`);
  await press(page, "Release");
  await see(page, "Take this todo from its worker?");
  await inspect(page, "question");
  await older.call("release");
  const newer = await claimNext(endpoint);
  await press(page, "Release the todo");
  await see(page, "claimed since you looked");
  await newer.call("complete");
}

export async function readWhatRevokingBreaks({ page, api, inspect }) {
  const { slug } = await api("POST /endpoints", { name: "review" });
  await api("POST /endpoints", { name: "triage", handoff_to: [slug] });
  await page.goto(`/endpoints/${slug}`);
  await press(page, "Revoke");
  await see(page, "whose senders are refused");
  await see(page, `still hands its work to ${slug}`);
  await inspect(page, "question");
}

export async function keepARuleDraftWhenTheSessionEnds({ page, api, inspect }) {
  const webhook = await webhookHolding(api, 0);
  const expr = `.kind == "issues"\nand .issue.title != ${JSON.stringify(MARKUP)}`;
  await page.goto(`/webhooks/${webhook}/rules`);
  await press(page, "Add a rule");
  await page.getByRole("group", { name: "Rule 1" }).getByLabel("When").fill(expr);
  await page.context().clearCookies({ name: "sb_session" });
  await press(page, "Save rules");
  await see(page, "this tab has kept what you filled in");
  await inspect(page, "signed out");

  await signInTab(page.context(), api);
  await press(page, "Send it again");
  await see(page, "Saved");
  const { rules } = await api(`GET /webhooks/${webhook}/rules`);
  assert.deepEqual(rules.map((rule) => rule.expr), [expr]);
}
