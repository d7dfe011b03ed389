// What every page must pass: axe-core in both themes, and fitting a phone and a finger.
import axe from "axe-core";

const NARROWEST_PHONE = { width: 360, height: 800 };
const FINGER = 44;
const TARGETS = "a[href], button, input, select, summary, textarea";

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

/** Runs in the page, and returns the markup of each target that a finger could miss. */
function findSmallTargets(targets, finger) {
  const style = (element, part) => element.ownerDocument.defaultView.getComputedStyle(element, part);
  const isShown = (target) => target.checkVisibility({ visibilityProperty: true }) && !target.closest(".unseen, .skip");

  // As in WCAG, a link in a sentence is as high as its line.
  function isInSentence(target) {
    for (let part = target; style(part).display === "inline"; part = part.parentElement) {
      const isWords = (node) => node.nodeType === node.TEXT_NODE && node.data.trim() !== "";
      if ([...part.parentElement.childNodes].some(isWords)) return true;
    }
    return false;
  }

  // A press on a checkbox's label counts, and so does one on the row or the box that a link is stretched over.
  function sizeOf(target) {
    const stretch = style(target, "::after");
    if (stretch.position === "absolute") return [parseFloat(stretch.width), parseFloat(stretch.height)];
    const area = target.matches("[type=checkbox], [type=radio]") ? (target.labels[0] ?? target) : target;
    return [area.offsetWidth, area.offsetHeight];
  }

  const isSmall = (target) => Math.min(...sizeOf(target)) < finger;
  const small = targets.filter((target) => isShown(target) && !isInSentence(target) && isSmall(target));
  return small.map((target) => target.outerHTML);
}

async function phoneFaults(page) {
  await page.setViewportSize(NARROWEST_PHONE);
  const small = await page.locator(TARGETS).evaluateAll(findSmallTargets, FINGER);
  const faults = small.map((markup) => `too small for a finger: ${markup}`);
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
