// Charts, drawn with boxes and one SVG line. Whatever is not exact has a rough fill.

function sized(selector, side, share) {
  const node = el(selector);
  // A sliver stays visible, so that few are told from none.
  node.style[side] = share > 0 ? `max(2px, ${Math.min(share, 1) * 100}%)` : '0';
  return node;
}

function bar(share, kind, tone = 'live') {
  return share > 0 && sized(`span.fill.${tone}${kind === 'exact' ? '' : '.rough'}`, 'width', share);
}

function largest(numbers) {
  return numbers.reduce((a, b) => Math.max(a, b), 0) || 1;
}

// barList shows rows of a label, bars and a value.
function barList(rows) {
  return el('div.bars', rows.map(row => [el('span.label', row.label), el('span.track', row.bars), el('span.number', row.value)]));
}

function histogram(series, spell, selector) {
  const tallest = largest(series.values.map(bin => bin.count));
  const describe = bin => `${spell(bin.from)} to ${spell(bin.to)}: ${marks.get(series.kind) ?? ''}${spellCount(bin.count)}`;
  const bins = series.values.map(bin => set(
    el('span.bin', sized(`span.fill.live${series.kind === 'exact' ? '' : '.rough'}`, 'height', bin.count / tallest)), {title: describe(bin)}));
  return set(el(selector, bins), {role: 'img', 'aria-label': `Histogram. ${series.values.map(describe).join('; ')}`});
}

function labelledHistogram(series, spell) {
  const tallest = {value: largest(series.values.map(bin => bin.count)), kind: series.kind};
  return [
    el('p.axis', el('span', figure(tallest, spellCount), ' in the tallest bin')),
    histogram(series, spell, 'div.histogram'),
    el('p.axis', el('span', spell(series.values[0].from)), el('span', spell(series.values.at(-1).to))),
  ];
}

function topValues(series, spell, limit) {
  const values = series.values.slice(0, limit);
  const widest = largest(values.map(top => top.share));
  return barList(values.map(top => ({
    label: set(el('span.value', spell(top.value)), {title: top.value}),
    bars: bar(top.share / widest, series.kind),
    value: [!limit && el('span.muted', figure({value: top.count, kind: series.kind}, spellCount), ' · '),
      figure({value: top.share, kind: series.kind}, spellShare)],
  })));
}

function shape(tag, attributes, ...children) {
  return fill(set(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes), children);
}

// trendChart draws one figure over the scans that knew it, from a baseline of zero.
function trendChart(title, trend, key, spell) {
  const points = trend.filter(point => point[key] !== undefined);
  if (points.length < 2) return null;
  const [width, height, margin] = [360, 96, 6];
  const [first, last] = [points[0], points.at(-1)];
  const span = Date.parse(last.time) - Date.parse(first.time) || 1;
  const top = largest(points.map(point => point[key]));
  const x = point => margin + (width - 2 * margin) * (Date.parse(point.time) - Date.parse(first.time)) / span;
  const y = point => height - (height - margin) * point[key] / top;
  const line = points.map(point => `${x(point)},${y(point)}`).join(' ');
  const describe = point => `${spellTime(point.time)}: ${spell(point[key])}`;
  const spellEnd = spellDay(first.time) === spellDay(last.time) ? spellTime : spellDay;
  return el('div.trend',
    el('p.axis', el('strong', title), el('span', `${spell(first[key])} → ${spell(last[key])}`)),
    shape('svg', {viewBox: `0 0 ${width} ${height + margin}`, role: 'img', 'aria-label': `${title}. ${points.map(describe).join('; ')}`},
      shape('polygon', {points: `${x(first)},${height} ${line} ${x(last)},${height}`}),
      shape('polyline', {points: line}),
      points.map(point => shape('circle', {cx: x(point), cy: y(point), r: 3}, shape('title', {}, describe(point))))),
    el('p.axis', el('span', spellEnd(first.time)), el('span', spellEnd(last.time))));
}
