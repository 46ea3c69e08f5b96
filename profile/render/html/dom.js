// Building blocks. Text enters the page through fill and set alone, and never as markup.

const isShown = child => child !== undefined && child !== null && child !== false && child !== '';

function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat(Infinity).filter(isShown)) {
    parent.append(child instanceof Node ? child : printable(String(child)));
  }
  return parent;
}

// el makes an element from a selector such as td.number, with nodes or texts as its children.
function el(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const node = document.createElement(tag);
  if (classes.length > 0) node.className = classes.join(' ');
  return fill(node, children);
}

function set(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (isShown(value)) node.setAttribute(name, printable(String(value)));
  }
  return node;
}

function on(node, type, listener) {
  node.addEventListener(type, listener);
  return node;
}

function link(address, ...children) {
  return set(el('a', children), {href: address});
}

function button(selector, onClick, ...children) {
  return on(set(el(selector, children), {type: 'button'}), 'click', onClick);
}

function heading(title, ...subtitle) {
  return el('div.heading', set(el('h1', title), {tabindex: -1}), el('p', subtitle));
}

function card(title, aside, ...content) {
  return el('section.card', el('header', el('h2', title), aside && el('span.aside', aside)), content);
}

function tile(title, value, ...notes) {
  return el('div.tile', el('h2', title), el('p.big', value), notes.filter(isShown).map(note => el('p.note', note)));
}

function badge(text, tone = 'plain') {
  return text && el(`span.badge.${tone}`, text);
}

function formatBadge(format) {
  return el(`span.format.${format}`, format);
}

function unknown() {
  return set(el('span.unknown', '–'), {title: 'Not known'});
}

// figure shows a value with the mark and the look of its kind.
function figure(stat, spell) {
  if (!stat?.kind) return unknown();
  if (stat.kind === 'exact') return el('span.exact', spell(stat.value));
  const node = el(stat.kind === 'estimate' ? 'span.estimate' : 'span.bound', marks.get(stat.kind), spell(stat.value));
  return set(node, {title: kindNames.get(stat.kind)});
}

function known(value, spell) {
  return value === undefined ? unknown() : spell(value);
}

// facts lists the pairs of a label and a value that have a value.
function facts(pairs) {
  const shown = pairs.filter(([, value]) => isShown(value));
  return shown.length > 0 && el('dl.facts', shown.map(([label, value]) => [el('dt', label), el('dd', value)]));
}

// grid makes a table. A title that ends with a colon stands over numbers.
function grid(titles, rows) {
  const cell = (tag, i, content) => el(titles[i].endsWith(':') ? `${tag}.number` : tag, content);
  return el('div.scroll', el('table',
    el('thead', el('tr', titles.map((title, i) => cell('th', i, title.replace(/:$/, ''))))),
    el('tbody', rows.map(row => el('tr', row.map((content, i) => cell('td', i, content)))))));
}

// subjectLink leads to a table's page, and is plain text for anything that has none.
function subjectLink(id, column) {
  const name = [shortID(id), column && el('span.part', ` › ${column}`)];
  return report.byID.has(id) ? set(el('a.stop', name), {href: href('table', {id, column})}) : el('span', name);
}

function columnBadges(column) {
  return [
    column.partition && badge('partition'), column.required && badge('required'), column.internal && badge('internal'),
    badge(column.personal, 'personal'), column.masked && badge('masked', 'personal'),
  ];
}
