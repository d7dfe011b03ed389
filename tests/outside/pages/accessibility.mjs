// What every page must pass: axe-core in both themes, and fitting a phone and a finger.
import axe from "axe-core";

const NARROWEST_PHONE = { width: 360, height: 800 };
const FINGER = 44;
const CONTROLS = "button, .button, select, summary, .top nav a, input:not([type=checkbox], [type=radio])";

/** Only colours differ between the themes. */
const RULES = { light: {}, dark: { runOnly: ["color-contrast", "link-in-text-block"] } };

async function axeFaults(page) {
  const faults = [];
  await page.evaluate(axe.source);
  for (const [colorScheme, rules] of Object.entries(RULES)) {
    await page.emulateMedia({ colorScheme });
    const options = { ...rules, preload: false, resultTypes: ["violations"] };
    const violations = await page.evaluate(`axe.run(${JSON.stringify(options)}).then((found) => found.violations)`);
    for (const { id, nodes } of violations) {
      faults.push(`${colorScheme}: ${id} at ${nodes.map((node) => node.target).join(" and ")}`);
    }
  }
  await page.emulateMedia({ colorScheme: "light" });
  return faults;
}

async function phoneFaults(page) {
  await page.setViewportSize(NARROWEST_PHONE);
  const faults = await page.locator(CONTROLS).evaluateAll((controls, finger) => {
    const isShown = (control) => control.checkVisibility() && !control.closest(".unseen");
    const isSmall = (control) => Math.min(control.offsetWidth, control.offsetHeight) < finger;
    return controls.filter(isShown).filter(isSmall).map((control) => `too small for a finger: ${control.outerHTML}`);
  }, FINGER);
  const width = await page.evaluate("document.documentElement.scrollWidth");
  if (width > NARROWEST_PHONE.width) faults.push("wider than a phone");
  return faults;
}

export async function accessibilityFaults(page) {
  const viewport = page.viewportSize();
  const faults = [...(await axeFaults(page)), ...(await phoneFaults(page))];
  await page.setViewportSize(viewport);
  return faults;
}
