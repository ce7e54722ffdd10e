// The list of sessions, in the server's order.

import * as address from "./address.js";
import { h } from "./dom.js";
import { count, empty, number, title } from "./parts.js";

const QUIET = 15; // seconds of silence that are worth a mention
const [SILENCE, RESET, ALERT] = [1, 2, 3];
const group = (row) => (row.closed ? "Closed" : row.trouble >= RESET ? "Needs attention" : row.trouble ? "Silent" : "Open");
const keyOf = (row) => `${row.number} ${row.session}`;

export function sessions(view) {
  const { listing: { rows }, detail, now } = view;
  // The list is one stop for the Tab key; the arrow keys move within it.
  const open = detail && keyOf(detail.row);
  const keys = rows.map(keyOf);
  const stop = [document.activeElement.dataset.key, open].find((key) => keys.includes(key)) ?? keys[0];
  const grouped = !address.get("sort");
  return [
    address.filtered() && h("p.chosen", h("span", filters()), h("a", { href: address.link(address.cleared([...address.FILTERS, "page"])) }, "Clear")),
    rows.map((row, place) => [
      grouped && (place === 0 || group(row) !== group(rows[place - 1])) && h("h2", group(row)),
      entry(row, now, keyOf(row) === open, keyOf(row) === stop),
    ]),
    rows.length ? pager(view.listing) : nothing(view),
  ];
}

const filters = () => address.FILTERS.filter(address.get).map((name) => `${name}: ${address.get(name)}`).join(", ");

export function nothing({ behind }) {
  if (behind) return empty("None in what has been read so far.");
  return empty(address.get("search")?.trim() || address.filtered() ? "No session matches." : "No sessions yet. They appear as soon as someone speaks.");
}

export function pager({ rows, first, matches, page_size }) {
  const page = first / page_size;
  const turn = (by, text) => h("a", { href: address.link({ page: page + by || null }) }, text);
  return matches > rows.length && h(
    "p.pager",
    h("span", page > 0 && turn(-1, "‹ Previous")),
    h("span", `${number(first + 1)}–${number(first + rows.length)} of ${number(matches)}`),
    h("span", first + rows.length < matches && turn(1, "Next ›")),
  );
}

function badge({ trouble, alert, resets }) {
  if (trouble === RESET) return h("span.tag.reset", count(resets, "reset"));
  return (trouble === ALERT || trouble === SILENCE) && h(trouble === ALERT ? "span.tag.alarm" : "span.tag.deviation", alert);
}

function entry(row, now, open, stop) {
  const seconds = now && row.heard && !row.closed ? Math.floor(now - row.heard) : 0;
  const quiet = seconds >= QUIET && `quiet ${seconds < 120 ? `${seconds} s` : `${Math.floor(seconds / 60)} min`}`;
  return h(
    "a.row",
    { href: address.sessionLink(row), class: row.trouble === ALERT && "alerted", "data-key": keyOf(row), "aria-current": open, tabindex: stop ? 0 : -1 },
    h("b", title(row)),
    badge(row),
    h("span.last", { dir: "auto" }, row.text),
    h("small.facts", [count(row.units, "unit"), quiet, row.state].filter(Boolean).join(" · ")),
  );
}
