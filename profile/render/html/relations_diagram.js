// Draws linked tables as boxes and curves.

function clip(text, most) {
  const letters = [...text];
  return letters.length > most ? `${letters.slice(0, most - 1).join('')}…` : text;
}

function edgePath({from, fromOffset, toOffset, stops}) {
  if (!stops) {
    const [x, reach] = [from.x + box.width, from.x + box.width + box.loop * 1.2];
    return `M${x} ${from.y + fromOffset}C${reach} ${from.y + fromOffset} ${reach} ${from.y + toOffset} ${x + 6} ${from.y + toOffset}`;
  }
  return stops.map(({node, offset}, i) => {
    const y = node.y + offset;
    if (i === 0) return `M${node.x + box.width} ${y}`;
    const before = stops[i - 1];
    const middle = (before.node.x + box.width + node.x) / 2;
    return `C${middle} ${before.node.y + before.offset} ${middle - 8} ${y} ${node.x - 6} ${y}H${node.x + (i < stops.length - 1 ? box.width : 0)}`;
  }).join('');
}

function arrowPath({to, toOffset, stops, backwards}) {
  const fromRight = !stops || backwards;
  return `M${to.x + (fromRight ? box.width : 0)} ${to.y + toOffset}l${fromRight ? 8 : -8} -4v8z`;
}

function drawEdge(edge) {
  const {link: l} = edge;
  return shape('g', {class: `edge ${l.kind === 'copy' ? 'copy' : 'reference'} ${l.orphans > 0 ? 'orphaned' : 'sound'}`},
    shape('title', {}, `${spellSide(l.from, l.kind)} ${l.kind === 'copy' ? 'is a likely copy of' : 'refers to'} ${spellSide(l.to, l.kind)}: ` +
      `${spellShare(l.match_share)} of ${many(l.rows, 'row')} match`),
    shape('path', {class: 'reach', d: edgePath(edge)}), shape('path', {class: 'wire', d: edgePath(edge)}), shape('path', {class: 'arrow', d: arrowPath(edge)}));
}

function drawTable(node, centre) {
  const listed = report.byID.get(node.id);
  const place = listed?.namespace ?? '';
  const name = node.id.slice(place.length + (place ? 1 : 0));
  const rows = listed?.rows && `${marks.get(listed.rows.kind) ?? ''}${compactCount.format(listed.rows.value)} ${listed.rows.value === 1 ? 'row' : 'rows'}`;
  const text = (look, x, y, content) => shape('text', {class: look, x: node.x + x, y: node.y + y}, content);
  const keys = (report.relations.keys ?? []).filter(key => key.table === node.id).map(key => key.columns.join(', '));
  return shape('a', {href: href('relations', {table: node.id}), class: node.id === centre ? 'entity centre' : 'entity', 'aria-label': shortID(node.id)},
    shape('title', {}, shortID(node.id)),
    shape('rect', {x: node.x, y: node.y, width: box.width, height: node.height, rx: 7}),
    node.rows.length > 0 && shape('path', {d: `M${node.x} ${node.y + box.head}h${box.width}`}),
    text('name', 10, 18, clip(name, 22)), text('place', 10, 34, clip(shortID(place), 16)), text('place end', box.width - 10, 34, rows),
    node.rows.map((row, i) => {
      const y = box.head + box.row * (i + 1) - 4;
      const orphaned = row.links.find(l => l.orphans > 0);
      return [
        text(keys.includes(row.label) ? 'field unique' : 'field', 10, y, [clip(row.label, orphaned ? 18 : 25), shape('title', {}, row.label)]),
        orphaned && text('short end', box.width - 8, y, spellShare(orphaned.match_share)),
      ];
    }));
}

const compactCount = new Intl.NumberFormat('en-US', {notation: 'compact', maximumSignificantDigits: 3});

// diagram draws some links. Pointing at a table dims what it is not linked to.
function diagram(links, centre) {
  const {nodes, edges, width, height} = layOut(links, centre);
  const [wires, boxes] = [edges.map(drawEdge), nodes.map(node => drawTable(node, centre))];
  function light(node) {
    const own = edge => !node || edge.from === node || edge.to === node;
    wires.forEach((wire, i) => wire.classList.toggle('dim', !own(edges[i])));
    boxes.forEach((drawn, i) => drawn.classList.toggle('dim', !edges.some(e => own(e) && (e.from === nodes[i] || e.to === nodes[i]))));
  }
  boxes.forEach((drawn, i) => {
    for (const type of ['pointerenter', 'focus']) on(drawn, type, () => light(nodes[i]));
    for (const type of ['pointerleave', 'blur']) on(drawn, type, () => light());
  });
  const picture = shape('svg', {viewBox: `0 0 ${width} ${height}`, role: 'group', 'aria-label': `Diagram of ${many(nodes.length, 'table')}`}, wires, boxes);
  // It may shrink a little to fit, and scrolls beyond that.
  Object.assign(picture.style, {maxWidth: `${width}px`, minWidth: `${width * 0.75}px`});
  return el('div.scroll.diagram', picture);
}
