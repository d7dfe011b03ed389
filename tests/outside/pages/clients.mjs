// All who talk to a server without a browser: an operator's script, agents, `work`, and senders.
import assert from "node:assert/strict";
import { createHmac, randomUUID } from "node:crypto";

/** Text that runs a script or loads an image wherever a page fails to escape it. */
export const MARKUP = `"'><img src=x onerror=alert(1)>`;

async function request(method, url, token, body) {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const response = await fetch(url, { method, headers, body: JSON.stringify(body) });
  const answer = await response.json();
  assert(response.ok, `${method} ${url}: ${JSON.stringify(answer)}`);
  return answer;
}

/** Returns a function that calls the operator API with a line such as `GET /endpoints`, and a body. */
export function operator(base, token) {
  return (line, body) => {
    const [method, path] = line.split(" ");
    return request(method, `${base}/api/v1${path}`, token, body);
  };
}

/** Calls a verb as a vended endpoint, and returns the whole JSON-RPC answer, even if it is a refusal. */
export function attempt(endpoint, verb, args = {}) {
  const message = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: verb, arguments: args } };
  return request("POST", endpoint.mcp_url, endpoint.token, message);
}

/** Calls a verb that must succeed, and returns its result. */
export async function call(endpoint, verb, args) {
  const answer = await attempt(endpoint, verb, args);
  assert(answer.result && !answer.result.isError, `${verb}: ${JSON.stringify(answer)}`);
  return answer.result.structuredContent;
}

export async function verbsOf(endpoint) {
  const { result } = await request("POST", endpoint.mcp_url, endpoint.token, { jsonrpc: "2.0", id: 1, method: "tools/list" });
  return result.tools.map((tool) => tool.name);
}

/** Claims the endpoint's next todo, and returns the attempt, or null if none is ready. */
export async function claimNext(endpoint, args = {}) {
  const claimed = await call(endpoint, "claim_next", { claimant: "runner-1", lease_ttl_seconds: 1800, ...args });
  if (!claimed.todo) return null;
  const lease = { id: claimed.todo.id, lease_token: claimed.lease_token };
  let offset = 0;
  return {
    todo: claimed.todo,
    /** Calls a verb on this attempt, such as `add_comment` or `complete`. */
    call: (verb, more) => call(endpoint, verb, { ...lease, ...more }),
    /** Reports as `work` does. `log` is the text to add; `usage` and `blocked` are the run's totals. */
    report({ log, ...totals }) {
      const piece = log && { offset, text: log };
      offset += Buffer.byteLength(log ?? "");
      const report = { ...lease, attempt_seq: claimed.attempt_seq, log: piece, ...totals };
      return request("POST", `${endpoint.mcp_url}/runs`, endpoint.token, report);
    },
  };
}

async function post(url, body, headers) {
  const response = await fetch(url, { method: "POST", headers: { "content-type": "application/json", ...headers }, body });
  return response.json();
}

/** Sends a payload to a webhook that needs no signature. */
export function deliver(webhook, payload) {
  return post(webhook.ingest_url, JSON.stringify(payload), { "x-delivery-id": randomUUID() });
}

/** Sends a signed event, such as `issues`, to a webhook for GitHub. */
export function deliverFromGitHub(webhook, event, payload) {
  const body = JSON.stringify(payload);
  const signature = `sha256=${createHmac("sha256", webhook.signing_secret).update(body).digest("hex")}`;
  const headers = { "x-github-event": event, "x-github-delivery": randomUUID(), "x-hub-signature-256": signature };
  return post(webhook.ingest_url, body, headers);
}

/** Tells a webhook for GitHub that `login` has opened an issue. No forge needs to have it. */
export function deliverIssue(webhook, login, { repo = "acme/app", ...fields } = {}) {
  const issue = { number: 7, title: "A bug", body: "", state: "open", user: { login }, ...fields };
  const payload = { action: "opened", issue, repository: { full_name: repo }, sender: { login } };
  return deliverFromGitHub(webhook, "issues", payload);
}
