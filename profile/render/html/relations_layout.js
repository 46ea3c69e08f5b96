// Lays linked tables out in columns, each table to the left of those it refers to.

const box = {width: 196, head: 42, row: 20, gapX: 64, gapY: 18, lane: 9, margin: 4, loop: 22};

// layerTables gives each node its column. A link that would close a cycle is left to run backwards.
function layerTables(nodes, edges) {
  const open = new Set();
  function depth(node) {
    if (node.depth !== undefined) return node.depth;
    open.add(node);
    const depths = edges.filter(e => e.from === node && !open.has(e.to)).map(e => depth(e.to) + 1);
    open.delete(node);
    return node.depth = Math.max(0, ...depths);
  }
  const deepest = Math.max(...nodes.map(depth));
  for (const node of nodes) node.layer = deepest - node.depth;
  // A table moves up to those that refer to it, which keeps links short.
  for (const node of [...nodes].sort((a, b) => a.layer - b.layer)) {
    const before = edges.filter(e => e.to === node && e.from.layer < node.layer).map(e => e.from.layer);
    if (before.length > 0) node.layer = Math.max(...before) + 1;
  }
}

// routeEdges gives each edge its stops from left to right: its two ports, and a lane in each column between.
function routeEdges(layers, edges) {
  for (const edge of edges.filter(e => e.from !== e.to)) {
    edge.backwards = edge.from.layer > edge.to.layer;
    const ends = [{node: edge.from, offset: edge.fromOffset}, {node: edge.to, offset: edge.toOffset}];
    const [left, right] = edge.backwards ? ends.reverse() : ends;
    edge.stops = [left];
    for (let layer = left.node.layer + 1; layer < right.node.layer; layer++) {
      // Links to one key share a lane.
      let lane = layers[layer].find(n => n.toward === right.node && n.port === right.offset && n.kind === edge.link.kind);
      if (!lane) layers[layer].push(lane = {layer, height: 0, toward: right.node, port: right.offset, kind: edge.link.kind, ties: []});
      edge.stops.push({node: lane, offset: 0});
    }
    edge.stops.push(right);
    edge.stops.slice(1).forEach((stop, i) => {
      stop.node.ties.push([stop, edge.stops[i]]);
      edge.stops[i].node.ties.push([edge.stops[i], stop]);
    });
  }
}

// stack puts a column's nodes as near to where they want to be as they can get without overlapping.
function stack(layer) {
  const runs = [];
  for (const node of layer) {
    const room = node.height + (node.height > 0 ? box.gapY : box.lane + 6);
    runs.push({nodes: [[node, 0]], top: node.wanted, room});
    while (runs.length > 1 && runs.at(-2).top + runs.at(-2).room > runs.at(-1).top) {
      const [lower, upper] = [runs.pop(), runs.at(-1)];
      upper.nodes.push(...lower.nodes.map(([n, offset]) => [n, offset + upper.room]));
      upper.room += lower.room;
      upper.top = upper.nodes.reduce((sum, [n, offset]) => sum + n.wanted - offset, 0) / upper.nodes.length;
    }
  }
  for (const run of runs) for (const [node, offset] of run.nodes) node.y = run.top + offset;
}

// placeTables sweeps to and fro, and moves each node towards the ports that it is tied to.
function placeTables(layers) {
  for (const layer of layers) {
    layer.forEach(node => node.wanted = 0);
    stack(layer);
  }
  for (let sweep = 0; sweep < 9; sweep++) {
    const rightwards = sweep % 2 === 0;
    for (const layer of rightwards ? layers : [...layers].reverse()) {
      for (const node of layer) {
        const behind = node.ties.filter(([, far]) => far.node.layer < node.layer === rightwards);
        const ties = behind.length > 0 && sweep < 5 ? behind : node.ties;
        node.wanted = ties.reduce((sum, [own, far]) => sum + far.node.y + far.offset - own.offset, 0) / ties.length || 0;
      }
      layer.sort((a, b) => a.wanted + a.height / 2 - b.wanted - b.height / 2);
      stack(layer);
    }
  }
}

// layOut returns the boxes and edges of some links. With a centre, the other tables stand in one column on either side of it.
function layOut(links, centre) {
  // A draft tells in which order a table's columns leave it without crossing.
  const heading = edge => edge.stops ? edge.stops.at(edge.backwards ? -2 : 1).node.y : -1;
  return arrange(arrange(links, centre).edges.sort((a, b) => heading(a) - heading(b)).map(edge => edge.link), centre);
}

function arrange(links, centre) {
  const byID = new Map();
  function port(end, kind) {
    if (!byID.has(end.table)) byID.set(end.table, {id: end.table, rows: [], ties: []});
    const node = byID.get(end.table);
    if (kind === 'copy') return [node, box.head / 2];
    const label = end.columns.join(', ');
    if (!node.rows.some(row => row.label === label)) node.rows.push({label, links: []});
    return [node, box.head + box.row * (node.rows.findIndex(row => row.label === label) + 0.5) + 2];
  }
  // Keys come first in a box.
  const targets = links.map(link => port(link.to, link.kind));
  const edges = links.map((link, i) => {
    const [[from, fromOffset], [to, toOffset]] = [port(link.from, link.kind), targets[i]];
    if (link.kind !== 'copy') from.rows.find(row => row.label === link.from.columns.join(', ')).links.push(link);
    return {link, from, fromOffset, to, toOffset};
  });
  const nodes = [...byID.values()];
  for (const node of nodes) node.height = box.head + node.rows.length * box.row + (node.rows.length > 0 ? 5 : 0);
  if (centre) for (const node of nodes) node.layer = node.id === centre ? 1 : edges.some(e => e.from === node) ? 0 : 2;
  else layerTables(nodes, edges);
  const used = [...new Set(nodes.map(node => node.layer))].sort((a, b) => a - b);
  for (const node of nodes) node.layer = used.indexOf(node.layer);
  const layers = used.map((_, i) => nodes.filter(node => node.layer === i));
  routeEdges(layers, edges);
  placeTables(layers);
  const all = layers.flat();
  const top = Math.min(...all.map(node => node.y)) - box.margin;
  const gap = layers.length > 3 ? box.gapX : 2.5 * box.gapX;
  for (const node of all) [node.x, node.y] = [box.margin + node.layer * (box.width + gap), node.y - top];
  return {
    nodes, edges,
    width: Math.max(...all.map(node => node.x)) + box.width + box.loop + box.margin,
    height: Math.max(...all.map(node => node.y + node.height)) + box.margin,
  };
}
