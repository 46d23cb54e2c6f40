// Which part of the picture is in its box.

const MARGIN = 32;
const ZOOM_STEP = 1.6;
const LARGEST_FIT = 1.1;
const LARGEST_SCALE = 3;

// Where a node is in the box, in pixels.
function spot({ network }, id) {
  return network.canvasToDOM(network.getPosition(id));
}

function isHidden(view, id) {
  const { x, y } = spot(view, id);
  return Math.min(x, y, view.box.clientWidth - x, view.box.clientHeight - y) < MARGIN / 2;
}

function middle(points) {
  const [one, other] = [points[0], points.at(-1)];
  return { x: (one.x + other.x) / 2, y: (one.y + other.y) / 2 };
}

// Two opposite corners around all nodes, and the scale at which they just fit.
function extent({ network, box, data }) {
  const places = Object.values(network.getPositions());
  const [low, high] = [Math.min, Math.max].map((extreme) => ({
    x: extreme(...places.map(({ x }) => x)),
    y: extreme(...places.map(({ y }) => y)),
  }));
  const margin = data.small ? MARGIN : 2 * MARGIN;
  const across = (box.clientWidth - margin) / (high.x - low.x);
  const up = (box.clientHeight - margin) / (high.y - low.y);
  return { low, high, scale: Math.min(across, up, LARGEST_FIT) };
}

function fit(view, { glide = false } = {}) {
  if (!view.box.clientWidth) return;
  view.fittedTo = `${view.box.clientWidth} ${view.box.clientHeight}`;
  view.network.setSize(); // or it would notice the box's size later, and rescale
  const { low, high, scale } = extent(view);
  moveCamera(view, { position: middle([low, high]), scale, animation: glide && { duration: 250 } });
}

// Every move ends here, so the graph can neither leave its box nor shrink to a dot.
function moveCamera(view, to = {}) {
  const { network } = view;
  const { position = network.getViewPosition(), scale = network.getScale(), animation } = to;
  const { low, high, scale: fitting } = extent(view);
  view.scale = clamp(scale, fitting / ZOOM_STEP, LARGEST_SCALE);
  view.box.classList.toggle("zoomed", view.scale > 1.1 * fitting);
  network.moveTo({
    position: { x: clamp(position.x, low.x, high.x), y: clamp(position.y, low.y, high.y) },
    scale: view.scale,
    animation,
  });
  clearTimeout(view.restyling);
  view.restyling = setTimeout(() => restyle(view), 120);
}

// Zooming in heads for the ringed node, or for where the keyboard is.
function zoom(view, factor) {
  const ids = view.pointed?.ends ?? [chosen(view).focus];
  const position = factor > 1 ? middle(ids.map((id) => view.network.getPosition(id))) : undefined;
  moveCamera(view, { position, scale: view.network.getScale() * factor });
}

function bringIntoView(view, ids) {
  if (!ids.some((id) => isHidden(view, id))) return;
  moveCamera(view, { position: middle(ids.map((id) => view.network.getPosition(id))) });
}
