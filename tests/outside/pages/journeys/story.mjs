// Finding out why the bot did something, and deciding what it may do.
import assert from "node:assert/strict";
import { PHONE, press, see } from "../chromium.mjs";
import { MARKUP, claimNext, deliverIssue } from "../clients.mjs";

const HOSTILE = `${MARKUP} \u001b[2J \u202eexe.txt`;
const SPELLED_OUT = `${MARKUP} \\u{1b}[2J \\u{202e}exe.txt`;

/** An endpoint whose comments and proposals need approval, fed by a webhook that is linked to the forge. */
async function supervised(api, forge) {
  const verbs = ["add_comment", "propose_change"];
  const endpoint = await api("POST /endpoints", { name: "builder", webhook: false, verbs: ["todo", ...verbs], needs_approval: verbs });
  const webhook = await api(`POST /endpoints/${endpoint.slug}/webhooks`, { source_type: "github", trusted_actors: { logins: ["ada"] } });
  await api(`PUT /webhooks/${webhook.webhook_id}/link`, { connection: "github", repos: ["acme/app"] });
  const rules = [
    { name: "Leave questions alone", expr: '.payload.issue.title | endswith("?")', action: { drop: true } },
    { name: "Build what is asked for", expr: "true", action: { queue: "inbox", supersede: "waiting" } },
  ];
  await api(`PUT /webhooks/${webhook.webhook_id}/rules`, { rules });
  const number = await forge.openIssue("ada", "acme/app", "The README is bare");
  return { endpoint, number, deliver: (login, title) => deliverIssue(webhook, login, { number, title }) };
}

export async function followASubject({ page, api, inspect, startForge }) {
  const { endpoint, number, deliver } = await supervised(api, await startForge());
  await deliver("ada", "Is the README bare?");
  await deliver("mallory", MARKUP);
  await deliver("ada", "The README is bare");
  await deliver("ada", "The README is bare, and has no title");
  const run = await claimNext(endpoint);
  const usage = { model: "scripted", requests: 3, input_tokens: 12_000, output_tokens: 345, cache_read_tokens: 0, cache_write_tokens: 0 };
  await run.report({ log: `Reading the issue\n${HOSTILE}\n`, usage, blocked: ["evil.example:443"] });

  await page.goto("/subjects");
  await inspect(page);
  await page.getByRole("searchbox").fill("acme/app#404");
  await press(page, "Show its story");
  await see(page, "No event about this subject is stored");
  await inspect(page, "unknown");
  await page.getByRole("searchbox").fill(` Acme/App#${number}`);
  await press(page, "Show its story");
  for (const told of ["Leave questions alone", "mallory is not trusted", "superseded by", "12,345 tokens", "evil.example:443", SPELLED_OUT]) {
    await see(page, told);
  }

  await page.getByText("What was written").first().click();
  await page.locator(".passage", { hasText: "Is the README bare?" }).waitFor();

  await run.report({ log: "Printed while watching\n" });
  await run.call("add_comment", { body: "I will add a title." });
  await run.call("complete", { summary: "Answered the issue." });
  await see(page, "Printed while watching");
  await see(page, "awaits approval");
  await inspect(page, "story");
  await press(page, "whole log", "link");
  await page.locator(".whole-log").getByText(SPELLED_OUT).waitFor();
  await inspect(page);
}

export async function approveOnAPhone({ page, api, inspect, signIn, startForge }) {
  const forge = await startForge();
  const { endpoint, number, deliver } = await supervised(api, forge);
  await deliver("ada", "The README is bare");
  await page.setViewportSize(PHONE);
  await page.goto("/approvals");
  await see(page, "Nothing awaits approval");

  const run = await claimNext(endpoint);
  const body = `## A plan\n\nI will **add** a title:\n\n1. Edit \`README.md\`\n2. See ![this](https://evil.example/a.png)\n\n\`\`\`\n${HOSTILE}\n\`\`\``;
  const comment = await run.call("add_comment", { body });
  const files = [
    { path: "README.md", content: `# The app\n\n${HOSTILE}\n` },
    { path: "long.txt", content: "line\n".repeat(3001) },
  ];
  const proposal = await run.call("propose_change", { title: "Give the README a title", body: "It had none.", files });
  await run.call("complete");
  await page.locator("#awaiting-approval", { hasText: "2" }).waitFor();
  await inspect(page);

  const viewer = await signIn({ role: "viewer" });
  await viewer.goto(`/actions/${comment.id}`);
  await see(viewer, "A plan");
  assert.equal(await viewer.locator("main button").count(), 0);

  await press(page, "Comment on acme/app", "link");
  await page.locator(".markdown strong", { hasText: "add" }).waitFor();
  await see(page, SPELLED_OUT);
  await see(page, "(https://evil.example/a.png)");
  await inspect(page);
  await page.getByRole("button", { name: "Approve and send" }).dblclick({ delay: 200 });
  await see(page, "What was sent");
  const posted = await forge.api("ada", `GET /repos/acme/app/issues/${number}/comments`);
  assert.equal(posted.length, 1);
  assert.equal(await page.getByRole("link", { name: "What was sent" }).getAttribute("href"), posted[0].html_url);
  assert.equal((await api(`GET /actions/${proposal.id}`)).state, "awaiting_approval");

  await press(page, "Also waiting", "link");
  await page.locator(".diff .added", { hasText: SPELLED_OUT }).waitFor();
  await page.locator(".diff .removed").waitFor();
  await inspect(page, "proposal");
  await press(page, "Read this file’s changes", "link");
  await page.locator('.diff [data-line="3001"]').waitFor();
  assert.equal(await page.locator("main button").count(), 0);
  await page.goBack();
  await press(page, /^Reject$/);
  await see(page, "It was rejected by");
  await page.locator("#awaiting-approval").waitFor({ state: "hidden" });
}
