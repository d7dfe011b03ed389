// What runs have used, beside the budgets.
import assert from "node:assert/strict";
import { press, see } from "../chromium.mjs";
import { MARKUP, claimNext } from "../clients.mjs";

/** Works one todo, whose run is charged `tokens`. */
async function work(api, endpoint, subject, tokens) {
  await api(`POST /endpoints/${endpoint.slug}/todos`, { title: "Review", subject });
  const attempt = await claimNext(endpoint);
  const counts = { input_tokens: tokens - 3000, output_tokens: 2000, cache_write_tokens: 1000, cache_read_tokens: 4 * tokens };
  await attempt.report({ usage: { model: "scripted", requests: 7, ...counts } });
  await attempt.call("complete");
}

export async function findASpentBudgetAndRaiseIt({ page, api, inspect }) {
  await page.goto("/usage");
  await see(page, "No usage in the last 7 days");
  const daily = (limit) => ({ ...limit, window_seconds: 86_400 });
  const reviewer = await api("POST /endpoints", { name: "reviewer", token_budget: daily({ tokens: 500_000 }) });
  const triage = await api("POST /endpoints", { name: "triage", claim_budget: daily({ claims: 10 }) });
  await work(api, reviewer, "acme/app#12", 400_000);
  await work(api, reviewer, MARKUP, 150_000);
  await work(api, triage, "acme/app#12", 30_000);
  await work(api, triage, undefined, 20_000);

  await page.reload();
  await see(page, "550,000 of 500,000 tokens");
  await see(page, "2 of 10 claims");
  await see(page.locator("#days"), "600,000");
  await see(page.getByRole("row", { name: "acme/app#12" }), "430,000");
  await see(page, MARKUP);
  await inspect(page);

  await press(page.locator("#endpoints"), reviewer.slug, "link");
  await see(page, "budget: 500,000");
  await see(page, "Spent.");
  assert.equal(await page.getByText("2 of 10 claims").count(), 0);
  await inspect(page, "endpoint");
  await press(page, "Change", "link");
  await page.locator("[name=token_budget]").fill("1100000/1d");
  await press(page, "Review");
  await press(page, "Save changes");
  await press(page, "Usage and budgets", "link");
  await see(page.locator("#budgets"), "50%");
}
