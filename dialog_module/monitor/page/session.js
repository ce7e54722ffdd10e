// One session: its heading, and the cards beside the transcript, which show how things stood at the moment.

import { listLink } from "./address.js";
import { h } from "./dom.js";
import { finder } from "./finder.js";
import { flow } from "./graph.js";
import { bar, card, count, date, empty, percent, readable, title } from "./parts.js";
import { transcript } from "./transcript.js";

const ENDINGS = { close: "closed", idle: "idled out", end: "ended", shutdown: "closed at shutdown", lost: "gone from the node" };
const back = () => h("a.back", { href: listLink() }, "‹ All sessions");

export const unknown = (name, { behind }) => [
  h("div.heading", back(), h("h2.title", name)),
  empty(behind ? "This session has not been read yet." : "The monitor knows no such session. It appears here if it begins."),
];

export function session(view, chosenState) {
  const { detail } = view;
  const { row, model, tally, banner } = detail;
  const facts = [
    date(row.began), model, count(row.units, "unit"), count(tally.deviations, "deviation"), count(tally.resets, "reset"),
    tally.scored > 0 && `${percent(tally.first, tally.scored)} predicted, ${percent(tally.three, tally.scored)} in three`,
  ];
  return [
    h(
      "div.heading", back(), h("h2.title", title(row)),
      h(row.closed ? "span.tag" : "span.tag.open", ENDINGS[row.closed] ?? "open"),
      h("p.facts", facts.filter(Boolean).join(" · ")),
    ),
    banner && h("p.banner", { role: "alert" }, h("span.tag.alarm", banner.name), " ", banner.message, " ", banner.unit != null && h("button.link", { "data-unit": banner.unit }, `At unit ${banner.unit}.`)),
    finder(detail),
    h(
      "div.session", { "data-key": `${row.number} ${row.session}` },
      transcript(view), flow(detail, chosenState), h("div.stack", next(detail), agreed(detail.snapshot), plan(detail.plan)),
    ),
  ];
}

function next({ expected, moment, row }) {
  const bars = expected.map(({ act, p }) => h("li", h("span", act), h("span", percent(p)), bar(p)));
  return card(
    "next", "Next act", null,
    bars.length ? h("ol", bars) : empty(row.closed ? "The session has ended." : "No prediction is at hand."),
    moment?.line.rank >= 0 && h("p.result", result(moment.line)),
  );
}

function result({ unit: { event, predicted }, rank }) {
  if (!rank) return [h("span.tag.deviation", "miss"), " Last time: expected ", h("b", predicted[0].act), ", heard ", h("b", event.act), "."];
  const place = rank === 1 ? "first" : `choice ${rank}`;
  return [h("span.tag.open", "hit"), " Last time: ", h("b", event.act), ` was ${place}, at ${percent(predicted[rank - 1].p)}.`];
}

const pairs = (agreed) => h("dl", Object.entries(agreed).map(([name, value]) => [h("dt", name), h("dd", { dir: "auto" }, readable(value))]));

function agreed(snapshot) {
  if (!snapshot) return card("agreed", "Agreed", null, empty("Not known for this moment."));
  const others = snapshot.memory.filter(({ status }) => status === "proposed" || status === "rejected").slice(-6);
  const notes = [
    others.map(({ status, name, value, normal }) => h(`li.${status}`, h("span", status), ` ${name} `, h("bdi", normal ? readable(normal) : value))),
    snapshot.questions.slice(-3).map(({ act, concept, unit }) => h("li", h("span", "unanswered"), ` ${act} ${concept} (unit ${unit})`)),
  ].flat();
  const matters = snapshot.matters.length ? snapshot.matters : [{ agreed: snapshot.agreed }];
  const settled = matters.map(({ topic, booked, agreed: values }) => [(topic || booked) && h("h4", topic, " ", booked && h("span.tag.open", "booked")), pairs(values)]);
  return card("agreed", "Agreed", null, matters.some((matter) => Object.keys(matter.agreed).length) ? settled : empty("Nothing."), notes.length > 0 && h("ul", notes));
}

function plan(tree) {
  const parts = tree?.children;
  return card("plan", "Plan", null, parts ? h("div.scroll", { tabindex: 0, role: "group", "aria-label": "Plan steps" }, parts.map(branch)) : empty(tree ? "Nothing yet." : "Not known."));
}

function branch({ kind, name, children = [], unit, repaired }) {
  if (kind === "unit") return h("span.leaf", { class: repaired && "repaired", "data-unit": unit }, h("small", unit), ` ${name}`);
  if (kind === "deviation") return h("span.aside", children.map(branch));
  return h(`div.branch.${kind}`, h("h4", name, repaired && h("small", " repaired")), children.map(branch));
}
