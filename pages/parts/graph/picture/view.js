// Draws pyvis's nodes and edges, on the page and in the saved picture. view.py joins this file,
// camera.js, paint.js and input.js into one module. Users' text only ever reaches the canvas or
// `textContent`.

export default function draw(component) {
  if (!globalThis.vis?.Network) {
    addEventListener("cfx-vis-loaded", () => draw(component), { once: true });
    return;
  }
  const { parentElement, data } = component;
  const root = parentElement.querySelector(".view") ?? build(parentElement, data);
  const { view } = root;
  const before = view.data;
  Object.assign(view, { component, data });
  if (view.choice?.time <= data.heard || before?.graph !== data.graph) view.choice = null;
  root.style.setProperty("--height", `${data.height}px`);
  view.box.ariaLabel = data.description;
  showLegend(root.querySelector(".legend"), data.legend);

  const isNewScene = before?.scene !== data.scene;
  if (isNewScene) point(view, null);
  const arrived = place(view, isNewScene);
  if (isNewScene) fit(view);
  else if (arrived.some((id) => isHidden(view, id))) fit(view, { glide: true });
  else if (before.focus !== data.focus) bringIntoView(view, [data.focus]);
  restyle(view);
  return () => {
    clearInterval(view.resending);
    clearTimeout(view.restyling);
    view.watcher.disconnect();
    view.network.destroy();
    root.remove();
  };
}

// The ringed node and the changed edges: as just clicked, until the server has caught up.
function chosen({ choice, data }) {
  return choice ? { focus: choice.focus, changed: choice.changed ?? [] } : data;
}

function build(parent, data) {
  const root = element(parent, "div", data.small ? "view small" : "view");
  const box = element(root, "div", "canvas");
  const [nodes, edges] = [new vis.DataSet(), new vis.DataSet()];
  const network = new vis.Network(box, { nodes, edges }, {
    physics: false,
    layout: { improvedLayout: false },
    nodes: { chosen: false, borderWidth: 0 },
    edges: { chosen: false, smooth: false },
    interaction: { selectable: false },
  });
  box.firstChild.removeAttribute("tabindex");
  box.role = data.small ? "img" : "application";
  const view = (root.view = { box, network, nodes, edges, given: new Map(), marks: [] });
  view.tooltip = Object.assign(element(box, "div", "tooltip"), { role: "status" });
  network.on("beforeDrawing", (context) => paintUnder(view, context));
  network.on("afterDrawing", (context) => paintOver(view, context));
  network.on("zoom", () => moveCamera(view));
  network.on("dragEnd", () => moveCamera(view));
  if (!data.small) {
    listen(view);
    element(box, "div", "hint keys", "← → edges · ↑ ↓ nodes · Enter clicks · + − zoom");
    element(box, "div", "hint fingers", "Two fingers move the picture");
    addZoomButtons(view, element(root, "div", "zoom"));
  }
  element(root, "div", "legend");

  view.watcher = new ResizeObserver(() => {
    if (!box.clientWidth || view.fittedTo === `${box.clientWidth} ${box.clientHeight}`) return;
    fit(view);
    restyle(view);
  });
  view.watcher.observe(box);
  return root;
}

function addZoomButtons(view, parent) {
  for (const [text, name, onclick] of [
    ["+", "Zoom in", () => zoom(view, ZOOM_STEP)],
    ["−", "Zoom out", () => zoom(view, 1 / ZOOM_STEP)],
    ["Fit", "Fit the picture", () => fit(view)],
  ]) {
    Object.assign(element(parent, "button", "", text), { title: name, ariaLabel: name, onclick });
  }
}

function element(parent, tag, className, textContent = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent }));
}

function showLegend(legend, entries) {
  legend.replaceChildren();
  for (const { mark, color, text, isBadge } of entries) {
    const entry = element(legend, "span", "");
    if (mark) element(entry, "b", isBadge ? "badge" : "", mark).style.setProperty("--color", color);
    entry.append(text);
  }
}

// A node stays where the visitor dragged it, unless it is given another place.
// Returns the ids of the nodes that were not there before.
function place(view, isNewScene) {
  const { nodes } = view.data;
  const before = isNewScene ? new Map() : view.given;
  view.given = new Map(nodes.map(({ id, x, y }) => [id, `${x} ${y}`]));
  view.nodes.remove(view.nodes.getIds().filter((id) => !view.given.has(id)));
  const moved = nodes.filter(({ id }) => before.get(id) !== view.given.get(id));
  view.nodes.update(moved.map(({ id, x, y }) => ({ id, x, y })));
  return nodes.map(({ id }) => id).filter((id) => !before.has(id));
}

// Sizes are in pixels on the screen, and vis-network wants them in the picture's own units.
function restyle(view) {
  const { data } = view;
  const scale = view.scale ?? 1;
  const size = nodeRadius(data.hop * scale) / scale;
  const lineWidth = clamp((data.hop * scale) / 45, 0.6, 1.5);
  update(view.nodes, data.nodes, ({ id, shape, color, opacity = 1 }) => {
    return { id, shape, size, opacity, color: { background: color, border: color } };
  });
  update(view.edges, data.edges, ({ from, to, color, width = lineWidth }) => {
    return { id: edgeId([from, to]), from, to, color, width: width / scale };
  });
  view.network.redraw();
}

// Updating is vis-network's slowest step, so it is told only what differs.
function update(dataSet, items, look) {
  const wanted = items.map(look).map((item) => ({ ...item, look: JSON.stringify(item) }));
  const ids = new Set(wanted.map(({ id }) => id));
  dataSet.remove(dataSet.getIds().filter((id) => !ids.has(id)));
  dataSet.update(wanted.filter(({ id, look }) => dataSet.get(id)?.look !== look));
}

function edgeId(ends) {
  return ends.join(" ");
}

function nodeRadius(edgeLength) {
  return clamp(edgeLength / 7.5, 2.5, 9);
}

function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}
