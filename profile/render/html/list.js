// A list to search, filter and sort. Its state is in the address, so Back and bookmarks keep it.

const pageLength = 100;
// Beyond this many rows a browser takes too long to lay a table out.
const mostAtOnce = 10000;
const collator = new Intl.Collator('en', {numeric: true});

function searchWords(query) {
  return query.toLowerCase().split(/\s+/).filter(Boolean);
}

function searchBox(hint, value, onInput) {
  const input = set(el('input'), {type: 'search', placeholder: hint, 'aria-label': hint, spellcheck: 'false'});
  input.value = value;
  return on(input, 'input', () => onInput(input.value));
}

function filterBox(filter, rows, chosen, onChange) {
  const counts = new Map(chosen ? [[chosen, 0]] : []);
  for (const row of rows) {
    for (const value of filter.values(row)) if (value) counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  if (counts.size === 0) return null;
  const values = ['', ...[...counts.keys()].sort(collator.compare)];
  const label = value => value ? `${filter.spell?.(value) ?? value} (${spellCount(counts.get(value))})` : `Any ${filter.name}`;
  const select = set(el('select', values.map(value => el('option', label(value)))), {name: filter.name, 'aria-label': capital(filter.name)});
  select.selectedIndex = values.indexOf(chosen);
  return on(select, 'change', () => onChange(values[select.selectedIndex]));
}

// sortRows puts what is not known last, in either direction.
function sortRows(rows, key, sign) {
  const keyed = rows.map(row => [key(row), row]);
  keyed.sort(([a], [b]) => {
    if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
    return sign * (typeof a === 'number' ? a - b : collator.compare(a, b));
  });
  return keyed.map(([, row]) => row);
}

// listPage shows list.rows. Where list.prepare is set, a search first waits for what it loads.
async function listPage(page, parameters, list) {
  const filters = list.filters.filter(Boolean);
  const state = Object.fromEntries(['q', 'sort', ...filters.map(filter => filter.name)].map(name => [name, parameters.get(name) ?? '']));
  const [body, more, tally] = [el('tbody'), el('p.more'), set(el('span.tally'), {role: 'status'})];
  const texts = new Map();
  const cell = (tag, column, content) => el(column.look ? `${tag}.${column.look}` : tag, content);
  let matches = [];
  let words = [];

  function textOf(row) {
    if (!texts.has(row)) texts.set(row, list.text(row).join('\n').toLowerCase());
    return texts.get(row);
  }

  function showRows(count) {
    for (const row of matches.slice(body.rows.length, count)) {
      body.append(el('tr', list.columns.map(column => cell('td', column, column.cell(row, words)))));
    }
    const shown = body.rows.length;
    const extend = (label, to) => button('button', () => {
      showRows(to);
      body.rows[shown].querySelector('.stop')?.focus();
    }, label);
    fill(more, matches.length === 0 && `No ${list.noun}s${list.rows.length > 0 ? ' match' : ''}.`, shown < matches.length && [
      el('span', `The first ${spellCount(shown)} of ${spellCount(matches.length)}`), extend('Show more', shown + pageLength),
      matches.length <= mostAtOnce && extend('Show all', matches.length),
    ]);
  }

  async function refresh() {
    if (state.q) await list.prepare?.();
    words = searchWords(state.q);
    const chosen = filters.filter(filter => state[filter.name]);
    matches = list.rows.filter(row =>
      chosen.every(filter => filter.values(row).includes(state[filter.name])) && words.every(word => textOf(row).includes(word)));
    const descending = state.sort.startsWith('-');
    list.columns.forEach((column, i) => {
      const sorted = column.key && column.title === state.sort.replace(/^-/, '');
      headers[i].ariaSort = sorted ? (descending ? 'descending' : 'ascending') : null;
      if (sorted) matches = sortRows(matches, column.key, descending ? -1 : 1);
    });
    fill(tally, matches.length < list.rows.length && `${spellCount(matches.length)} of `, many(list.rows.length, list.noun));
    fill(body);
    showRows(pageLength);
  }

  function change(name, value) {
    state[name] = value;
    history.replaceState(null, '', href(page, state));
    refresh();
  }

  function sortBy(column) {
    const orders = column.look === 'number' ? [`-${column.title}`, column.title] : [column.title, `-${column.title}`];
    change('sort', orders[state.sort === orders[0] ? 1 : 0]);
  }

  const headers = list.columns.map(column => cell('th', column, column.key ? button('button', () => sortBy(column), column.title) : column.title));
  const search = searchBox(list.hint, state.q, value => change('q', value));
  const boxes = filters.map(filter => filterBox(filter, list.rows, state[filter.name], value => change(filter.name, value)));
  await refresh();
  return {
    title: capital(page),
    focus: parameters.has('focus') && search,
    content: [
      heading(capital(page), list.subtitle), el('div.controls', search, boxes, tally),
      el('section.card.flush', el('div.scroll', el('table.list', el('thead', el('tr', headers)), body)), more),
    ],
  };
}
