// The figures across sessions.

import { filterLink } from "./address.js";
import { h } from "./dom.js";
import { bar, card, count, empty, number, percent, rate, tabs } from "./parts.js";

const LEADERS = 10;

export function overview({ overview: all, samples, now }) {
  const { tally } = all;
  return [
    tabs(),
    h(
      "dl.tiles",
      tile("Open sessions", link({ status: "open" }, number(all.open)), `${number(all.closed)} closed`),
      tile("With an alert", link({ status: "alerted" }, number(all.alerted)), all.silent ? `and ${number(all.silent)} only silent` : "of the open sessions", all.alerted > 0 && "alarming"),
      tile("Next act predicted", percent(tally.first, tally.scored), `${percent(tally.three, tally.scored)} in the first three`),
      tile("Resets", link({ resets: 1, sort: "resets" }, rate(tally.resets, tally.units)), `of ${count(tally.units, "unit")}`),
      tile("Deviations", rate(tally.deviations, tally.units), `${rate(tally.uncertain, tally.units)} uncertain`),
    ),
    h("div.cards", hits(all.acts), h("div.stack", alerts(all.alerts), resets(all.resets)), now !== null && [throughput(samples), latency(samples)]),
  ];
}

const link = (filters, content) => h("a", { href: filterLink(filters) }, content);
const tile = (name, value, note, kind) => h("div.card", { class: kind }, h("dt", name), h("dd.figure", value), h("dd", note));
const rounded = (value) => number(Number(value.toPrecision(value < 100 ? 2 : 3)));

function throughput(samples) {
  const now = samples.length > 0 && `${rounded(samples.at(-1).rate)} units a second`;
  return card("throughput", "Throughput", now, chart(samples, "/s", (sample) => sample.rate));
}

function latency(samples) {
  const busy = samples.findLast((sample) => sample.latency_max > 0);
  const now = busy && `mean ${rounded(busy.latency_mean * 1e3)} ms, longest ${rounded(busy.latency_max * 1e3)} ms (pale)`;
  return card("latency", "Latency", now, chart(samples, " ms", (sample) => sample.latency_max * 1e3, (sample) => sample.latency_mean * 1e3));
}

/** One area for each measure, over the heartbeats. The first measure is the largest. */
function chart(samples, unit, ...measures) {
  if (samples.length < 2) return empty("Waiting for the node's heartbeats.");
  const start = samples[0].time;
  const span = samples.at(-1).time - start;
  const top = Math.max(...samples.map(measures[0])) || 1;
  const areas = measures.map((measure, place) => {
    const points = samples.map((sample) => `${(100 * (sample.time - start)) / span},${100 - (98 * measure(sample)) / top}`).join(" ");
    return h(place === measures.length - 1 ? "g" : "g.pale", h("path.area", { d: `M0,100 ${points} 100,100` }), h("path.curve", { d: `M${points}` }));
  });
  return [
    h("p.axis", `${rounded(top)}${unit}`),
    h("svg.chart", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true }, areas),
    h("p.axis", h("span", span < 120 ? `${Math.round(span)} s ago` : `${Math.round(span / 60)} min ago`), h("span", "now")),
  ];
}

function table(heads, rows, nothing) {
  if (!rows.length) return empty(nothing);
  return h("table", h("thead", h("tr", heads.map((head) => h("th", head)))), h("tbody", rows.map((row) => h("tr", row.map((cell) => h("td", cell))))));
}

function hits(acts) {
  const rows = Object.entries(acts).filter(([, { scored }]) => scored).sort(([, a], [, b]) => b.scored - a.scored).slice(0, LEADERS).map(([act, { first, three, scored }]) => [
    link({ act, sort: "act" }, act), bar(three / scored, first / scored), percent(first, scored), percent(three, scored), number(scored),
  ]);
  return card("hits", "Hit rates", "of the commonest acts", table(["Act", "", "First", "In three", "Units"], rows, "No prediction has been scored yet."));
}

function resets(moves) {
  const rows = moves.map(([origin, act, target, times]) => [origin, link({ origin, act }, h("span.tag.reset", act)), target, number(times)]);
  return card("resets", "What forces a reset", null, table(["In state", "Act", "Goes on from", "Times"], rows, "Every unit has fitted the flow."));
}

function alerts(names) {
  const rows = Object.entries(names).map(([alert, times]) => [link({ alert }, h("span.tag.alarm", alert)), number(times)]);
  return card("raised", "Alerts raised", null, table(["Rule", "Times"], rows, "None."));
}
