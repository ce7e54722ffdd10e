// The sessions as a table, to filter, sort and save.

import * as address from "./address.js";
import { h } from "./dom.js";
import { count, date, number, readable, tabs, title } from "./parts.js";
import { nothing, pager } from "./sessions.js";

const STATUSES = [["open", "open"], ["alerted", "open, with an alert"], ["closed", "closed"]];

export function table(view) {
  const { listing, overview } = view;
  const act = address.get("act");
  const columns = [
    ["session", "Session", (row) => [h("a", { href: address.sessionLink(row) }, title(row)), !row.closed && [" ", h("span.tag.open", "open")]]],
    view.wall_clock && ["began", "Began", (row) => date(row.began)],
    ["units", "Units", (row) => number(row.units)],
    act && ["act", act, (row) => number(row.acts)],
    ["resets", "Resets", (row) => number(row.resets)],
    ["alerts", "Alerts", (row) => Object.entries(row.alerts).map(([name, times]) => [h("span.tag.reset", name, times > 1 && ` ×${times}`), " "])],
    ["agreed", "Agreed", (row) => soughtFirst(row.agreed).map(([name, value]) => h("span.pair", h("small", name), " ", h("bdi", readable(value)), " "))],
  ].filter(Boolean);
  return [
    tabs(),
    h(
      "div.controls.filters",
      choice("status", "Status", STATUSES),
      choice("alert", "Alert", Object.keys(overview.alerts).map((name) => [name, name])),
      choice("act", "Has the act", Object.keys(overview.acts).map((name) => [name, name])),
      h("label", "Resets, at least", field("resets", { type: "number", min: 0, max: 1e9 })),
      h("label", "Agreed", field("agreed", { type: "search", maxlength: 300, placeholder: "name or value" })),
      h("p.sum", count(listing.matches, "session"), address.get("origin") && ` with a reset in ${address.get("origin")}`),
      h("a.button", { href: `sessions.csv?${address.query()}`, download: "sessions.csv" }, "Save as CSV"),
    ),
    h(
      "section.card.results",
      h(
        "table",
        h("thead", h("tr", columns.map(([key, name]) => heading(key, name)))),
        h("tbody", listing.rows.map((row) => h("tr", columns.map(([key, , cell]) => h(`td.by-${key}`, cell(row)))))),
      ),
      listing.rows.length ? pager(listing) : nothing(view),
    ),
  ];
}

const field = (name, attributes) => h("input", { name, value: address.get(name) ?? "", autocomplete: "off", ...attributes });

function soughtFirst(agreed) {
  const sought = (pair) => pair.join("=").toLowerCase().includes((address.get("agreed") ?? "").toLowerCase().split(" ")[0]);
  return Object.entries(agreed).sort((a, b) => sought(b) - sought(a));
}

function choice(name, label, options) {
  const chosen = address.get(name) ?? "";
  const all = [["", "any"], ...options];
  if (!all.some(([value]) => value === chosen)) all.push([chosen, chosen]);
  return h("label", label, h("select", { name }, all.map(([value, text]) => h("option", { value, selected: value === chosen }, text))));
}

function heading(key, name) {
  const [sorted, reverse] = [address.get("sort") === key, address.get("reverse") === "true"];
  const rising = ["session", "agreed"].includes(key) !== reverse;
  const href = address.link({ sort: key, reverse: sorted && !reverse ? true : null, page: null });
  return h(`th.by-${key}`, { "aria-sort": sorted && (rising ? "ascending" : "descending") }, h("a", { href }, name));
}
