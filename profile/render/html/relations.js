// Keys, foreign keys and copies: which of them are drawn, and the list of them all.

// Beyond these sizes a diagram is a tangle, so one table and its neighbours are drawn instead.
const mostDrawn = {tables: 16, links: 24, neighbours: 14, groups: 3};

let linkList;

function allLinks() {
  const {foreign_keys: foreignKeys = [], copies = []} = report.relations;
  return linkList ??= [...foreignKeys.map(l => ({...l, kind: 'foreign key'})), ...copies.map(l => ({...l, kind: 'copy'}))];
}

function spellSide(end, kind) {
  return kind === 'copy' || !end.columns ? shortID(end.table) : `${shortID(end.table)} (${end.columns.join(', ')})`;
}

function endLink(end, kind) {
  return subjectLink(end.table, kind !== 'copy' && end.columns?.join(', '));
}

function linksByTable() {
  const byTable = new Map();
  for (const l of allLinks()) {
    for (const id of new Set([l.from.table, l.to.table])) (byTable.get(id) ?? byTable.set(id, []).get(id)).push(l);
  }
  return byTable;
}

// linkedGroups returns the sets of tables that are linked to each other, the largest first.
function linkedGroups(byTable) {
  const [groups, placed] = [[], new Set()];
  for (const start of byTable.keys()) {
    if (placed.has(start)) continue;
    const [tables, links] = [new Set([start]), new Set()];
    for (const id of tables) {
      placed.add(id);
      for (const l of byTable.get(id)) {
        links.add(l);
        tables.add(l.from.table).add(l.to.table);
      }
    }
    groups.push({tables: [...tables], links: [...links]});
  }
  return groups.sort((a, b) => b.tables.length - a.tables.length);
}

// neighbourhood draws a table between those that refer to it and those that it refers to.
function neighbourhood(id, links) {
  const few = side => [...new Set(links.map(l => l[side].table))].filter(other => other !== id).slice(0, mostDrawn.neighbours);
  const shown = new Set([id, ...few('from'), ...few('to')]);
  const drawn = links.filter(l => shown.has(l.from.table) && shown.has(l.to.table));
  return [diagram(drawn, id), drawn.length < links.length && el('p.note', `${spellCount(drawn.length)} of its ${spellCount(links.length)} links are drawn.`)];
}

function diagramKey() {
  const sample = look => shape('svg', {viewBox: '0 0 26 8', 'aria-hidden': 'true'}, shape('g', {class: `edge ${look}`}, shape('path', {class: 'wire', d: 'M0 4h26'})));
  return el('span.samples', sample('sound'), 'refers to', sample('orphaned'), 'with orphans', sample('copy sound'), 'likely copy of', el('span.unique', 'key'));
}

function tablePicker(byTable, chosen) {
  const ids = ['', ...[...byTable.keys()].sort(collator.compare)];
  const select = set(el('select.wide', ids.map(id => el('option', id ? `${shortID(id)} (${spellCount(byTable.get(id).length)})` : 'Overview'))),
    {name: 'centre', 'aria-label': 'The table in the centre'});
  select.selectedIndex = Math.max(0, ids.indexOf(chosen));
  return on(select, 'change', () => location.hash = href('relations', {table: ids[select.selectedIndex]}));
}

function diagramCard(chosen) {
  const byTable = linksByTable();
  if (byTable.size === 0) return null;
  function draw({tables, links}) {
    if (tables.length <= mostDrawn.tables && links.length <= mostDrawn.links) return diagram(links);
    // The table that refers to the most others, as a fact table does, shows the most of a schema.
    const reach = id => new Set(byTable.get(id).map(l => l.to.table)).size + byTable.get(id).length / links.length;
    const hub = tables.reduce((a, b) => reach(b) > reach(a) ? b : a);
    return [
      el('p.note', `${many(tables.length, 'table')} are linked here, too many for one picture. This is ${shortID(hub)} with its neighbours. Click a table to put it in the centre.`),
      neighbourhood(hub, byTable.get(hub)),
    ];
  }
  const groups = linkedGroups(byTable);
  const rest = groups.length - mostDrawn.groups;
  return card(tablePicker(byTable, chosen), diagramKey(), byTable.has(chosen) ? neighbourhood(chosen, byTable.get(chosen)) : [
    groups.slice(0, mostDrawn.groups).map(draw), rest > 0 && el('p.note', `Not drawn: ${many(rest, 'smaller group')} of tables. Pick a table to see its links.`),
  ]);
}

function uncheckedCard() {
  const {unchecked = []} = report.relations;
  const byReason = new Map();
  for (const u of unchecked) (byReason.get(u.reason) ?? byReason.set(u.reason, []).get(u.reason)).push(u);
  const item = u => el('li', badge(u.kind.replace('_', ' ')), ' ', endLink(u.from), u.to && [' → ', endLink(u.to)]);
  return unchecked.length > 0 && card('Left unchecked', 'Neither confirmed nor ruled out', [...byReason].slice(0, pageLength).map(([reason, some]) =>
    el('details.rest', el('summary', `${spellCount(some.length)} × ${reason}`), el('ul.left', some.slice(0, 5 * pageLength).map(item)),
      some.length > 5 * pageLength && el('p.note', 'The JSON report lists the rest.'))));
}

function relationRows() {
  const keys = (report.relations.keys ?? []).map(key => ({kind: 'key', from: key, rows: key.rows, scope: key.scope}));
  return [...allLinks(), ...keys];
}

function relationRemarks(r) {
  const uncopied = r.kind === 'copy' && r.to_rows - r.rows + r.orphans;
  return [
    badge(r.scope?.replace('_', '-')), r.repeats > 0 && el('p.brief', `${many(r.repeats, 'repeated key')} in the target`),
    r.kind === 'copy' && el('p.brief', `In ${many(r.from.columns.length, 'column')}`, uncopied > 0 && `; lacks ${many(uncopied, 'row')} of the original`),
  ];
}

async function relationsPage(parameters) {
  if (!report.relations) throw new Error('This report has no relations. Scan again with --relations.');
  const {notes = [], unchecked = [], queries} = report.relations;
  const page = await listPage('relations', parameters, {
    noun: 'relation', hint: 'Search tables and columns', rows: relationRows(),
    subtitle: `Proposed by names and figures, and confirmed on the rows by ${spellCount(queries)} ${queries === 1 ? 'query' : 'queries'}.`,
    text: r => [r.from, r.to].filter(Boolean).map(end => spellSide(end, r.kind)),
    filters: [
      {name: 'kind', values: r => [r.kind]},
      {name: 'table', values: r => [...new Set([r.from.table, r.to?.table])], spell: shortID},
      {name: 'match', values: r => [r.to && (r.orphans > 0 ? 'has orphans' : 'complete')]},
    ],
    columns: [
      {title: 'Kind', look: 'whole', key: r => r.kind, cell: r => badge(r.kind)},
      {title: 'From', look: 'name', key: r => spellSide(r.from), cell: r => endLink(r.from, r.kind)},
      {title: 'To', look: 'name', key: r => r.to && spellSide(r.to), cell: r => [r.to && endLink(r.to, r.kind), relationRemarks(r)]},
      {title: 'Rows', look: 'number', key: r => r.rows, cell: r => spellCount(r.rows)},
      {title: 'Match', look: 'number', key: r => r.match_share, cell: r => r.to && spellShare(r.match_share)},
      {title: 'Orphans', look: 'number', key: r => r.orphans, cell: r => r.orphans > 0 ? badge(spellCount(r.orphans), 'warning') : r.to && el('span.muted', '0')},
    ],
  });
  const caveats = [...notes, unchecked.length > 0 && `Left unchecked: ${spellCount(unchecked.length)}. The end of this page says what, and why.`].filter(Boolean);
  page.content.splice(1, 0, caveats.map(caveat => el('p.notice', caveat)), diagramCard(parameters.get('table')));
  page.content.push(uncheckedCard());
  return page;
}

function tableRelationsCard(id) {
  if (!report.relations) return null;
  const links = linksByTable().get(id);
  const keys = (report.relations.keys ?? []).filter(key => key.table === id).map(key => key.columns.join(' + '));
  return (links || keys.length > 0) && card('Relations', link(href('relations', {table: id}), 'All of its relations'),
    facts([['Candidate keys', keys.join(', ')]]), links && neighbourhood(id, links));
}
