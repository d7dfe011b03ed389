// Signs in and approves a client in Chromium, with the admin verbs unticked, then approves a device.
// Prints the URL that the client's callback got. Fails on a console error or a serious finding of axe.
//
// Reads CHROMIUM, AUTHORIZE_URL, LOGIN_LINK and DEVICE_CODE. With SCREENSHOTS, a folder, it saves each page there.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";

import axe from "axe-core";
import { chromium } from "playwright-core";

import { required } from "./environment.mjs";

// Like many real callbacks, this one sends the browser on to another origin.
let answer;
const callback = createServer((request, response) => {
  if (request.url.startsWith("/callback")) {
    answer = `http://127.0.0.1${request.url}`;
    response.writeHead(302, { location: `http://localhost:${callback.address().port}/done` });
  }
  response.end("Connected");
}).listen(0, "127.0.0.1");
await once(callback, "listening");

const browser = await chromium.launch({ executablePath: required("CHROMIUM") });
const page = await browser.newPage({ viewport: { width: 1100, height: 800 } });
const faults = [];
page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
page.on("pageerror", (error) => faults.push(error.message));

async function inspect(name) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => globalThis.axe.run());
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  faults.push(...serious.map(({ id, nodes }) => `${name}: ${id} at ${nodes[0].html}`));
  if (await page.evaluate("document.documentElement.scrollWidth > innerWidth")) faults.push(`${name}: too wide`);
  if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png`, fullPage: true });
}

const press = (name) => page.getByRole("button", { name }).click();

const authorize = new URL(required("AUTHORIZE_URL"));
authorize.searchParams.set("redirect_uri", `http://127.0.0.1:${callback.address().port}/callback`);
await page.goto(authorize.href);
await page.getByText("switchboard open").waitFor();
await inspect("sign-in");

await page.goto(required("LOGIN_LINK"));
await page.getByText("<b>Editor</b>").waitFor();
await inspect("consent");
await page.setViewportSize({ width: 375, height: 800 });
await page.emulateMedia({ colorScheme: "dark" });
await page.reload();
await inspect("consent-phone");
for (const box of await page.locator('[data-family="webhook-admin"] input').all()) await box.uncheck();
await press("Approve");
await page.waitForURL("**/done");

await page.goto(new URL("/oauth/device", required("LOGIN_LINK")).href);
await inspect("device");
await page.getByRole("textbox").fill(required("DEVICE_CODE").toLowerCase());
await press("Continue");
await page.getByRole("heading", { name: "full control" }).waitFor();
await inspect("consent-api");
await press("Approve");
await page.getByRole("heading", { name: "Approved" }).waitFor();

await browser.close();
callback.close();
assert.deepEqual(faults, []);
console.log(JSON.stringify({ answer }));
