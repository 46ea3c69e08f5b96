// A table's columns, with the metadata view and the engine view side by side.

// The metadata view falls back on what someone stored in the catalog.
const views = [
  {title: 'Metadata view', about: 'read without touching the data', origins: ['metadata', 'catalog']},
  {title: 'Engine view', about: 'measured on the rows', origins: ['engine']},
];

// figureRows name a column's figures. Those without a way to spell them are values of the column's type.
const figureRows = [
  ['nulls', 'Nulls', spellCount], ['null_share', 'Null share', spellShare], ['distinct', 'Distinct', spellCount],
  ['min', 'Minimum'], ['median', 'Median'], ['max', 'Maximum'], ['mean', 'Mean', spellNumber], ['stddev', 'Standard deviation', spellNumber],
  ['zeros', 'Zeros', spellCount], ['negatives', 'Negatives', spellCount], ['nans', 'NaNs', spellCount], ['infinities', 'Infinities', spellCount],
  ['true_share', 'True', spellShare], ['min_length', 'Shortest', spellCount], ['mean_length', 'Mean length', spellNumber],
  ['max_length', 'Longest', spellCount], ['empty', 'Empty', spellCount], ['blank', 'Blank', spellCount],
];

function flatten(columns, parent = []) {
  return (columns ?? []).flatMap(column => {
    const path = [...parent, column.name];
    return [{...column, path, id: joinName(path)}, ...flatten(column.fields, path)];
  });
}

function hasOrigin(column, origin) {
  return figureRows.some(([key]) => figureFrom(column[key], origin));
}

function viewCells(column, view) {
  const seen = key => view.origins.map(origin => figureFrom(column[key], origin)).find(Boolean);
  const [nulls, share, min, max] = ['nulls', 'null_share', 'min', 'max'].map(seen);
  const end = stat => set(el('p.value', figure(stat, valueSpeller(column.type))), {title: stat?.value});
  const range = min || max ? [end(min), end(max)] : unknown();
  return [
    el('td.number.view', figure(nulls, spellCount), share?.value > 0 && el('p.muted', figure(share, spellShare))),
    el('td.number', figure(seen('distinct'), spellCount)),
    el('td.range', column.masked ? el('span.masked', 'masked') : range),
  ];
}

function glance(column) {
  const spell = valueSpeller(column.type);
  if (column.histogram?.values?.length > 1) return histogram(column.histogram, spell, 'div.histogram.small');
  if (column.top_values?.values?.length > 0) return topValues(column.top_values, spell, 2);
  const truth = column.true_share;
  return truth && barList([{label: el('span.value', 'true'), bars: bar(truth.value, truth.kind), value: figure(truth, spellShare)}]);
}

function columnDetail(column) {
  const spell = valueSpeller(column.type);
  const origins = ['catalog', 'metadata', 'engine'].filter(origin => hasOrigin(column, origin));
  const rows = figureRows.filter(([key]) => column[key]).map(([key, title, spellFigure = spell]) =>
    [title, ...origins.map(origin => figure(figureFrom(column[key], origin), spellFigure))]);
  const {histogram: bins, quantiles, top_values: top} = column;
  return el('div.detail',
    el('div', rows.length > 0 ? grid(['Figure', ...origins.map(origin => `${capital(origin)}:`)], rows) : el('p.muted', 'Nothing was measured.')),
    el('div',
      facts([['Type', el('span.value', column.type)], ['Description', column.comment]]),
      column.masked && el('p.notice', 'The values of this column are withheld. It keeps its counts.'),
      bins?.values?.length > 0 && [el('h3', 'Histogram'), labelledHistogram(bins, spell)],
      quantiles?.values?.length > 0 && [el('h3', 'Quantiles'), grid(quantiles.values.map(q => `${spellShare(q.rank)}:`),
        [quantiles.values.map(q => figure({value: q.value, kind: quantiles.kind}, spell))])],
      top?.values?.length > 0 && [el('h3', 'Top values'), topValues(top, spell)]));
}

// columnRows returns a column's line, whose button unfolds every figure under it.
function columnRows(column, shownViews, withGlance, findings) {
  const toggle = set(button('button.stop.unfold', () => {
    const open = toggle.ariaExpanded === 'false';
    toggle.ariaExpanded = String(open);
    if (open) rows.append(el('tr.unfolded', set(el('td', columnDetail(column)), {colspan: rows.rows[0].cells.length})));
    else rows.rows[1].remove();
  }, column.path.length > 1 && el('span.muted', `${column.path.slice(0, -1).join('.')}.`), column.name), {'aria-expanded': 'false'});
  const rows = el('tbody', el('tr',
    el('td.name', toggle, severityCounts(findings.filter(finding => finding.column === column.id)),
      el('p.under', el('span.type', column.fields ? 'struct' : column.type), columnBadges(column)), el('p.under.brief', column.comment)),
    shownViews.map(view => viewCells(column, view)), withGlance && el('td.view.glance', glance(column))));
  return {column, rows, toggle};
}

// columnsCard returns the card, and the button of the wanted column, unfolded.
function columnsCard(table, findings, wanted) {
  const columns = flatten(table.columns);
  if (columns.length === 0) return {};
  const shownViews = views.filter(view => columns.some(column => view.origins.some(origin => hasOrigin(column, origin))));
  const withGlance = columns.some(column => column.histogram || column.top_values || column.true_share);
  const lines = columns.map(column => columnRows(column, shownViews, withGlance, findings));
  const head = el('thead',
    shownViews.length > 0 && el('tr.views', el('td'),
      shownViews.map(view => set(el('th.view', view.title, el('span.muted', view.about)), {colspan: 3, scope: 'colgroup'})), withGlance && el('td.view')),
    el('tr', el('th', 'Column'), shownViews.map(() => [el('th.number.view', 'Nulls'), el('th.number', 'Distinct'), el('th', 'Min and max')]),
      withGlance && el('th.view', 'Distribution')));
  const search = columns.length > 15 && searchBox('Search columns', '', query => {
    const words = searchWords(query);
    for (const {column, rows} of lines) rows.hidden = !words.every(word => `${column.id} ${column.type}`.toLowerCase().includes(word));
  });
  const focus = lines.find(line => line.column.id === wanted)?.toggle;
  focus?.click();
  const section = card('Columns', search, el('div.scroll', el('table.columns', head, lines.map(line => line.rows))));
  section.classList.add('flush');
  return {card: section, focus};
}
