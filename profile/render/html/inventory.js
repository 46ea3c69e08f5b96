// The lists of all tables and of all columns.

function statusBadge(status) {
  if (status === 'full') return el('span.muted', status);
  return badge(status, status?.endsWith('failed') ? 'error' : 'plain');
}

// concern orders tables by their errors, then warnings, then the rest.
function concern(table) {
  return countBySeverity(table.findings).reduce((total, [, n]) => total * 1e5 + n, 0);
}

async function tablesPage(parameters) {
  let columnNames;
  async function prepare() {
    const columns = await loadColumns();
    if (columnNames) return;
    columnNames = report.tables.map(() => []);
    for (const column of columns) columnNames[column.table].push(column.name);
  }
  function name(table, words) {
    const unexplained = words.filter(word => !table.id.toLowerCase().includes(word));
    const hits = unexplained.length === 0 ? [] : columnNames[table.index].filter(n => unexplained.some(word => n.toLowerCase().includes(word)));
    return [subjectLink(table.id), el('p.brief', hits.length > 0 ? `Columns: ${hits.join(', ')}` : table.comment)];
  }
  return listPage('tables', parameters, {
    noun: 'table', subtitle: 'Every table and view. Sizes count live data files.', hint: 'Search tables, columns, owners, descriptions',
    rows: report.tables, prepare,
    text: t => [t.id, t.owner, t.comment, ...columnNames[t.index]],
    filters: [
      {name: 'namespace', values: t => [t.namespace], spell: shortID},
      {name: 'format', values: t => [t.format]},
      {name: 'owner', values: t => [t.owner]},
      {name: 'profile', values: t => [t.status]},
      {name: 'finding', values: t => countBySeverity(t.findings).map(([severity, n]) => n > 0 && severity)},
    ],
    columns: [
      {title: 'Table', look: 'name', key: t => t.id, cell: name},
      {title: 'Format', key: t => t.format, cell: t => formatBadge(t.format)},
      {title: 'Rows', look: 'number', key: t => t.rows?.value, cell: t => figure(t.rows, spellCount)},
      {title: 'Columns', look: 'number', key: t => t.columns, cell: t => known(t.columns, spellCount)},
      {title: 'Files', look: 'number', key: t => t.files, cell: t => known(t.files, spellCount)},
      {title: 'Size', look: 'number', key: t => t.bytes, cell: t => known(t.bytes, spellBytes)},
      {title: 'Old versions', look: 'number', key: t => t.retained?.value, cell: t => figure(t.retained, spellBytes)},
      {title: 'Changed', look: 'whole', key: t => t.changed && Date.parse(t.changed), cell: t => known(t.changed, spellDay)},
      report.tables.some(t => t.owner) && {title: 'Owner', key: t => t.owner, cell: t => el('span.owner', t.owner)},
      {title: 'Profile', look: 'whole', key: t => t.status, cell: t => statusBadge(t.status)},
      {title: 'Findings', look: 'number', key: concern, cell: t => severityCounts(t.findings)},
    ].filter(Boolean),
  });
}

function columnTraits(column) {
  const nulls = column.null_share;
  return [
    column.personal && 'personal', column.masked && 'masked', column.partition && 'partition',
    nulls?.kind === 'exact' && nulls.value === 1 && 'all null', nulls?.kind !== 'upper_bound' && nulls?.value > 0 && 'has nulls',
  ];
}

function nullShare(stat) {
  return [stat && el('span.track.small', bar(stat.value, stat.kind, 'nulls')), el('span.share', figure(stat, spellShare))];
}

async function columnsPage(parameters) {
  const tableOf = column => report.tables[column.table];
  const name = c => [set(el('a.stop', c.name), {href: href('table', {id: tableOf(c).id, column: c.name})}), columnBadges(c), el('p.brief', c.comment)];
  return listPage('columns', parameters, {
    noun: 'column', subtitle: 'Every column of every table, with the fields of structs.', hint: 'Search columns, tables, types, descriptions',
    rows: await loadColumns(),
    text: c => [c.name, c.type, c.comment, c.personal, tableOf(c).id],
    filters: [
      {name: 'namespace', values: c => [tableOf(c).namespace], spell: shortID},
      {name: 'type', values: c => [c.type.split(/[(<]/, 1)[0]]},
      {name: 'trait', values: columnTraits},
    ],
    columns: [
      {title: 'Column', look: 'name', key: c => c.name, cell: name},
      {title: 'Table', look: 'name', key: c => c.table, cell: c => [el('span', shortID(tableOf(c).id)), badge(tableOf(c).scope?.replace('_', '-'))]},
      {title: 'Type', key: c => c.type, cell: c => set(el('span.type', c.type), {title: c.type})},
      {title: 'Nulls', look: 'number', key: c => c.null_share?.value, cell: c => nullShare(c.null_share)},
      {title: 'Distinct', look: 'number', key: c => c.distinct?.value, cell: c => figure(c.distinct, spellCount)},
    ],
  });
}
