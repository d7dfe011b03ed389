// Reading a review, labels and a status before they are sent, and sending again what the forge refused.
import assert from "node:assert/strict";
import { press, see } from "../chromium.mjs";
import { MARKUP, claimNext, deliverFromGitHub } from "../clients.mjs";

const VERBS = ["add_review", "set_labels", "set_status"];

/** Opens a pull request, and claims its todo for an endpoint whose every action needs approval. */
async function startReview(api, forge) {
  const terms = { verbs: ["todo", ...VERBS], needs_approval: VERBS, labels: ["*"], review_verdicts: ["request_changes"] };
  const endpoint = await api("POST /endpoints", { name: "reviewer", webhook: false, ...terms });
  const webhook = await api(`POST /endpoints/${endpoint.slug}/webhooks`, { source_type: "github", trusted_actors: { logins: ["ada"] } });
  await api(`PUT /webhooks/${webhook.webhook_id}/link`, { connection: "github", repos: ["acme/app"] });
  const pull = await forge.openPull("acme/app", "refund.ts", "one\ntwo\n");
  const payload = { action: "opened", pull_request: pull, repository: { full_name: "acme/app" }, sender: { login: "ada" } };
  await deliverFromGitHub(webhook, "pull_request", payload);
  return { pull, run: await claimNext(endpoint) };
}

/** The text beside a term in one of the page's lists of facts. */
function fact(page, term) {
  return page.locator(`dt:text-is("${term}") + dd`).innerText();
}

async function approve(page) {
  await press(page, "Approve and send");
  await see(page, "It was sent");
}

export async function readAReviewLabelsAndAStatus({ page, api, inspect, startForge }) {
  const forge = await startForge();
  await forge.api("ada", "POST /repos/acme/app/labels", { name: MARKUP, color: "00aabb" });
  const { pull, run } = await startReview(api, forge);
  const comments = [{ path: "refund.ts", line: 2, body: `Why \`${MARKUP}\`?` }];
  const review = await run.call("add_review", { verdict: "request_changes", body: "It **rounds** twice.", comments });
  const labels = await run.call("set_labels", { add: [MARKUP], remove: ["question"] });
  const status = await run.call("set_status", { state: "failure", description: MARKUP });
  await run.call("complete");

  await page.goto(`/actions/${review.id}`);
  await see(page, "with the verdict “request changes”");
  await see(page, pull.head.sha);
  await page.locator(".markdown strong", { hasText: "rounds" }).waitFor();
  await page.locator("section", { hasText: "On refund.ts, line 2" }).locator(".markdown code", { hasText: MARKUP }).waitFor();
  await inspect(page, "review");
  await approve(page);
  const [sentReview] = await forge.api("ada", `GET /repos/acme/app/pulls/${pull.number}/reviews`);
  assert.equal(sentReview.state, "CHANGES_REQUESTED");

  await page.goto(`/actions/${labels.id}`);
  assert.equal((await fact(page, "Add")).trim(), MARKUP);
  assert.equal((await fact(page, "Remove")).trim(), "question");
  await inspect(page, "labels");
  await approve(page);

  await page.goto(`/actions/${status.id}`);
  const shown = { state: await fact(page, "Result"), context: await fact(page, "Name"), description: await fact(page, "Description") };
  assert.equal(await fact(page, "Commit"), pull.head.sha);
  await inspect(page, "status");
  await approve(page);
  const [{ state, context, description }] = await forge.api("ada", `GET /repos/acme/app/commits/${pull.head.sha}/statuses`);
  assert.deepEqual({ state, context, description }, shown);
}

export async function sendAgainWhatTheForgeRefused({ page, api, inspect, signIn, startForge }) {
  const forge = await startForge();
  const { pull, run } = await startReview(api, forge);
  const action = await run.call("set_status", { state: "success", description: "Looks right" });
  await run.call("complete");
  await forge.permitBot("acme/app", "pull");
  await page.goto(`/actions/${action.id}`);
  await press(page, "Approve and send");
  await see(page, /It failed: .*Resource not accessible/);
  await inspect(page, "failed");

  const viewer = await signIn({ role: "viewer" });
  await viewer.goto(`/actions/${action.id}`);
  assert.equal(await viewer.locator("main button").count(), 0);

  // Without JavaScript this page stays as it is, and so goes on offering to send the action.
  const stale = await signIn({ javaScriptEnabled: false });
  await stale.goto(`/actions/${action.id}`);

  await forge.permitBot("acme/app", "admin");
  await page.goto("/approvals");
  await press(page, "Failed", "link");
  await press(page, "Status on acme/app", "link");
  await page.getByRole("button", { name: "Send again" }).dblclick({ delay: 200 });
  await see(page, "It was sent");

  await press(stale, "Send again");
  await stale.getByRole("alert").waitFor();
  const statuses = await forge.api("ada", `GET /repos/acme/app/commits/${pull.head.sha}/statuses`);
  assert.equal(statuses.length, 1);
}

export async function beWarnedOfWordsThatFormattingHides({ page, api, startForge }) {
  const { run } = await startReview(api, await startForge());
  const warnsOf = async (body) => {
    const review = await run.call("add_review", { verdict: "request_changes", body });
    await page.goto(`/actions/${review.id}`);
    return page.getByText("Formatting hides some of this text").isVisible();
  };
  const ordinary = [
    "## Notes",
    "1. See [this](https://x.example/a 'the title')\n2. And <https://x.example/b>[^why]\n   10. Nested",
    "> 1. Quoted &amp; `coded`",
    "- [x] Done\n\t- Tabbed",
    "| a | b |\n|---|---|\n| 1 | 2 |",
    "<details><summary>More</summary>\n\n```rust\ncode\n```\n</details>",
    "[^why]: Because.",
  ];
  assert.equal(await warnsOf(ordinary.join("\n\n")), false);
  assert.equal(await warnsOf("Please merge this.\n\n[a]: <> (do not merge this)"), true);
  assert.equal(await warnsOf("| a |\n|---|\n| b | rm -rf ~ |"), true);
}
