// Says how far the page can be trusted. It is "Live" only while the node answers and nothing is left to read.

import { h, update } from "./dom.js";

const STATUSES = {
  live: ["Live"],
  recording: ["Recording"],
  reading: ["Reading"],
  "catching-up": ["Catching up"],
  "no-control": ["Live", "The node's control socket does not answer, so flows, plans and earlier units are missing. Check the monitor's --input or --control."],
  frozen: ["Node not answering", "The node is connected, but has given no sign for some seconds. The page shows what it last said."],
  away: ["No node", "No node is connected. The page shows what it last said, and carries on once there is one."],
  stopped: ["No node", "The node has stopped, and its monitor with it. The page is out of date, and carries on once they are back."],
  offline: ["Offline", "The monitor does not answer, so this page is out of date. It keeps trying."],
  late: ["Waiting", "The monitor is slow to answer, so this page is out of date."],
  401: ["Locked", "The monitor's token has changed. Open the address that it printed."],
  400: ["Paused", "This address asks for something that cannot exist. Press Esc to start again."],
};

/** `view` is the last one that came, if any did. */
export function showStatus(status, view) {
  const [name, notice] = STATUSES[status === "offline" && view?.attached ? "stopped" : status] ?? STATUSES.offline;
  const fresh = status === view?.status;
  const share = view?.share == null ? "" : ` (${Math.floor(100 * view.share)}%)`;
  const behind = fresh && view.behind && !view.problem && `Still reading${share}: figures and searches cover only what has been read.`;
  update(document.getElementById("status"), h("b", { class: status }, name), view && h("span", view.source));
  update(document.getElementById("notice"), [notice, behind, fresh && view.problem].filter(Boolean).join(" "));
}
