// The flow, with the path that a session took. The arcs out of one state are picked out, and their acts listed.

import { h } from "./dom.js";
import { HEIGHT, LONGEST_NAME, layout, route } from "./layout.js";
import { card, empty } from "./parts.js";

const KINDS = ["arc", "exit", "taken", "forced"];

export const allowed = ({ arcs }, state) => arcs.filter(([source]) => source === state || source === "*");

/** `chosen` is the state that is pointed at or was clicked, if there is one. */
export function flow({ graph, moment, row }, chosen) {
  if (!graph) return card("flow", "Flow", null, empty("The node has not told its flow yet."));
  const sheet = layout(graph);
  const current = moment?.line.unit.event.flow.state ?? (row.units ? null : graph.start);
  const shown = sheet.places.has(chosen) ? chosen : current;
  const moves = (moment?.path ?? []).filter(([from, to]) => sheet.places.has(from) && sheet.places.has(to));
  const visited = new Set(moves.flatMap(([from, to]) => [from, to]));
  const exits = allowed(graph, shown);
  const width = 2 * (sheet.half + sheet.side);
  const arc = (kind, source, target) => h(`path.${kind}`, { d: route(sheet, source, target, kind === "forced"), "marker-end": `url(#${kind})` });
  const stop = sheet.places.has(shown) ? shown : graph.start; // of the Tab key
  const drawing = h(
    "svg.graph",
    { viewBox: `${-width / 2} 0 ${width} ${sheet.height}`, width, role: "group", "aria-label": "States" },
    h("defs", KINDS.map(arrowhead)),
    h("g", sheet.bands.map((band) => phase(band, width))),
    h("g", graph.arcs.map(([source, target]) => arc("arc", source, target))),
    h("g", exits.map(([source, target]) => arc("exit", source, target))),
    h("g", { class: chosen != null && "faded" }, moves.map(([from, to, forced]) => arc(forced ? "forced" : "taken", from, to))),
    h("g", [...sheet.places].map(([name, { y }]) => {
      const marks = { current: name === current, visited: visited.has(name), final: graph.final.includes(name), chosen: name === chosen };
      return state(name, y, sheet.half, marks, name === stop);
    })),
  );
  return card("flow", "Flow", legend(), h("div.sheet", drawing), shown != null && ways(shown, exits, graph.anywhere));
}

function arrowhead(kind) {
  const size = kind === "arc" ? 5 : 7;
  const shape = { viewBox: "0 0 8 8", refX: 6.5, refY: 4, markerWidth: size, markerHeight: size, markerUnits: "userSpaceOnUse", orient: "auto" };
  return h(`marker.${kind}`, { id: kind, ...shape }, h("path", { d: "M0,0 8,4 0,8z" }));
}

function phase({ name, top, height }, width) {
  return [h("rect.band", { x: -width / 2, y: top, width, height, rx: 8 }), h("text.phase", { x: -10, y: top + 14 }, name)];
}

function state(name, y, half, marks, stop) {
  const label = name === "*" ? "any state" : name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name;
  const box = (inset) => h("rect", { x: inset - half, y: y - HEIGHT / 2 + inset, width: 2 * (half - inset), height: HEIGHT - 2 * inset, rx: 7 - inset });
  const classes = Object.keys(marks).filter((mark) => marks[mark]).join(" ");
  return h(
    "g.state",
    { class: classes, "data-key": name, tabindex: stop ? 0 : -1, role: "img", "aria-label": name, "aria-current": marks.current },
    h("title", name), box(0), marks.final && box(2.5), h("text", { y: y + 4 }, label),
  );
}

function legend() {
  const sample = (kind, name) => h("span", h("svg.sample", { "aria-hidden": true }, h(`path.${kind}`, { d: "M0,4 H16" })), name);
  return [sample("taken", "taken"), sample("forced", "reset"), sample("exit", "allowed")];
}

function ways(name, exits, anywhere) {
  return h(
    "div.ways", { tabindex: 0, role: "group", "aria-label": "Allowed acts" },
    h("h4", "Allowed from ", h("b", name)),
    exits.length === 0 && empty("Nothing."),
    h("ul", exits.map(([, target, acts]) => h("li", acts.join(", "), " ", h("span", "→ ", h("b", target))))),
    anywhere.length > 0 && h("p", `Anywhere: ${anywhere.join(", ")}`),
  );
}
