// Builds and updates elements. Strings only ever become text nodes or attribute values: nothing is parsed as markup.

const SVG = new Set(["svg", "g", "path", "rect", "text", "title", "defs", "marker", "circle"]);
const CHOICES = { INPUT: ["value", "checked"], SELECT: ["value"] }; // once touched, these ignore their attributes

/** `h("p.faint", {title: "…"}, children…)`. Attributes and children that are null or false are left out. */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value != null && value !== false) element.setAttribute(name, value);
  }
  element.classList.add(...classes);
  element.append(...present(content));
  return element;
}

/** Makes `parent` hold this content, keeping the nodes that it can, and so the focus, selection, scrolling and open menus. */
export function update(parent, ...content) {
  const focused = document.activeElement;
  patch(parent, present(content).map((child) => (child instanceof Node ? child : new Text(child))));
  if (focused !== document.activeElement && focused.isConnected) focused.focus({ preventScroll: true });
}

const present = (content) => content.flat(Infinity).filter((child) => child != null && child !== false && child !== "");
const kind = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;

function patch(parent, children) {
  const old = new Map();
  for (const node of parent.childNodes) old.get(kind(node))?.push(node) ?? old.set(kind(node), [node]);
  const wanted = children.map((child) => {
    const node = old.get(kind(child))?.shift();
    if (node && !node.isEqualNode(child)) reshape(node, child);
    return node ?? child;
  });
  for (const node of [...old.values()].flat()) node.remove();
  let place = parent.firstChild;
  for (const node of wanted) {
    if (node === place) place = place.nextSibling;
    else parent.insertBefore(node, place);
  }
}

function reshape(node, model) {
  if (node instanceof Text) {
    node.data = model.data;
    return;
  }
  for (const name of node.getAttributeNames()) if (!model.hasAttribute(name) && name !== "open") node.removeAttribute(name);
  for (const { name, value } of model.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  const choices = (CHOICES[node.nodeName] ?? []).map((name) => [name, model[name]]);
  patch(node, [...model.childNodes]);
  for (const [name, value] of choices) if (node[name] !== value) node[name] = value;
}
