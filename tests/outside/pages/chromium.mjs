// Chromium, signed in to a server, and watched for anything that a page should never do.
import assert from "node:assert/strict";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { required } from "../environment.mjs";

export function launch() {
  const args = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"];
  args.push("--disable-component-update", "--disable-sync");
  return chromium.launch({ executablePath: join(required("SWITCHBOARD_TEST_TOOLS"), "bin/chromium"), args });
}

/** Calls the operator API with a line such as `GET /endpoints`. */
export function operator(base, token) {
  return async (line, body) => {
    const [method, path] = line.split(" ");
    const headers = { authorization: `Bearer ${token}` };
    const response = await fetch(`${base}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    const answer = await response.json();
    assert(response.ok, `${line}: ${answer.error}`);
    return answer;
  };
}

/** A tab on the board. `faults` gathers console errors, and requests for anywhere but the server. */
export async function signIn(browser, api, faults, options = {}) {
  const { url } = await api("POST /login-links");
  const baseURL = new URL(url).origin;
  const page = await (await browser.newContext({ baseURL, ...options })).newPage();
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(`${page.url()}: ${message.text()}`));
  page.on("request", (request) => new URL(request.url()).origin !== baseURL && faults.push(`asked ${request.url()}`));
  await page.goto(url);
  return page;
}
