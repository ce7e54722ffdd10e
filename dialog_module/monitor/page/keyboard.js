// The keys. None is taken from a control that has its own use for it.

import * as address from "./address.js";

const STEPS = { j: 1, k: -1, ArrowDown: 1, ArrowUp: -1 };
const one = (selector) => document.querySelector(selector);

/** `whenDrawn` holds back an action until the page shows what was just typed. */
export function listenToKeys(search, player, whenDrawn) {
  const jump = (back) => () => whenDrawn(() => one(back ? "#previous-match" : "#next-match")?.click());

  function inSearch({ key }) {
    if (key === "ArrowDown") return () => whenDrawn(() => one(".row")?.focus());
    if (key === "Enter") return () => whenDrawn(() => one(".row") && (one(".row").click(), one("main").focus()));
    return key === "Escape" && !search.value && (() => one("main").focus());
  }

  function inField({ key, target, shiftKey }) {
    if (key === "Enter" && target.name === "find") return jump(shiftKey);
    return key === "Escape" && (target.type !== "search" || !target.value) && (() => one("main").focus());
  }

  function elsewhere({ key, target }) {
    if (key === "/") return () => showList(() => (search.focus(), search.select()));
    if (key === "Escape") return one("details[open]") ? closeMenu : () => address.go(one(".back") ? address.listLink() : "");
    if (key in STEPS && target.matches(".state")) return () => walk(".state", STEPS[key]);
    if (key in STEPS && (key.length === 1 || target.matches(".row"))) return () => showList(() => walk(".row", STEPS[key]));
    if (!player.present) return null;
    if (key === "f") return () => one("[name=find]").select();
    if (key === "n" || key === "N") return jump(key === "N");
    if (key === "End") return () => player.seek(address.LATEST);
    if (key === " " && !target.matches("button, summary, [type=checkbox]")) return () => player.toggle();
    return (key === "ArrowLeft" || key === "ArrowRight") && (() => player.move(key === "ArrowLeft" ? -1 : 1));
  }

  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const typing = event.target.matches("select, [type=search], [type=number]");
    const action = (event.target === search ? inSearch : typing ? inField : elsewhere)(event);
    if (action) {
      event.preventDefault();
      action();
    }
  });
}

function closeMenu() {
  one("details[open] summary").focus();
  one("details[open]").open = false;
}

/** On a narrow screen an open session hides the list. */
function showList(then) {
  if (!one("nav").offsetParent) {
    document.body.classList.remove("opened");
    address.go(address.listLink());
  }
  then();
}

function walk(selector, step) {
  const all = [...document.querySelectorAll(selector)];
  const from = all.includes(document.activeElement) ? document.activeElement : all.find((item) => item.hasAttribute("aria-current"));
  all[from ? all.indexOf(from) + step : 0]?.focus();
}
