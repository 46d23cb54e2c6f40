// The mouse, fingers and the keyboard. Each picks a target: a node or an edge, as its `ends` (the
// node's id, or the edge's two) and its `title`.

const MOUSE_REACH = 10; // pixels from an edge
const FINGER_REACH = 44;
const LONGEST_SLIP = 8; // a mouse that moves further while pressed is dragging
const RESEND_MILLISECONDS = 3000;

function listen(view) {
  const { box } = view;
  const on = (name, act, options) => box.addEventListener(name, act, options);
  let pressed = null;
  on("pointerdown", (event) => {
    pressed = { ...placeOf(view, event), isMouse: event.pointerType === "mouse" };
    // vis-network drags with the mouse. It never hears of a finger, so a swipe scrolls the page.
    if (!pressed.isMouse) event.stopPropagation();
    point(view, null);
  }, true);
  on("click", (event) => {
    const place = placeOf(view, event);
    if (pressed?.isMouse && distance(pressed, place) > LONGEST_SLIP) return;
    activate(view, targetAt(view, place, pressed?.isMouse ? MOUSE_REACH : FINGER_REACH));
  });
  on("pointermove", (event) => {
    if (event.pointerType !== "mouse" || event.buttons) return;
    point(view, targetAt(view, placeOf(view, event), MOUSE_REACH));
  });
  on("pointerleave", () => point(view, null));
  on("blur", () => point(view, null));
  // The wheel scrolls the page until the visitor has clicked in the picture.
  on("mouseleave", () => (pressed = null));
  on("wheel", (event) => pressed || event.ctrlKey || event.stopPropagation(), true);
  on("touchstart", (event) => pinch(view, event), { passive: false });
  on("touchmove", (event) => pinch(view, event), { passive: false });
  on("keydown", (event) => pressKey(view, event));
  box.tabIndex = 0;
}

function placeOf({ box }, { clientX, clientY }) {
  const { x, y } = box.getBoundingClientRect();
  return { x: clientX - x - box.clientLeft, y: clientY - y - box.clientTop };
}

function nodeTargets({ data }) {
  return data.nodes.map(({ id, title }) => ({ ends: [id], title }));
}

function edgeTargets({ data, marks }) {
  const added = marks.filter(({ state }) => state === "added");
  const label = (id) => data.nodes.find((node) => node.id === id).label;
  return [
    ...data.edges.map(({ from, to, title }) => ({ ends: [from, to], title })),
    ...added.map(({ ends }) => ({ ends, title: `New edge ${ends.map(label).join(" – ")}` })),
  ];
}

// The badge or node under this place, or else the nearest edge within `reach`.
function targetAt(view, place, reach) {
  const edgeLength = view.data.hop * view.network.getScale();
  const edges = edgeTargets(view);
  const badged = view.marks.find(({ badge }) => distance(badge, place) <= BADGE_RADIUS);
  if (badged) return edges.find(({ ends }) => edgeId(ends) === edgeId(badged.ends));
  let nodeReach = nodeRadius(edgeLength);
  if (view.data.takesNodes) {
    // Where edges are too short to aim at, the visitor means a node.
    nodeReach += edgeLength < SHORT_EDGE ? reach : Math.min(reach / 4, edgeLength / 8) + 2;
  }
  return nearest(view, nodeTargets(view), place, nodeReach) ?? nearest(view, edges, place, reach);
}

function nearest(view, targets, place, reach) {
  let best = null;
  for (const target of targets) {
    const away = distanceToLine(place, spots(view, target.ends));
    if (away <= reach) [best, reach] = [target, away];
  }
  return best;
}

function distanceToLine(place, [one, other = one]) {
  const [dx, dy] = [other.x - one.x, other.y - one.y];
  const along = ((place.x - one.x) * dx + (place.y - one.y) * dy) / (dx * dx + dy * dy || 1);
  const share = clamp(along, 0, 1);
  return distance(place, { x: one.x + share * dx, y: one.y + share * dy });
}

// What a click on the target does, in words. Nothing if this picture takes no such click.
function actionOf(view, { ends }) {
  const { focus, changed } = chosen(view);
  if (ends.length === 1) return view.data.takesNodes && ends[0] !== focus && "explain it";
  if (!view.data.takesEdges) return false;
  if (!changed.map(edgeId).includes(edgeId(ends))) return "cut it";
  return view.edges.get(edgeId(ends)) ? "restore it" : "take it away";
}

// A click shows at once. Streamlit keeps only the last of several quick messages, so each one
// holds the whole choice, and it is sent again until the server says that it has heard it.
function activate(view, target) {
  if (!target || !actionOf(view, target)) return;
  const { ends } = target;
  let { focus, changed } = chosen(view);
  if (ends.length === 1) {
    [focus, changed] = [ends[0], null];
  } else {
    const others = changed.filter((edge) => edgeId(edge) !== edgeId(ends));
    changed = others.length < changed.length ? others : [...changed, ends];
  }
  const time = Math.max(Date.now(), (view.choice?.time ?? view.data.heard) + 1);
  view.choice = { time, graph: view.data.graph, focus, changed };
  view.network.redraw();
  const send = () => view.choice && view.component.setTriggerValue("clicked", view.choice);
  send();
  clearInterval(view.resending);
  view.resending = setInterval(send, RESEND_MILLISECONDS);
}

// Marks the target that a click or Enter would pick, and says what it is.
function point(view, target) {
  const { box, tooltip } = view;
  const action = target && actionOf(view, target);
  const isSame = edgeId(view.pointed?.ends ?? []) === edgeId(target?.ends ?? []);
  view.pointed = target;
  box.style.cursor = action ? "pointer" : "";
  tooltip.textContent = target ? target.title + (action ? `\nClick to ${action}` : "") : "";
  if (!isSame) view.network.redraw();
  if (!target) return;
  const ends = spots(view, target.ends);
  const heights = ends.map(({ y }) => y);
  const above = Math.min(...heights) - tooltip.offsetHeight - 18;
  const top = above < 0 ? Math.max(...heights) + 18 : above;
  const left = middle(ends).x - tooltip.offsetWidth / 2;
  tooltip.style.left = `${clamp(left, 0, box.clientWidth - tooltip.offsetWidth)}px`;
  tooltip.style.top = `${clamp(top, 0, box.clientHeight - tooltip.offsetHeight)}px`;
}

// Two fingers move and zoom the picture: the point between them stays between them.
function pinch(view, event) {
  if (event.targetTouches.length !== 2 || !event.cancelable) return;
  event.preventDefault();
  const { box, network } = view;
  const fingers = [...event.targetTouches].map((touch) => placeOf(view, touch));
  const between = middle(fingers);
  if (event.type === "touchstart") {
    view.held = { ...network.DOMtoCanvas(between), zoom: network.getScale() / distance(...fingers) };
  }
  const scale = Math.min(view.held.zoom * distance(...fingers), LARGEST_SCALE);
  const x = view.held.x + (box.clientWidth / 2 - between.x) / scale;
  const y = view.held.y + (box.clientHeight / 2 - between.y) / scale;
  moveCamera(view, { position: { x, y }, scale });
}

function pressKey(view, event) {
  const act = {
    ArrowRight: () => step(view, edgeTargets(view), 1),
    ArrowLeft: () => step(view, edgeTargets(view), -1),
    ArrowDown: () => step(view, nodeTargets(view), 1),
    ArrowUp: () => step(view, nodeTargets(view), -1),
    Enter: () => activate(view, view.pointed),
    " ": () => activate(view, view.pointed),
    Escape: () => point(view, null),
    "+": () => zoom(view, ZOOM_STEP),
    "-": () => zoom(view, 1 / ZOOM_STEP),
  }[event.key];
  if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  act();
  point(view, view.pointed);
}

// Goes through the targets in the order of their distance from the ringed node.
function step(view, targets, by) {
  const ring = spot(view, chosen(view).focus);
  const ordered = targets
    .map((target) => ({ ...target, away: distance(ring, middle(spots(view, target.ends))) }))
    .sort((one, other) => one.away - other.away);
  const at = ordered.findIndex(({ ends }) => edgeId(ends) === edgeId(view.pointed?.ends ?? []));
  const next = ordered.at(at < 0 ? 0 : (at + by) % ordered.length);
  if (!next) return;
  bringIntoView(view, next.ends);
  point(view, next);
}
