// The report's data: a summary that is decoded at once, and blocks that are decoded when a page needs them.

const severities = ['error', 'warning', 'info'];

let report;
let columnList;

const parsed = new Promise(resolve => addEventListener('DOMContentLoaded', resolve));

async function unpack(id) {
  // The parser may still be inside the block until something follows it.
  if (!document.getElementById(id)?.nextSibling) await parsed;
  try {
    const binary = atob(document.getElementById(id).textContent);
    const bytes = new Uint8Array(binary.length);
    for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
    return await new Response(new Response(bytes).body.pipeThrough(new DecompressionStream('gzip'))).json();
  } catch {
    throw new Error('This file is damaged or cut short, or the browser is too old. Write it again with lakeprof report, or update the browser.');
  }
}

async function loadReport() {
  const [summary] = await unpack('summary');
  report = {findings: [], failures: [], tables: [], caveats: [], ...summary, sources: summary.sources ?? []};
  report.byID = new Map(report.tables.map((table, index) => [table.id, Object.assign(table, {index, findings: []})]));
  report.active = report.findings.filter(finding => !finding.silenced);
  // In a first scan every finding is new, which is no news.
  report.marksNew = Boolean(report.baseline);
  for (const finding of report.findings) report.byID.get(finding.table)?.findings.push(finding);
}

async function loadTable({index}) {
  const block = await unpack(`tables-${Math.floor(index / report.tables_per_block)}`);
  return block[index % report.tables_per_block];
}

function loadColumns() {
  return columnList ??= unpack('columns');
}

// shortID leaves out the source where there is only one.
function shortID(id) {
  const prefix = report.sources.length === 1 && `${report.sources[0].name}:`;
  return (prefix && id.startsWith(prefix) && id.slice(prefix.length)) || id.replace(/:$/, '');
}

function countBySeverity(findings) {
  return severities.map(severity => [severity, findings.filter(f => f.severity === severity && !f.silenced).length]);
}

// figureFrom returns one witness's figure for a stat, if it gave one.
function figureFrom(stat, origin) {
  return stat && [stat, ...stat.others ?? []].find(figure => figure.origin === origin);
}
