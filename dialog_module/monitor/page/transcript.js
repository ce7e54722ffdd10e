// What was said, unit by unit, with how it was analysed. Blocks that are out of sight stay empty.

import { h } from "./dom.js";
import { allowed } from "./graph.js";
import { card, clock, empty, percent, readable } from "./parts.js";

const DOUBTS = { impossible: "cannot be", conflict: "conflicts with an earlier value" };
const MAX_EXPECTED = 6;
const OR = new Intl.ListFormat("en-GB", { type: "disjunction" });

export function transcript({ detail, wall_clock }) {
  const { lines, block_size, blocks, partials, facets, moment, graph, row } = detail;
  const speakers = Object.keys(facets.speakers);
  const speaker = (name) => h(`b.speaker.voice-${speakers.indexOf(name) % 4}`, name || "speaker");
  const at = moment?.line.unit.event.unit;
  const unit = ({ unit: { event, origin, time }, rank, matches, found, alerts, doubts }) =>
    h(
      `li.unit.${event.flow.verdict}`,
      { "data-key": event.unit, "data-unit": event.unit, "aria-current": event.unit === at, class: [matches && "match", event.unit > at && "later"].filter(Boolean).join(" ") },
      h("small.place", event.unit),
      h("p.said", time !== null && h("time", clock(time, wall_clock)), speaker(event.speaker), h("span.speech", { dir: "auto" }, marked(event, found)), isExpired(event) && h("small", "(its words have expired)")),
      h("p.analysis", analysis(event, graph), verdict(event), outcome(rank)),
      normals(event.arguments),
      event.unit === at && explained(event, graph),
      event.flow.verdict === "reset" && h("p.note.why", reset(event, origin, graph)),
      doubts.map(doubted),
      alerts.map((alert) => h("p.note", h("span.tag.alarm", alert.name), " ", alert.message)),
    );
  const partial = (event) =>
    h("li.partial", h("small.place", "…"), h("p.said", speaker(event.speaker), h("span.speech", { dir: "auto" }, event.text)), h("p.analysis", guess(event)));
  const units = Array.from({ length: Math.ceil(lines / block_size) }, (_, block) => h("ol.block", { "data-key": block }, blocks[block]?.map(unit)));
  return card(
    "transcript", "Transcript", null,
    h(
      "div.scroll", { tabindex: 0, role: "group", "aria-label": "Units", "data-latest": at === moment?.last },
      (moment ? moment.first : row.units) > 0 && empty("The node no longer has the earlier units."),
      units, partials.length > 0 && h("ol", partials.map(partial)),
      lines + partials.length === 0 && !(row.units && !moment) && empty(moment ? "No unit matches." : "Nothing has been heard yet."),
    ),
  );
}

const isExpired = (event) => !event.text && (!event.alternatives.length || event.source.span[1] > 0);
const meaning = (act, graph) => (graph && Object.hasOwn(graph.descriptions, act) ? graph.descriptions[act] : null);

/** Spans count code points. An argument with no place of its own in the text follows it. */
function marked({ text, arguments: all }, found) {
  const signs = Array.from(text);
  const isFound = (place) => found.some(([from, to]) => from <= place && place < to);
  const piece = (from, to) => {
    const cuts = [...new Set([from, ...found.flat().filter((cut) => from < cut && cut < to), to])].sort((a, b) => a - b);
    return cuts.slice(1).map((end, n) => (isFound(cuts[n]) ? h("mark", signs.slice(cuts[n], end).join("")) : signs.slice(cuts[n], end).join("")));
  };
  const pieces = [];
  const others = [];
  let end = 0;
  for (const argument of all.toSorted((a, b) => (a.span?.[0] ?? 0) - (b.span?.[0] ?? 0))) {
    const [from, to] = argument.span ?? [-1, -1];
    if (from < end || to <= from || to > signs.length) {
      others.push(" ", labelled(argument, argument.value));
    } else {
      pieces.push(piece(end, from), labelled(argument, piece(from, to)));
      end = to;
    }
  }
  return [pieces, piece(end, signs.length), others];
}

const labelled = ({ name, negated }, text) => h("span.argument", { class: negated && "negated", "data-name": negated ? `not ${name}` : name }, text);

function normals(all) {
  const known = all.filter(({ normal, value }) => normal && normal !== value);
  return known.length > 0 && h("p.analysis.normals", known.map(({ name, normal, negated }) => h("span", `${name} ${negated ? "≠" : "="} `, h("bdi", readable(normal)))));
}

function analysis({ act, concept, confidence }, graph) {
  return [h("span.tag.act", { title: meaning(act, graph) }, act), concept && h("span.concept", concept), confidence > 0 && h("span", `${percent(confidence)} sure`)];
}

/** Only the moment's unit says this much. */
function explained({ act, concept, alternatives }, graph) {
  const others = alternatives.filter((other) => (other.act !== act || other.concept !== concept) && other.p >= 0.005);
  const named = (other) => (other.act === act ? (other.concept ? `concept ${other.concept}` : "no concept") : other.concept ? `${other.act} (${other.concept})` : other.act);
  return [
    meaning(act, graph) && h("p.note.meaning", meaning(act, graph)),
    others.length > 0 && h("p.analysis.others", `Or: ${others.map((other) => `${named(other)} ${percent(other.p)}`).join(", ")}`),
  ];
}

function guess({ act, confidence, complete, next = [] }) {
  return [`${act}? ${percent(confidence)}`, complete != null && `${percent(complete)} finished`, next.length > 0 && `then ${next[0].act}`].filter(Boolean).join(" · ");
}

function verdict({ flow, uncertain }) {
  if (flow.verdict === "reset") return h("span.tag.reset", "reset");
  return flow.verdict === "deviation" && h("span.tag.deviation", uncertain ? "uncertain" : "deviation");
}

const withRole = (label) => label.replace(/^(.+?): (.+)/, "$2 from $1");

function reset({ act, speaker, flow }, origin, graph) {
  const acts = graph && origin ? [...new Set(allowed(graph, origin).flatMap(([, , labels]) => labels))].map(withRole) : [];
  const listed = acts.length > MAX_EXPECTED ? [...acts.slice(0, MAX_EXPECTED - 1), `${acts.length - MAX_EXPECTED + 1} others`] : acts;
  const expected = graph && origin ? ["In ", h("b", origin), ` the flow expected ${OR.format(listed) || "nothing more"}, but `] : "The flow expected something else, but ";
  return [expected, h("b", act), ` came${speaker && ` from ${speaker}`}. It ${flow.state === origin ? "stays in" : "goes on from"} `, h("b", flow.state), "."];
}

function outcome(rank) {
  if (rank < 0) return null;
  return rank ? h("span.outcome.hit", rank === 1 ? "✓ predicted" : `✓ choice ${rank}`) : h("span.outcome", "not predicted");
}

function doubted({ argument, reason, candidates }) {
  return h("p.note", h("span.tag.deviation", "clarify"), ` This ${argument} ${DOUBTS[reason]}.`, candidates.length > 0 && ` Ask: ${candidates.join(" or ")}?`);
}
