// Draws the wires of the fleet's picture between boxes that the server has placed and lit.

/** @typedef {{ from: Element, to: Element, kind: "branching" | "feeding" | "handoff" | "acting" }} Wire */
/** @typedef {{ left: number, right: number, bottom: number, y: number }} Edges */

/** How far a wire that returns to its own column swings out, at least and at most. */
const SWING = { least: 18, most: 48 };
/** How far from a box's middle such a wire meets it, to keep clear of the others. */
const OFF_MIDDLE = 12;
const ARROW = 4;

/**
 * The boxes whose ids an attribute of `box` lists. One that the page leaves out gets no wire.
 * @param {Element} box
 * @param {string} attribute
 */
function listedIn(box, attribute) {
  const ids = box.getAttribute(attribute)?.split(" ") ?? [];
  return ids.flatMap((id) => document.getElementById(id) ?? []);
}

function findWires() {
  /** @type {Wire[]} */
  const wires = [];
  for (const from of document.querySelectorAll(".way-in")) {
    for (const to of from.nextElementSibling?.children ?? []) wires.push({ from, to, kind: "branching" });
  }
  for (const from of document.querySelectorAll(".branch")) {
    for (const to of listedIn(from, "data-to")) wires.push({ from, to, kind: "feeding" });
  }
  for (const from of document.querySelectorAll(".endpoint")) {
    for (const to of listedIn(from, "data-to")) wires.push({ from, to, kind: "acting" });
    for (const to of listedIn(from, "data-hands-to")) wires.push({ from, to, kind: "handoff" });
  }
  return wires;
}

/**
 * @param {Element} box
 * @param {DOMRect} frame
 * @returns {Edges}
 */
function measure(box, frame) {
  const { left, right, top, bottom } = box.getBoundingClientRect();
  const y = (top + bottom) / 2 - frame.top;
  return { left: left - frame.left, right: right - frame.left, bottom: bottom - frame.top, y };
}

/**
 * From one column to the next.
 * @param {Edges} from
 * @param {Edges} to
 */
function across(from, to) {
  const middle = (from.right + to.left) / 2;
  return `M${from.right} ${from.y} C${middle} ${from.y} ${middle} ${to.y} ${to.left} ${to.y}`;
}

/**
 * Down from a webhook to a rule that a phone shows indented under it.
 * @param {Edges} from
 * @param {Edges} to
 */
function elbow(from, to) {
  const x = (from.left + to.left) / 2;
  return `M${x} ${from.bottom} V${to.y - 6} q0 6 6 6 H${to.left}`;
}

/**
 * Out to the right and back, with an arrow, since the columns do not give its direction.
 * @param {Edges} from
 * @param {Edges} to
 */
function around(from, to) {
  const downwards = to.y < from.y ? -1 : 1;
  const start = from.y + downwards * OFF_MIDDLE;
  const end = to.y - downwards * OFF_MIDDLE;
  const x = to.right + Math.min(SWING.least + Math.abs(end - start) / 12, SWING.most);
  const curve = `M${from.right} ${start} C${x} ${start} ${x} ${end} ${to.right + ARROW} ${end} H${to.right + 1}`;
  return `${curve} m${ARROW} ${-ARROW} l${-ARROW} ${ARROW} l${ARROW} ${ARROW}`;
}

/**
 * @param {Wire} wire
 * @param {DOMRect} frame
 */
function shapeOf(wire, frame) {
  const from = measure(wire.from, frame);
  const to = measure(wire.to, frame);
  if (to.left > from.right) return across(from, to);
  return wire.kind === "branching" ? elbow(from, to) : around(from, to);
}

/**
 * A wire is lit if it leads from what the chosen key holds to what it could touch.
 * @param {Wire} wire
 */
function lightOf({ from, to }) {
  if (from.matches(".even")) return "even";
  return from.matches(".own") && to.matches(".own, .touched") ? "lit" : "safe";
}

function drawWires() {
  const canvas = document.getElementById("wires");
  if (!canvas) return;
  const frame = canvas.getBoundingClientRect();
  const paths = findWires().map((wire) => {
    const path = document.createElementNS("http://www.w3.org/2000/svg", "path");
    path.setAttribute("d", shapeOf(wire, frame));
    path.classList.add(wire.kind, lightOf(wire));
    return path;
  });
  canvas.replaceChildren(...paths);
  // Lit wires come last, so that no other covers them.
  canvas.append(...canvas.querySelectorAll(".lit"));
}

const islands = document.getElementById("islands");
if (islands) {
  new ResizeObserver(drawWires).observe(islands);
  new MutationObserver(drawWires).observe(islands, { subtree: true, childList: true, attributes: true, characterData: true });
}
