// What the pages gain from JavaScript: live regions, copy buttons and instant presets. All else works without it.

const REFRESH_MS = 2000;
const LONGEST_PAUSE_MS = 30_000;
/** How long a pointer that rests on a button keeps its region from changing. */
const AIM_MS = 10_000;
/** How long a page waits for the answer to its form before it lets another be sent. */
const RESEND_MS = 10_000;

/**
 * Makes `shown` equal to `fresh` by changing only what differs, so focus and selections survive.
 * @param {Node} shown
 * @param {Node} fresh
 */
function patch(shown, fresh) {
  if (!(shown instanceof Element && fresh instanceof Element)) {
    if (shown.nodeValue !== fresh.nodeValue) shown.nodeValue = fresh.nodeValue;
    return;
  }
  // A form keeps its id, so that the server knows a second click for a repeat of the first.
  if (shown.getAttribute("name") === "form_id" && fresh.getAttribute("name") === "form_id") return;
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    // Whether a disclosure is open is the reader's choice.
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }

  // Rows have ids and are matched by them, so a button under the reader's hand keeps its meaning.
  /** @type {Map<string, ChildNode[]>} */
  const unmatched = new Map();
  for (const child of shown.childNodes) {
    const alike = unmatched.get(identity(child)) ?? [];
    unmatched.set(identity(child), alike);
    alike.push(child);
  }
  const children = [...fresh.childNodes].map((child) => {
    const kept = unmatched.get(identity(child))?.shift();
    if (kept) patch(kept, child);
    return kept ?? child;
  });
  for (const gone of [...unmatched.values()].flat()) gone.remove();
  arrange(shown, children);
}

/** @param {Node} node */
function identity(node) {
  return node instanceof Element ? `${node.nodeName}#${node.getAttribute("id")}` : node.nodeName;
}

/**
 * Puts `children` in order around the one that holds the focus, which it would lose if it moved.
 * @param {Element} parent
 * @param {ChildNode[]} children
 */
function arrange(parent, children) {
  let cursor = parent.firstChild;
  for (const child of children) {
    if (child === cursor || child.contains(document.activeElement)) cursor = child.nextSibling;
    else parent.insertBefore(child, cursor);
  }
}

let pointerMovedAt = -Infinity;
addEventListener("pointermove", () => (pointerMovedAt = performance.now()));

/**
 * Whether the reader is about to press a button in `region`, whose rows must then not move.
 * @param {Element} region
 */
function isAimedAt(region) {
  return performance.now() - pointerMovedAt < AIM_MS && region.querySelector("form button:hover") !== null;
}

/** @param {Document} page */
function fleetOf(page) {
  return page.querySelector("[data-fleet]")?.getAttribute("data-fleet");
}

async function refresh() {
  const headers = { "x-live-update": "1" };
  const response = await fetch(location.href, { headers, redirect: "manual", signal: AbortSignal.timeout(15_000) });
  if (!response.ok) return response.status >= 500 ? "Reconnecting…" : "Out of date: reload";
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  // Another tab has switched fleets, and this page must not show one fleet under another's name.
  if (fleetOf(fresh) !== fleetOf(document)) return "Out of date: reload";
  document.title = fresh.title;
  for (const region of document.querySelectorAll("[data-live]")) {
    const update = fresh.getElementById(region.id);
    if (update && !isAimedAt(region)) patch(region, update);
  }
  return "Live";
}

/** @param {HTMLElement} indicator */
async function keepLive(indicator) {
  let state = "Live";
  let pause = REFRESH_MS;
  while (true) {
    if (indicator.textContent !== state) indicator.textContent = state;
    indicator.classList.toggle("ok", state === "Live");
    indicator.hidden = false;
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (document.hidden) await new Promise((resolve) => addEventListener("visibilitychange", resolve, { once: true }));
    const start = performance.now();
    state = await refresh().catch(() => "Reconnecting…");
    // A server that is slow to answer is asked less often.
    const took = performance.now() - start;
    pause = Math.min(Math.max(10 * took, REFRESH_MS), LONGEST_PAUSE_MS);
  }
}

/** @param {HTMLElement} button */
async function copy(button) {
  const source = button.parentElement?.querySelector("pre, code");
  if (!source) return;
  try {
    await navigator.clipboard.writeText(source.textContent ?? "");
    button.textContent = "Copied";
  } catch {
    // Browsers give the clipboard only to https and loopback pages.
    getSelection()?.selectAllChildren(source);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

/** @param {HTMLButtonElement} button */
function tickPreset(button) {
  const verbs = button.value.split(",");
  for (const box of button.form?.querySelectorAll("input") ?? []) {
    if (box.name !== "verb") continue;
    box.checked = verbs.includes(box.value) || (button.name === "add_preset" && box.checked);
  }
}

document.addEventListener("click", (event) => {
  const button = event.target instanceof Element && event.target.closest("button");
  if (!button) return;
  if (button.classList.contains("copy")) copy(button);
  if (button.name === "preset" || button.name === "add_preset") {
    event.preventDefault();
    tickPreset(button);
  }
});

// The server carries a form out once, but a key is shown only in the first answer, which a second click would replace.
let sentAt = -Infinity;
addEventListener("submit", (event) => {
  if (!(event.target instanceof HTMLFormElement) || event.target.method !== "post") return;
  if (event.timeStamp - sentAt < RESEND_MS) event.preventDefault();
  else sentAt = event.timeStamp;
});

// Some browsers keep even an uncacheable page for the Back button, and would show it after a sign-out.
addEventListener("pageshow", (event) => {
  if (event.persisted && fleetOf(document)) location.replace(location.href);
});

// The message about what a form achieved is shown only briefly, since the live page may soon contradict it.
const done = document.getElementById("done");
if (done) {
  const address = new URL(location.href);
  address.searchParams.delete("done");
  history.replaceState(null, "", address);
  setTimeout(() => (done.style.visibility = "hidden"), 10_000);
}

document.documentElement.classList.add("scripted");
const indicator = document.getElementById("live");
if (indicator && document.querySelector("[data-live]")) keepLive(indicator);
