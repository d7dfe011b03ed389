// Runs axe-core on every page of the scene, light and dark, and checks that none is wider than a phone.
import assert from "node:assert/strict";
import { json } from "node:stream/consumers";
import axe from "axe-core";
import { launch, operator, signIn } from "./chromium.mjs";

const scene = await json(process.stdin);
const browser = await launch();
const faults = [];

async function inspect(page) {
  await page.waitForLoadState();
  const where = await page.title();
  await page.evaluate(axe.source);
  // Only colours differ between the themes.
  for (const [colorScheme, options] of [
    ["light", {}],
    ["dark", { runOnly: ["color-contrast", "link-in-text-block"] }],
  ]) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate(`axe.run(${JSON.stringify({ ...options, preload: false })})`);
    for (const { id, nodes } of violations.filter(({ impact }) => ["serious", "critical"].includes(impact))) {
      faults.push(`${where}, ${colorScheme}: ${id} at ${nodes.map((node) => node.target).join(" and ")}`);
    }
  }
  const desktop = page.viewportSize();
  await page.setViewportSize({ width: 360, height: 800 });
  if ((await page.evaluate("document.documentElement.scrollWidth")) > 360) faults.push(`${where}: wider than a phone`);
  await page.setViewportSize(desktop);
}

async function press(page, name) {
  await Promise.all([page.waitForEvent("load"), page.getByRole("button", { name }).click()]);
  await inspect(page);
}

try {
  const page = await signIn(browser, operator(scene.url, scene.token), faults);
  for (const path of scene.pages) {
    await page.goto(path);
    await inspect(page);
  }
  await page.goto(`/webhooks/${scene.webhook}/rules`);
  await press(page, "Try on");
  await page.goto(`/endpoints/${scene.slug}`);
  await press(page, "Rotate key");
  await press(page, "Rotate the key");
  assert.deepEqual(faults, []);
} finally {
  await browser.close();
}
