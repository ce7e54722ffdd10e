// Asks the server for the view that the address names, draws it, and asks again.

import * as address from "./address.js";
import { update } from "./dom.js";
import { listenToKeys } from "./keyboard.js";
import { overview } from "./overview.js";
import { title } from "./parts.js";
import { Player } from "./player.js";
import { blocksInSight, keepingPlace } from "./scrolling.js";
import { session, unknown } from "./session.js";
import { sessions } from "./sessions.js";
import { showStatus } from "./status.js";
import { table } from "./table.js";

const [LIVE_MS, IDLE_MS, LATE_MS, PATIENCE_MS] = [400, 2000, 4000, 60000];
const REST = 3; // times as long as the server took, so that a costly search leaves it time to read

const main = document.querySelector("main");
const search = document.getElementById("search");
const player = new Player();
const states = { pointed: null, pinned: null };
const waiting = [];
let view = null;
let asked = null;
let drawn = "";
let wake = null;

const request = () => [address.query(), ...blocksInSight().map((block) => `blocks=${block}`)].join("&");
const hurry = () => request() !== asked && wake?.();

/** Runs an action that depends on the view, once the view is that of the address. */
function whenDrawn(action) {
  waiting.push(action);
  wake?.();
}

function draw() {
  const name = address.get("session");
  const { detail, overview: { alerted } } = view;
  const arrived = document.body.classList.contains("opened") !== Boolean(name);
  document.title = `${alerted ? `(${alerted}) ` : ""}${name ? `${detail ? title(detail.row) : name} · ` : ""}Dialogue monitor`;
  document.body.classList.toggle("opened", Boolean(name));
  if (search.value !== (address.get("search") ?? "")) search.value = address.get("search") ?? "";
  update(document.getElementById("sessions"), sessions(view));
  const content = detail ? session(view, states.pointed ?? states.pinned) : name ? unknown(name, view) : address.get("view") ? table(view) : overview(view);
  keepingPlace(() => update(main, content));
  if (arrived) {
    scrollTo(0, 0);
    if (!document.activeElement.getClientRects().length || document.activeElement === document.body) main.focus({ preventScroll: true });
  }
}

async function refresh() {
  const fields = address.query();
  const late = setTimeout(() => showStatus("late", view), LATE_MS);
  let text;
  try {
    const response = await fetch(`view?${asked}`, { signal: AbortSignal.timeout(PATIENCE_MS) });
    if (!response.ok) return showStatus(response.status, view);
    text = await response.text();
  } catch {
    return showStatus("offline", view);
  } finally {
    clearTimeout(late);
  }
  if (fields !== address.query()) return;
  view = JSON.parse(text);
  showStatus(view.status, view);
  if (fields + text !== drawn) draw();
  drawn = fields + text;
  player.show(view);
  while (waiting.length && fields === address.query()) waiting.shift()();
}

function choose(how, element) {
  const state = element?.closest(".state")?.dataset.key ?? null;
  if (state === states[how] || (how === "pinned" && element.closest(".ways"))) return;
  states[how] = state;
  queueMicrotask(draw); // the focus also moves while the page is being drawn
}

/** A control's name is its field in the address. Looking for something else starts again at the first match. */
function adopt({ target }) {
  const { name, type, value } = target;
  if (!name) return;
  const ticked = () => [...document.getElementsByName(name)].filter((box) => box.checked).map((box) => box.value);
  const restart = name === "only" ? {} : target.closest(".finder") ? { unit: null } : { page: null };
  if (target.checkValidity()) address.amend({ [name]: type === "checkbox" ? ticked() : value, ...restart });
}

function click({ target }) {
  for (const menu of document.querySelectorAll("details[open]")) if (!menu.contains(target)) menu.open = false;
  const unit = target.closest("[data-unit]")?.dataset.unit;
  if (unit && getSelection().isCollapsed) player.seek(Number(unit));
}

main.addEventListener("pointerover", ({ target }) => choose("pointed", target));
main.addEventListener("pointerleave", () => choose("pointed", null));
main.addEventListener("focusin", ({ target }) => choose("pinned", target));
main.addEventListener("scroll", hurry, true);
document.addEventListener("input", adopt);
document.addEventListener("click", click);
document.addEventListener("visibilitychange", () => wake?.());
address.listenToAddress(() => {
  states.pinned = null;
  hurry();
});
listenToKeys(search, player, whenDrawn);

for (;;) {
  const started = performance.now();
  asked = request();
  await refresh().catch(reportError);
  if (request() !== asked) continue;
  const pause = document.hidden || view?.status === "recording" ? IDLE_MS : LIVE_MS;
  await new Promise((resolve) => setTimeout((wake = resolve), Math.max(pause, Math.min(REST * (performance.now() - started), IDLE_MS))));
}
