// Keeps the moment in sight without fighting a reader who scrolls, and says which blocks of a transcript are wanted.

import * as address from "./address.js";

const one = (selector) => document.querySelector(selector);
const top = (element) => element.getBoundingClientRect().top;
const shown = new WeakMap(); // what was last brought into sight in each box

function inSight(element, box, margin = 0) {
  const [inner, outer] = [element.getBoundingClientRect(), box.getBoundingClientRect()];
  return inner.bottom > outer.top - margin && inner.top < outer.bottom + margin;
}

export function blocksInSight() {
  const box = one(".transcript .scroll");
  return box ? [...box.querySelectorAll(".block")].filter((block) => inSight(block, box, box.clientHeight)).map((block) => block.dataset.key) : [];
}

/** Blocks change their height as they are filled, so the first unit in sight is held where it was. */
export function keepingPlace(redraw) {
  const old = one(".transcript .scroll");
  const anchor = old && [...old.querySelectorAll(".unit")].find((unit) => inSight(unit, old));
  const before = anchor && top(anchor) - top(old);
  const atEnd = old && old.scrollHeight - old.scrollTop - old.clientHeight < 40;
  redraw();
  const box = one(".transcript .scroll");
  if (!box) return;
  if (anchor?.isConnected) box.scrollTop += top(anchor) - top(box) - before;
  const current = one(".unit[aria-current]");
  const following = [null, String(address.LATEST)].includes(address.get("unit")) && box.dataset.latest === "true";
  if (following && (atEnd || shown.get(box) !== address.query())) box.scrollTop = box.scrollHeight;
  if (following) shown.set(box, address.query());
  else reveal(box, current, `${current?.dataset.unit} ${address.query()}`);
  reveal(one(".sheet"), one(".state.current"), one(".state.current"));
  reveal(one(".plan .scroll"), [...document.querySelectorAll(".leaf")].at(-1), current?.dataset.unit);
}

/** For a reader who has scrolled away, and asks for the moment that the page is at already. */
export function backToMoment() {
  shown.delete(one(".transcript .scroll"));
  keepingPlace(() => {});
}

/** Brings an element to the middle of its box, once for each `reason`, unless all of it is in sight. */
function reveal(box, element, reason) {
  if (!box || !element || shown.get(box) === reason) return;
  shown.set(box, reason);
  const [inner, outer] = [element.getBoundingClientRect(), box.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom) box.scrollTop += inner.top - outer.top - Math.max(0, outer.height - inner.height) / 2;
}
