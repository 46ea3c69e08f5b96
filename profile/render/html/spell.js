// Numbers and values as text, spelt as the terminal spells them.

const marks = new Map([['estimate', '~'], ['lower_bound', '≥'], ['upper_bound', '≤']]);
const kindNames = new Map([['estimate', 'An estimate'], ['lower_bound', 'At least this'], ['upper_bound', 'At most this']]);

const grouped = new Intl.NumberFormat('en-US');
const compact = new Intl.NumberFormat('en-US', {notation: 'compact', compactDisplay: 'long', maximumSignificantDigits: 3});

function spellCount(n) {
  return grouped.format(n);
}

function spellLarge(n) {
  return (n < 1e9 ? grouped : compact).format(n);
}

function many(n, noun) {
  return `${spellCount(n)} ${noun}${n === 1 ? '' : 's'}`;
}

function spellBytes(n) {
  if (n < 1024) return `${Math.max(n, 0)} B`;
  let size = n / 1024;
  let step = 0;
  for (; size >= 1024; step++) size /= 1024;
  const tenths = Math.round(size * 10) / 10;
  return `${tenths < 10 ? tenths.toFixed(1) : Math.round(size)} ${'KMGTPE'[step]}iB`;
}

// spellShare never rounds some to none, or most to all.
function spellShare(share) {
  const percent = share * 100;
  if (percent > 0 && percent < 0.1) return '<0.1%';
  if (percent > 99.9 && percent < 100) return '>99.9%';
  return `${Number(percent.toFixed(1))}%`;
}

function spellNumber(x) {
  const size = Math.abs(x);
  return size >= 1e5 && size < 1e15 ? spellCount(Math.round(x)) : String(Number(x.toPrecision(6)));
}

function spellTime(text) {
  const time = new Date(text);
  return isNaN(time) ? text : time.toISOString().slice(0, 16).replace('T', ' ');
}

function spellDay(text) {
  return text && spellTime(text).slice(0, 10);
}

// valueSpeller returns a way to write the values of a type without losing a digit.
function valueSpeller(type) {
  return value => {
    if (type === 'string') return value === '' || value.trim() !== value || /^[~≥≤–"]/.test(value) ? `"${value}"` : value;
    if (type.startsWith('time')) return value.replace(/\.0+(Z?)$/, '$1').replace('T', ' ');
    if ((type === 'double' || type === 'float') && value.length > 24) return Number(value).toExponential();
    return value;
  };
}

function capital(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

// printable shows the characters that could hide or reorder text as their escapes.
function printable(text) {
  return text.replace(/[^\P{Cc}\n\t]|[\p{Bidi_Control}\u2028\u2029]/gu, c => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

// joinName is the report's way to join the parts of a name.
function joinName(parts) {
  return parts.map(part => /^[\p{L}\p{Nd}_-]+$/u.test(part) ? part : `"${part.replaceAll('"', '""')}"`).join('.');
}
