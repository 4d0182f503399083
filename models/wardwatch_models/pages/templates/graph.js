"use strict";
const { nodes, edges } = JSON.parse(document.getElementById("data").textContent);
const [svg, details, search, count, shown] = ["graph", "details", "search", "count", "shown"].map((id) => document.getElementById(id));

const COLUMNS = {
  dataset: { title: "Data set", x: 1, width: 130 },
  group: { title: "Feature group", x: 175, width: 130 },
  feature: { title: "Feature", x: 365, width: 240 },
  class: { title: "Attack", x: 735, width: 140 },
  technique: { title: "ATT&CK", x: 915, width: 84 },
};
const WIDTH = 1000, TOP = 28, ROW = 27, BOX = 22;
const CLUES_AT_REST = 6; // Lines for each attack while nothing is chosen; all of them would hide the graph.

const byId = new Map(nodes.map((node) => [node.id, Object.assign(node, { before: [], after: [] })]));
const heaviestFirst = (a, b) => b.weight - a.weight;
for (const edge of edges.sort(heaviestFirst)) {
  [edge.from, edge.to] = [byId.get(edge.source), byId.get(edge.target)];
  edge.from.after.push(edge);
  edge.to.before.push(edge);
}
const ofKind = (kind) => nodes.filter((node) => node.kind === kind).sort(heaviestFirst);
const groupOf = (feature) => feature.before[0].from;
const percent = (share) => `${(100 * share).toFixed(2)}%`;
const number = (value) => value.toLocaleString("en", { maximumSignificantDigits: 4 });
let chosen = null;

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

/** The node, and all the nodes and edges upstream and downstream of it. */
function relatedTo(node) {
  const related = new Set([node]);
  const walk = (from, side, end) => from[side].forEach((edge) => {
    related.add(edge).add(edge[end]);
    walk(edge[end], side, end);
  });
  walk(node, "before", "from");
  walk(node, "after", "to");
  return related;
}

/** The heaviest matches, after the chosen node's own features, in the order of their groups. */
function visibleFeatures() {
  const query = search.value.trim().toLowerCase();
  const own = !chosen ? [] : [chosen, ...chosen.before.map((edge) => edge.from), ...chosen.after.map((edge) => edge.to)];
  const matches = [...new Set([...own, ...ofKind("feature")])].filter(
    (node) => node.kind === "feature" && `${node.label}\n${groupOf(node).label}`.toLowerCase().includes(query));
  const groups = ofKind("group");
  return matches.slice(0, count.valueAsNumber).sort(
    (a, b) => groups.indexOf(groupOf(a)) - groups.indexOf(groupOf(b)) || heaviestFirst(a, b));
}

function layOut() {
  const features = visibleFeatures();
  const classes = ofKind("class");
  const columns = [ofKind("dataset"), [...new Set(features.map(groupOf))], features, classes,
    [...new Set(classes.flatMap((node) => node.after.map((edge) => edge.to)))]];
  const height = ROW * Math.max(8, ...columns.map((column) => column.length));
  const heights = new Map();
  for (const column of columns) {
    column.forEach((node, index) => heights.set(node, TOP + (height * (index + 0.5)) / column.length));
  }
  for (const group of columns[1]) {
    const own = features.filter((node) => groupOf(node) === group);
    heights.set(group, (heights.get(own[0]) + heights.get(own.at(-1))) / 2);
  }
  svg.setAttribute("viewBox", `0 0 ${WIDTH} ${TOP + height + 4}`);
  shown.value = features.length ? `${features.length} of ${ofKind("feature").length}` : "No feature matches";
  return heights;
}

function drawEdge(edge, heights, related) {
  const left = COLUMNS[edge.from.kind].x + COLUMNS[edge.from.kind].width, right = COLUMNS[edge.to.kind].x;
  const middle = (left + right) / 2, [start, end] = [heights.get(edge.from), heights.get(edge.to)];
  const share = { uses: 0.2, reveals: edge.weight * 0.7, contains: edge.weight / (heaviest[edge.to.kind] || 1) }[edge.kind];
  const direction = edge.kind !== "reveals" ? "" : edge.direction > 0 ? "above" : "below";
  add(svg, "path", {
    class: `edge ${direction} ${related.has(edge) ? "related" : ""}`,
    d: `M${left} ${start}C${middle} ${start} ${middle} ${end} ${right} ${end}`,
    "stroke-width": 0.6 + 5 * share,
  });
}

function drawNode(node, y, related) {
  const { x, width } = COLUMNS[node.kind];
  const states = [node.kind, related.has(node) && "related", node === chosen && "chosen", node.selected === false && "unselected"];
  const box = add(svg, "g", {
    class: `node ${states.filter(Boolean).join(" ")}`, transform: `translate(${x} ${y - BOX / 2})`,
    tabindex: 0, role: "button", "aria-label": node.label, "aria-pressed": node === chosen,
  });
  add(box, "rect", { width, height: BOX, rx: 4 });
  if (node.kind in heaviest) {
    add(box, "rect", { class: "weight", x: 1, y: 1, width: ((width - 2) * node.weight) / (heaviest[node.kind] || 1), height: BOX - 2, rx: 3 });
  }
  const label = add(box, "text", { x: 7, y: 15 }, node.label.slice(0, 80));
  for (let kept = 60; kept > 0 && label.getComputedTextLength() > width - 12; kept--) label.textContent = `${node.label.slice(0, kept)}…`;
  add(box, "title", {}, `${node.label} ${node.name}`.trim());
  box.onclick = () => choose(node === chosen ? null : node);
  box.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    choose(node);
    svg.querySelector(".chosen").focus();
  };
}

function draw() {
  const heights = layOut(), related = chosen ? relatedTo(chosen) : new Set();
  svg.replaceChildren();
  svg.classList.toggle("focused", chosen !== null);
  for (const { title, x } of Object.values(COLUMNS)) add(svg, "text", { class: "column", x, y: 14 }, title);
  for (const node of heights.keys()) {
    node.before.filter((edge) => heights.has(edge.from)).forEach((edge, rank) => {
      if (edge.kind !== "reveals" || rank < CLUES_AT_REST || related.has(edge)) drawEdge(edge, heights, related);
    });
  }
  for (const [node, y] of heights) drawNode(node, y, related);
}

function list(heading, links, end) {
  if (!links.length) return;
  add(details, "h3", {}, heading);
  const table = add(details, "table");
  for (const edge of links) {
    const row = add(table, "tr"), cell = add(row, "td"), node = edge[end];
    add(cell, "button", {}, `${node.label} ${node.name}`.trim()).onclick = () => choose(node);
    if (edge.kind === "reveals") {
      const way = edge.direction > 0 ? "higher" : "lower";
      add(cell, "div", { class: "hint" }, `${way}: typically ${number(edge.typical)}, usually ${number(edge.from.usual)}`);
    }
    add(row, "td", { class: "figure" }, { uses: "", reveals: edge.weight.toFixed(2), contains: percent(edge.to.weight) }[edge.kind]);
  }
}

function describe(node) {
  details.replaceChildren();
  add(details, "h2", {}, node.label);
  add(details, "p", { class: "hint" }, {
    dataset: () => "Choose any box to follow its links. Escape clears the choice.",
    group: () => `This group holds ${percent(node.weight)} of the weight.`,
    feature: () => `Weight ${percent(node.weight)}, in the group ${groupOf(node).label}. Its usual value is ${number(node.usual)}.`,
    class: () => "Each figure says how far a feature sets this attack apart from benign rows, from 0 to 1.",
    technique: () => node.name || "A MITRE ATT&CK technique.",
  }[node.kind]());
  list({ dataset: "Feature groups", group: "Features", feature: "Reveals", class: "Techniques" }[node.kind], node.after, "to");
  if (node.kind === "class" || node.kind === "technique") list(node.kind === "class" ? "Revealed by" : "Used by", node.before, "from");
}

function choose(node) {
  chosen = node;
  if (node?.kind === "feature" && !visibleFeatures().includes(node)) search.value = "";
  draw();
  describe(node ?? ofKind("dataset")[0]);
}

const heaviest = { group: ofKind("group")[0]?.weight, feature: ofKind("feature")[0]?.weight };
search.oninput = count.oninput = draw;
document.onkeydown = (event) => { if (event.key === "Escape") choose(null); };
choose(null);
