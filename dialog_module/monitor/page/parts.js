// The small pieces that several views share.

import * as address from "./address.js";
import { h } from "./dom.js";

const NUMBER = new Intl.NumberFormat("en");
const TIME = new Intl.DateTimeFormat("en", { timeStyle: "medium", hourCycle: "h23" });
const DATE = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
const INTERVAL = /^(\.\.|[\dT-]+[-:][\dT:-]{2,})\/(\.\.|[\dT-]+[-:][\dT:-]{2,})$/;
const DURATION = /^P(?=T?\d)(?:(?<year>\d+)Y)?(?:(?<month>\d+)M)?(?:(?<day>\d+)D)?(?:T(?:(?<hour>\d+)H)?(?:(?<minute>\d+)M)?(?:(?<second>\d+)S)?)?$/;

export const number = (value) => NUMBER.format(value);
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const percent = (part, whole = 1) => (whole ? `${Math.round((100 * part) / whole)}%` : "–");
export const rate = (part, whole) => (part > 0 && part < whole / 10 ? `${((100 * part) / whole).toPrecision(2)}%` : percent(part, whole));
export const title = (row) => (row.number > 0 ? `${row.session} #${row.number + 1}` : row.session);
export const date = (seconds) => seconds && DATE.format(seconds * 1e3);
export const empty = (text) => h("p.empty", text);

/** A time of day, or a place in the audio. */
export function clock(seconds, wallClock) {
  if (wallClock) return TIME.format(seconds * 1e3);
  const [hours, minutes, rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map((value) => Math.floor(Math.max(value, 0)));
  const two = (value) => String(value).padStart(2, "0");
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(rest)}`;
}

/** A normal value, with an ISO 8601 duration or interval put in words. */
export function readable(normal) {
  const lengths = Object.entries(DURATION.exec(normal)?.groups ?? {}).filter(([, length]) => length);
  if (lengths.length > 0) return lengths.map(([unit, length]) => count(Number(length), unit)).join(" ");
  const [, from, to] = INTERVAL.exec(normal) ?? [];
  return !from ? normal : from === ".." ? `until ${to}` : to === ".." ? `from ${from}` : `${from} to ${to}`;
}

export function tabs() {
  const tab = (view, text) => h("a", { href: view ? address.link({ view }) : address.link(address.cleared(["view", "sort", "reverse", "page", ...address.FILTERS])), "aria-current": address.get("view") === view }, text);
  return h("div.heading", h("h2.title", "All sessions"), h("p.tabs", tab(null, "Overview"), tab("table", "Table")));
}

export function card(name, title, note, ...content) {
  return h(`section.card.${name}`, { "data-key": name, "aria-label": title }, h("h3", title, note && h("small", note)), content);
}

/** Shares from 0 to 1, each drawn over the one before. */
export function bar(...shares) {
  const fills = shares.map((share, place) =>
    h(place === shares.length - 1 ? "rect.fill" : "rect.fill.pale", { width: percent(share), height: "100%" }),
  );
  return h("svg.bar", { "aria-hidden": true }, fills);
}
