// The address's fragment holds all that is chosen: the search, the open session, its moment and what is sought in it.

const PLACE = ["session", "number", "unit", "find", "speakers", "acts", "arguments", "verdicts", "only"];
export const FILTERS = ["status", "alert", "act", "origin", "resets", "agreed"];
export const LATEST = -1;
const WRITE_MS = 200; // browsers refuse to change the address much more often

const places = new Map(); // where each session was left, under each search
let fields = new URLSearchParams(location.hash.slice(1));
let unwritten = null;
let changed = null;

export const get = (name) => fields.get(name);
export const getAll = (name) => fields.getAll(name);
export const query = () => String(fields);
export const cleared = (names) => Object.fromEntries(names.map((name) => [name, null]));
export const filtered = () => FILTERS.some((name) => fields.has(name));

/** The present fields with these changes. Null or "" takes one out, and an array gives it several times. */
function merged(changes) {
  const result = new URLSearchParams(fields);
  for (const [name, value] of Object.entries(changes)) {
    result.delete(name);
    for (const one of value === null || value === "" ? [] : [value].flat()) result.append(name, one);
  }
  return result;
}

export const link = (changes) => `#${merged(changes)}`;
export const listLink = (changes = {}) => link({ ...cleared(PLACE), ...changes });
export const filterLink = (filters) => `#${new URLSearchParams({ view: "table", ...filters })}`;
const placeKey = (session, number) => JSON.stringify([session, String(number), ...["search", ...FILTERS].map(get)]);

/** Leads to where the session was left, or else to the units for which the list's filters chose it. */
export function sessionLink({ session, number }) {
  const verdicts = get("origin") || get("resets") ? "reset" : get("alert") && !get("act") ? "alert" : null;
  return listLink(places.get(placeKey(session, number)) ?? { session, number, acts: get("act"), verdicts });
}

/** Changes the address without a new entry for the Back button. */
export function amend(changes) {
  fields = merged(changes);
  if (get("session")) places.set(placeKey(get("session"), get("number") ?? 0), Object.fromEntries(PLACE.map((name) => [name, getAll(name)])));
  unwritten ??= setTimeout(write, WRITE_MS);
  changed();
}

export function go(target) {
  write();
  location.hash = target;
}

function write() {
  clearTimeout(unwritten);
  if (unwritten !== null) history.replaceState(null, "", `#${fields}`);
  unwritten = null;
}

export function listenToAddress(callback) {
  changed = callback;
  history.replaceState(null, "", location.pathname + location.hash); // the token is in a cookie by now
  addEventListener("click", write, true);
  addEventListener("popstate", () => {
    clearTimeout(unwritten);
    [fields, unwritten] = [new URLSearchParams(location.hash.slice(1)), null];
    changed();
  });
}
