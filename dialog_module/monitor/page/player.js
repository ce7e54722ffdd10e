// Moves the open session's moment, which the address holds.

import * as address from "./address.js";
import { clock, number } from "./parts.js";
import { backToMoment } from "./scrolling.js";

const [USUAL_WAIT, LONGEST_WAIT] = [2, 3]; // seconds between units that have no times, and of a silence
const element = (id) => document.getElementById(id);

export class Player {
  #moment = null;
  #session = null;
  #playing = false;
  #timer = null;

  constructor() {
    element("play").onclick = () => this.toggle();
    element("back").onclick = () => this.move(-1);
    element("forward").onclick = () => this.move(1);
    element("latest").onclick = () => this.seek(address.LATEST);
    element("seek").oninput = ({ target }) => this.seek(target.valueAsNumber);
  }

  get present() {
    return this.#moment !== null;
  }

  get #unit() {
    const wanted = Number(address.get("unit") ?? address.LATEST);
    return wanted === address.LATEST ? this.#moment.line.unit.event.unit : this.#within(wanted);
  }

  toggle() {
    const start = this.#unit === this.#moment.last ? this.#moment.first : this.#unit;
    this.seek(start, !this.#playing);
    this.#wait();
  }

  move(units) {
    this.seek(this.#within(this.#unit + units));
  }

  seek(unit, playing = false) {
    this.#play(playing);
    if (String(unit) === address.get("unit")) backToMoment();
    address.amend({ unit });
  }

  show({ detail, wall_clock, now }) {
    const session = detail && `${detail.row.number} ${detail.row.session}`;
    this.#moment = detail?.moment ?? null;
    element("player").hidden = !this.#moment;
    if (!this.#moment || session !== this.#session || this.#unit === this.#moment.last) this.#play(false);
    this.#session = session;
    if (!this.#moment) return;
    const { first, last, line: { unit: { event, time } } } = this.#moment;
    const place = time === null ? `unit ${number(event.unit)} / ${number(last)}` : `${clock(time, wall_clock)} / ${clock(detail.end, wall_clock)}`;
    Object.assign(element("seek"), { min: first, max: last, value: event.unit, ariaValueText: place });
    element("clock").textContent = place;
    element("latest").hidden = now === null || Boolean(detail.row.closed);
    this.#wait();
  }

  #within(unit) {
    return Math.max(this.#moment.first, Math.min(unit, this.#moment.last));
  }

  #play(playing) {
    clearTimeout(this.#timer);
    [this.#playing, this.#timer] = [playing, null];
    element("play").textContent = playing ? "Pause" : "Play";
  }

  /** For the next unit, once the present one is shown. */
  #wait() {
    const { line: { unit: { event, time } }, next_time } = this.#moment;
    if (!this.#playing || this.#timer !== null || event.unit !== this.#unit) return;
    const seconds = time === null || next_time === null ? USUAL_WAIT : Math.min(next_time - time, LONGEST_WAIT);
    this.#timer = setTimeout(() => this.seek(event.unit + 1, true), (1e3 * seconds) / element("speed").value);
  }
}
