// Draws pyvis's nodes and edges, on the page and in the saved picture. Users' text only ever
// reaches the canvas, `textContent`, or a tooltip, which vis-network sets as `innerText`.

const MARGIN = 34;
const LARGEST_SCALE = 1.1;

export default function draw(component) {
  if (!globalThis.vis?.Network) {
    addEventListener("cfx-vis-loaded", () => draw(component), { once: true });
    return;
  }
  const { parentElement, data } = component;
  const root = parentElement.querySelector(".view") ?? build(parentElement, data);
  const view = root.view;
  view.component = component;
  view.focus = data.focus;
  root.querySelector(".canvas").setAttribute("aria-label", data.description);
  showLegend(root.querySelector(".legend"), data.legend);

  const isNewScene = view.scene !== data.scene;
  view.scene = data.scene;
  place(view, data.nodes, isNewScene);
  frame(root, { always: isNewScene });
  return () => {
    view.watcher.disconnect();
    view.network.destroy();
    root.remove();
  };
}

function build(parent, data) {
  const root = element(parent, "div", data.small ? "view small" : "view");
  root.style.setProperty("--height", `${data.height}px`);
  const canvas = element(root, "div", "canvas");
  canvas.setAttribute("role", "img");
  const nodes = new vis.DataSet();
  const edges = new vis.DataSet();
  const network = new vis.Network(canvas, { nodes, edges }, {
    physics: false,
    layout: { improvedLayout: false },
    edges: { smooth: false, selectionWidth: 0 },
    nodes: { chosen: false },
    interaction: { hover: true, hoverConnectedEdges: false, tooltipDelay: 150 },
  });
  const view = (root.view = { network, nodes, edges, given: new Map(), scale: 1 });

  network.on("click", ({ pointer }) => {
    const node = network.getNodeAt(pointer.DOM);
    const edge = edges.get(network.getEdgeAt(pointer.DOM) ?? "");
    const clicked = node !== undefined ? [node] : edge && [edge.from, edge.to];
    canvas.querySelector(".vis-tooltip")?.style.setProperty("visibility", "hidden");
    if (!clicked || !view.component.setTriggerValue) return;
    view.focus = node ?? view.focus; // the ring moves at once, ahead of the answer
    network.redraw();
    view.component.setTriggerValue("clicked", clicked);
  });
  network.on("beforeDrawing", (context) => paintRings(view, context));
  network.on("beforeDrawing", (context) => paintMotif(view, context));
  network.on("afterDrawing", (context) => paintFocus(view, context));
  network.on("hoverNode", () => (canvas.style.cursor = "pointer"));
  network.on("hoverEdge", () => (canvas.style.cursor = "pointer"));
  network.on("blurNode", () => (canvas.style.cursor = ""));
  network.on("blurEdge", () => (canvas.style.cursor = ""));

  // The wheel scrolls the page until the visitor has clicked in the picture.
  canvas.addEventListener("pointerdown", () => (view.isActive = true), true);
  canvas.addEventListener("pointerleave", () => (view.isActive = false));
  const passWheel = (event) => view.isActive || event.ctrlKey || event.stopPropagation();
  canvas.addEventListener("wheel", passWheel, true);

  const zoom = element(root, "div", "zoom");
  const zoomBy = (factor) => () => network.moveTo({ scale: network.getScale() * factor });
  for (const [text, name, act] of [
    ["+", "Zoom in", zoomBy(1.5)],
    ["−", "Zoom out", zoomBy(1 / 1.5)],
    ["Fit", "Fit the picture", () => frame(root, { always: true })],
  ]) {
    Object.assign(element(zoom, "button", "", text), { title: name, ariaLabel: name, onclick: act });
  }
  element(root, "div", "legend");

  view.watcher = new ResizeObserver(() => {
    if (!canvas.clientWidth || canvas.clientWidth === view.width) return;
    network.redraw();
    frame(root, { always: true });
  });
  view.watcher.observe(canvas);
  return root;
}

// Each ring is the two radii of an ellipse around the origin.
function paintRings({ component, unit }, context) {
  for (const [across, up] of component?.data.rings ?? []) {
    context.beginPath();
    context.ellipse(0, 0, across, up, 0, 0, 2 * Math.PI);
    const colour = component.data.ringColor;
    Object.assign(context, { fillStyle: `${colour}14`, strokeStyle: `${colour}66`, lineWidth: unit });
    context.fill();
    context.stroke();
  }
}

function paintMotif({ network, edges, component, unit }, context) {
  context.save();
  context.beginPath();
  for (const edge of edges.get({ filter: ({ inMotif }) => inMotif })) {
    const { [edge.from]: from, [edge.to]: to } = network.getPositions([edge.from, edge.to]);
    if (!from || !to) continue;
    context.moveTo(from.x, from.y);
    context.lineTo(to.x, to.y);
  }
  const lineWidth = Math.min(26 * unit, 30);
  Object.assign(context, { lineWidth, lineCap: "round", strokeStyle: component.data.motifColor });
  context.stroke();
  context.restore();
}

// A ring on top of everything, so that the node is found even in a crowd.
function paintFocus({ network, nodes, focus, unit, ink }, context) {
  const place = network.getPositions([focus])[focus];
  if (!place) return;
  context.save();
  context.beginPath();
  context.arc(place.x, place.y, nodes.get(focus).size + 7 * unit, 0, 2 * Math.PI);
  Object.assign(context, { lineWidth: 2.5 * unit, strokeStyle: ink });
  context.stroke();
  context.restore();
}

function element(parent, tag, className, textContent = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent }));
}

function showLegend(legend, entries) {
  legend.replaceChildren();
  for (const { mark, color, text } of entries) {
    const entry = element(legend, "span", "");
    if (mark) element(entry, "b", "", mark).style.color = color;
    entry.append(text);
  }
}

// A node stays where the visitor dragged it, unless it is given another place.
function place(view, nodes, isNewScene) {
  const before = isNewScene ? new Map() : view.given;
  view.given = new Map(nodes.map(({ id, x, y }) => [id, `${x} ${y}`]));
  view.nodes.remove(view.nodes.getIds().filter((id) => !view.given.has(id)));
  const moved = nodes.filter(({ id }) => before.get(id) !== view.given.get(id));
  view.nodes.update(moved.map(({ id, x, y }) => ({ id, x, y })));
}

// The camera holds still unless it has to move to show a node that was not there before.
function frame(root, { always }) {
  const { view } = root;
  const { clientWidth: width, clientHeight: height } = root.querySelector(".canvas");
  if (!width) return;
  const places = view.network.getPositions();
  const isHidden = (id) => {
    const { x, y } = view.network.canvasToDOM(places[id]);
    return Math.min(x, y, width - x, height - y) < MARGIN / 2;
  };
  const ids = Object.keys(places);
  if (always || ids.some((id) => !view.framed?.has(id) && isHidden(id))) {
    const [xs, ys] = ["x", "y"].map((axis) => ids.map((id) => places[id][axis]));
    const span = (values) => Math.max(...values) - Math.min(...values);
    const middle = (values) => (Math.max(...values) + Math.min(...values)) / 2;
    const margin = view.component.data.small ? MARGIN : 2 * MARGIN;
    view.scale = Math.min((width - margin) / span(xs), (height - margin) / span(ys), LARGEST_SCALE);
    const position = { x: middle(xs), y: middle(ys) };
    view.network.moveTo({ position, scale: view.scale, animation: !always && { duration: 250 } });
  }
  view.framed = new Set(ids);
  view.width = width;
  restyle(root);
}

// Sizes arrive in pixels on the screen, whatever the zoom that fits the picture in its frame.
function restyle(root) {
  const { view } = root;
  const { nodes, edges } = view.component.data;
  const theme = (name) => getComputedStyle(root).getPropertyValue(`--st-${name}`).trim();
  const [ink, paper] = [theme("text-color"), theme("background-color")];
  const unit = Math.min(1, Math.max(view.width / 480, 0.8)) / view.scale;
  Object.assign(view, { unit, ink });
  const font = (size, color = ink) => {
    return { size: size * unit, color, face: theme("font"), strokeColor: paper, strokeWidth: size * unit / 4 };
  };
  view.nodes.update(
    nodes.map(({ x, y, size, color, fontSize, ...node }) => ({
      ...node,
      size: size * unit,
      borderWidth: 0,
      color: { background: color, border: color },
      font: { ...font(fontSize), vadjust: node.id === view.focus ? 6 * unit : 0 },
    })),
  );
  const kept = new Set(edges.map(({ id }) => id));
  view.edges.remove(view.edges.getIds().filter((id) => !kept.has(id)));
  view.edges.update(
    edges.map(({ width, color, dashes, ...edge }) => ({
      ...edge,
      width: width * unit,
      hoverWidth: 2 * unit,
      color: { color: color ?? ink, hover: color ?? ink, highlight: color ?? ink },
      dashes: dashes && [0.1 * unit, 7 * unit],
      font: font(13, color ?? ink),
    })),
  );
}
