// Looks for units within a session. Each control's name is its field in the address.

import * as address from "./address.js";
import { h } from "./dom.js";
import { number } from "./parts.js";

const FACETS = { speakers: "Speaker", acts: "Act", arguments: "Argument", verdicts: "Verdict" };

export function finder({ facets, matches, graph }) {
  const jump = (id, unit, label, sign) => h("button", { id, "data-unit": unit, disabled: unit == null, "aria-label": label, title: label }, sign);
  return h(
    "div.controls.finder", { role: "search" },
    h("input", { name: "find", type: "search", value: address.get("find") ?? "", maxlength: 300, placeholder: "Find words", "aria-label": "Find in this session", autocomplete: "off", spellcheck: "false" }),
    Object.entries(FACETS).map(([name, label]) => menu(name, label, facets[name], name === "acts" ? graph?.descriptions : null)),
    h("label.tick", box("only", "true"), "Only matches"),
    h("p.sum", { role: "status" }, matches && (matches.count ? `${matches.place ? `${number(matches.place)} of ` : ""}${number(matches.count)} ${matches.count === 1 ? "match" : "matches"}` : "No match")),
    jump("previous-match", matches?.previous, "Previous match (Shift+N)", "↑"),
    jump("next-match", matches?.next, "Next match (N)", "↓"),
  );
}

const box = (name, value) => h("input", { type: "checkbox", name, value, checked: address.getAll(name).includes(value) });

function menu(name, label, counts, descriptions) {
  const chosen = address.getAll(name);
  const values = [...new Set([...Object.keys(counts), ...chosen])].sort();
  const notes = new Map(Object.entries(descriptions ?? {}));
  const option = (value) => h("label.tick", { "data-key": value }, box(name, value), h("span", h("b", value || "(no name)"), " ", h("small", notes.get(value))), h("small", number(Object.hasOwn(counts, value) ? counts[value] : 0)));
  return h(
    "details", { "data-key": name, class: chosen.length > 0 && "active" },
    h("summary", chosen.length === 1 ? chosen[0] || label : label, chosen.length > 1 && ` (${chosen.length})`),
    h("div.menu", values.length ? values.map(option) : h("p.empty", "None in this session.")),
  );
}
