// What is painted under and over the nodes and edges. It has the same size at any zoom.

const BADGE_RADIUS = 9;
const RING_GAP = 7;
const SHORT_EDGE = 28; // pixels: any shorter, and there is no room for a badge or for every label

function paintUnder(view, context) {
  if (!view.data) return;
  const { rings = [], ringColor, band, bandColor } = view.data;
  inPixels(view, context, (edgeLength) => {
    const { x, y } = view.network.canvasToDOM({ x: 0, y: 0 });
    for (const radius of rings) {
      circle(context, { x, y }, radius * view.network.getScale());
      fill(context, `${ringColor}14`);
      stroke(context, `${ringColor}66`, 1);
    }
    context.beginPath();
    for (const ends of band.filter((ends) => isDrawn(view, ends))) addLine(context, spots(view, ends));
    stroke(context, bandColor, clamp(edgeLength / 3, 10, 26));
  });
}

function paintOver(view, context) {
  const { focus } = view.data ? chosen(view) : {};
  if (!isDrawn(view, [focus])) return;
  const theme = (name) => getComputedStyle(view.box).getPropertyValue(`--st-${name}`).trim();
  const pen = { ink: theme("text-color"), paper: theme("background-color"), face: theme("font") };
  inPixels(view, context, (edgeLength) => {
    const radius = nodeRadius(edgeLength);
    view.marks = marksOf(view);
    for (const mark of view.marks) paintMarkedEdge(context, pen, mark, radius);
    if (view.pointed && isDrawn(view, view.pointed.ends)) {
      context.beginPath();
      addLine(context, spots(view, view.pointed.ends));
      stroke(context, "#8884", view.pointed.ends.length > 1 ? 12 : 2 * (radius + RING_GAP));
    }
    circle(context, spot(view, focus), radius + RING_GAP + 1);
    stroke(context, pen.paper, 5);
    stroke(context, pen.ink, 2.5);
    if (!view.data.small) for (const mark of view.marks) paintBadge(context, pen, mark);
    paintLabels(view, context, pen, edgeLength);
  });
}

// Calls `paint` with the length of a usual edge, and with a context that counts in pixels.
function inPixels({ box, data, network }, context, paint) {
  const ratio = context.canvas.width / box.clientWidth;
  context.save();
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  Object.assign(context, { lineCap: "round", lineJoin: "round" });
  Object.assign(context, { textAlign: "center", textBaseline: "middle" });
  paint(data.hop * network.getScale());
  context.restore();
}

// The removed, added and protected edges, each with its look and the place of its badge.
function marksOf(view) {
  const states = new Map(view.data.protected.map((ends) => [edgeId(ends), [ends, "protected"]]));
  for (const ends of chosen(view).changed) {
    states.set(edgeId(ends), [ends, view.edges.get(edgeId(ends)) ? "removed" : "added"]);
  }
  const marks = [];
  for (const [ends, state] of states.values()) {
    if (!isDrawn(view, ends)) continue;
    const line = spots(view, ends);
    marks.push({ ends, state, line, badge: badgePlace(view, line, marks), ...view.data.looks[state] });
  }
  return marks;
}

// On the edge's middle if there is room, or else on a stalk. Never outside the box.
function badgePlace({ box }, line, others) {
  const inset = BADGE_RADIUS + 3;
  const inBox = ({ x, y }) => ({
    x: clamp(x, inset, box.clientWidth - inset),
    y: clamp(y, inset, box.clientHeight - inset),
  });
  const onEdge = inBox(middle(line));
  const around = [-1, -3, 1, 3, 0, 4, -2, 2].map((eighths) => {
    const angle = (eighths * Math.PI) / 4;
    return inBox({ x: onEdge.x + 36 * Math.cos(angle), y: onEdge.y + 36 * Math.sin(angle) });
  });
  const choices = distance(...line) < SHORT_EDGE ? around : [onEdge, ...around];
  const isFree = (place) => others.every(({ badge }) => distance(badge, place) > 2 * BADGE_RADIUS);
  return choices.find(isFree) ?? choices[0];
}

function paintMarkedEdge(context, { paper }, { line, color, isDotted }, radius) {
  const [one, other] = line;
  const length = distance(one, other);
  context.beginPath();
  if (length < SHORT_EDGE) {
    addLine(context, line);
  } else {
    // It covers the plain edge, and leaves the nodes clear.
    const along = (share) => ({
      x: one.x + (other.x - one.x) * share,
      y: one.y + (other.y - one.y) * share,
    });
    addLine(context, [along((radius + 5) / length), along(1 - (radius + 5) / length)]);
    stroke(context, paper, 5);
    context.setLineDash(isDotted ? [0.1, 7] : []);
  }
  stroke(context, color, 4.5);
  context.setLineDash([]);
}

function paintBadge(context, { paper, face }, { line, badge, color, mark }) {
  context.beginPath();
  addLine(context, [middle(line), badge]);
  stroke(context, color, 2);
  circle(context, badge, BADGE_RADIUS);
  stroke(context, paper, 3);
  fill(context, color);
  Object.assign(context, { font: `bold 17px ${face}`, fillStyle: "white" });
  context.fillText(mark, badge.x, badge.y + 0.5);
}

// Each label takes the first free side of its node. The ringed node's is always written.
function paintLabels(view, context, { ink, paper, face }, edgeLength) {
  const { box, data, marks } = view;
  const { focus } = chosen(view);
  const radius = nodeRadius(edgeLength);
  const changedEnds = new Set(marks.flatMap(({ ends }) => ends));
  const rank = ({ id }) => (id === focus ? 0 : changedEnds.has(id) ? 1 : 2);
  const lastRank = data.small ? 0 : edgeLength < SHORT_EDGE ? 1 : 2;
  const isInBox = ({ x, y, across = 0, up = 0 }) =>
    x >= across && y >= up && x + across <= box.clientWidth && y + up <= box.clientHeight;
  const labelled = data.nodes
    .filter((node) => rank(node) <= lastRank && isDrawn(view, [node.id]))
    .map((node) => ({ ...node, ...spot(view, node.id) }))
    .filter(isInBox)
    .sort((one, other) => rank(one) - rank(other));
  const reach = ({ id }) => (id === focus ? radius + RING_GAP + 2 : radius);
  // Each rectangle is its middle, and half of its width and height.
  const square = ({ x, y }, half) => ({ x, y, across: half, up: half });
  const taken = labelled.map((node) => square(node, reach(node)));
  taken.push(...marks.map(({ badge }) => square(badge, BADGE_RADIUS)));
  const overlaps = (one) => (other) =>
    Math.abs(one.x - other.x) < one.across + other.across && Math.abs(one.y - other.y) < one.up + other.up;

  for (const node of labelled) {
    context.font = `${node.id === focus ? "bold 14px" : "12px"} ${face}`;
    const [across, up] = [context.measureText(node.label).width / 2 + 1, 7];
    const gap = reach(node) + 2;
    const sides = [[0, 1], [0, -1], [1, 0], [-1, 0]].map(([right, down]) => ({
      x: clamp(node.x + right * (gap + across), across, box.clientWidth - across),
      y: node.y + down * (gap + up),
      across,
      up,
    }));
    const free = sides.find((side) => isInBox(side) && !taken.some(overlaps(side)));
    const side = free ?? (node.id === focus && sides[0]);
    if (!side) continue;
    taken.push(side);
    Object.assign(context, { strokeStyle: paper, lineWidth: 4, fillStyle: ink });
    context.strokeText(node.label, side.x, side.y);
    context.fillText(node.label, side.x, side.y);
  }
}

function isDrawn({ nodes }, ids) {
  return ids.every((id) => id !== undefined && nodes.get(id));
}

function spots(view, ids) {
  return ids.map((id) => spot(view, id));
}

function distance(one, other) {
  return Math.hypot(one.x - other.x, one.y - other.y);
}

function addLine(context, points) {
  context.moveTo(points[0].x, points[0].y);
  context.lineTo(points.at(-1).x + 0.01, points.at(-1).y); // a line of no length is not drawn
}

function circle(context, { x, y }, radius) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
}

function stroke(context, strokeStyle, lineWidth) {
  Object.assign(context, { strokeStyle, lineWidth }).stroke();
}

function fill(context, fillStyle) {
  Object.assign(context, { fillStyle }).fill();
}
