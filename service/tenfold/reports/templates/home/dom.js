// Draws descriptions of elements. Text goes in as text nodes, never as markup.

const h = (tag, properties, ...children) => ({ tag, properties, children: children.flat() });
const drawnFrom = new WeakMap();

// Elements are updated in place, so a redraw keeps the focus, the scroll position and any open menu. A child that is
// false or null keeps its place as empty text.
function patch(parent, children) {
  const nodes = [...parent.childNodes];
  children.forEach((child, place) => {
    const node = updated(nodes[place], child);
    if (!nodes[place]) parent.append(node);
    else if (node !== nodes[place]) nodes[place].replaceWith(node);
  });
  nodes.slice(children.length).forEach((node) => node.remove());
}

function updated(old, child) {
  if (child instanceof Node) return child;
  if (!child?.tag) {
    const text = child || "";
    return old instanceof Text && old.data === text ? old : new Text(text);
  }
  const shape = [child.tag, ...Object.keys(child.properties)].join();
  const node = old && drawnFrom.get(old) === shape ? old : document.createElement(child.tag);
  drawnFrom.set(node, shape);
  patch(node, child.children);
  for (const [name, value] of Object.entries(child.properties)) if (node[name] !== value) node[name] = value;
  return node;
}

const note = (...text) => h("p", { className: "note" }, ...text);
const warning = (...text) => h("div", { className: "warning" }, ...text);
const problem = (text) => h("p", { className: "problem", role: "alert" }, text);
const fields = (...controls) => h("div", { className: "fields" }, ...controls);
const button = (text, onclick, more = {}) => h("button", { type: "button", onclick, ...more }, text);
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

function field(label, control, hint) {
  const named = { ...control, properties: { ...control.properties, ariaLabel: label } };
  return h("label", {}, label, named, hint && h("small", {}, hint));
}

// An option is a value, or a value and its text. `blank` is the text of choosing nothing, which gives undefined.
function select(value, options, set, blank, more = {}) {
  const pairs = options.map((each) => (Array.isArray(each) ? each : [each, String(each)]));
  if (value != null && !pairs.some(([each]) => String(each) === String(value))) pairs.push([value, String(value)]);
  if (blank) pairs.unshift([undefined, blank]);
  const selectedIndex = pairs.findIndex(([each]) => (value == null ? each == null : String(each) === String(value)));
  const onchange = ({ target }) => set(pairs[target.selectedIndex][0]);
  return h("select", { selectedIndex, onchange, ...more }, pairs.map(([, text]) => h("option", {}, text)));
}

function checkbox(checked, set, more = {}) {
  return h("input", { type: "checkbox", checked: Boolean(checked), onchange: ({ target }) => set(target.checked), ...more });
}

const tick = (label, checked, set, title = "") => h("label", { className: "tick", title }, checkbox(checked, set), label);

function radios(name, value, options, set) {
  return Object.entries(options).map(([each, [label, hint]]) => {
    const input = h("input", { type: "radio", name, checked: each === value, onchange: () => set(each) });
    return h("label", { className: "tick" }, input, h("span", {}, label, hint && h("small", {}, hint)));
  });
}

function table(id, header, rows) {
  const head = h("thead", {}, h("tr", {}, header.filter(Boolean).map((name) => h("th", { scope: "col" }, name))));
  return h("div", { id, className: "scroll" }, h("table", {}, head, h("tbody", {}, rows)));
}
