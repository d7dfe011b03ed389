// Chromium, watched for anything that a page should never do.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { required } from "../environment.mjs";

export const DESKTOP = { width: 1280, height: 760 };
export const PHONE = { width: 390, height: 800 };

export function launch() {
  const args = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"];
  args.push("--disable-component-update", "--disable-sync");
  return chromium.launch({ executablePath: join(required("SWITCHBOARD_TEST_TOOLS"), "bin/chromium"), args });
}

/** Chromium logs a refused form as an error, though it is a page like any other. */
function isRefusal(message) {
  return /status of 4\d\d/.test(message.text()) && !message.location().url.includes("/assets/");
}

/** Serves the stylesheet and the scripts from the checkout, so that a change to them needs no build. */
async function useAssetsOfCheckout(profile) {
  const read = (path) => readFileSync(join(import.meta.dirname, "../../..", path), "utf8");
  const sheets = read("src/server/web/assets.rs").match(/assets\/css\/\w+\.css/g);
  await profile.route("**/assets/app.css", (route) => route.fulfill({ contentType: "text/css", body: sheets.map(read).join("") }));
  await profile.route("**/assets/*.js", (route) => {
    return route.fulfill({ contentType: "text/javascript", body: read(new URL(route.request().url()).pathname) });
  });
}

/** A browser profile. `faults` gathers script errors, dialogs, and requests for anywhere but `baseURL`. */
export async function newProfile(browser, baseURL, faults, options = {}) {
  const profile = await browser.newContext({ baseURL, viewport: DESKTOP, ...options });
  profile.setDefaultTimeout(Number(process.env.PATIENCE_SECONDS ?? 60) * 1000);
  profile.on("weberror", (error) => faults.push(error.error().message));
  profile.on("console", (message) => {
    if (message.type() === "error" && !isRefusal(message)) faults.push(`${message.page().url()}: ${message.text()}`);
  });
  profile.on("dialog", (dialog) => {
    faults.push(`a dialog said ${dialog.message()}`);
    return dialog.dismiss();
  });
  profile.on("request", (request) => {
    if (new URL(request.url()).origin !== baseURL) faults.push(`asked ${request.url()}`);
  });
  if (process.env.STYLES === "checkout") await useAssetsOfCheckout(profile);
  return profile;
}

/** A new tab on the board, signed in as the operator whom `api` calls for. */
export async function signIn(profile, api) {
  const link = new URL((await api("POST /login-links")).url);
  const page = await profile.newPage();
  await page.goto(link.pathname + link.search);
  return page;
}

/** Presses the button with this name, or the link if `role` says so. */
export function press(scope, name, role = "button") {
  return scope.getByRole(role, { name }).click();
}

/** Waits until this text is shown. */
export function see(scope, text) {
  return scope.getByText(text).filter({ visible: true }).first().waitFor();
}

/** Saves the page at both widths and in both themes, as `NAME-desktop-light.png` and so on. */
export async function photograph(page, folder, name) {
  const viewport = page.viewportSize();
  for (const [screen, size] of Object.entries({ desktop: DESKTOP, phone: PHONE })) {
    // As tall as the page, so that what sticks to the bottom is in its place.
    await page.setViewportSize(size);
    await page.setViewportSize({ ...size, height: await page.evaluate("document.documentElement.scrollHeight") });
    for (const colorScheme of ["dark", "light"]) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: join(folder, `${name}-${screen}-${colorScheme}.png`), caret: "initial" });
    }
  }
  await page.setViewportSize(viewport);
}
