// Findings and failures, wherever they are shown.

const statementStart = /\b(?:ALTER TABLE|ANALYZE|CALL|COMMENT ON|OPTIMIZE|REORG TABLE|VACUUM) /;

function severityBadge(finding) {
  return finding.silenced ? badge('silenced') : badge(finding.severity, finding.severity);
}

function severityCounts(findings) {
  return countBySeverity(findings).map(([severity, n]) => n > 0 && set(badge(spellCount(n), severity), {title: `${n} × ${severity}`}));
}

// fixLine sets a statement apart, so that one click selects it.
function fixLine(fix) {
  if (!fix) return null;
  const at = fix.search(statementStart);
  return el('p.fix', el('strong', 'Fix: '), at < 0 ? fix : [fix.slice(0, at), el('code', fix.slice(at))]);
}

function silenceLine(silence) {
  return silence && el('p.muted', `Silenced until ${silence.until}: ${silence.reason}`);
}

function findingSubject(finding) {
  return subjectLink(finding.table ?? finding.namespace ?? '', finding.column);
}

function newBadge(finding) {
  return finding.new && report.marksNew && badge('new', 'new');
}

function findingText(finding) {
  function subject(name) {
    const id = `${finding.namespace}${finding.namespace?.endsWith(':') ? '' : '.'}${name}`;
    return report.byID.has(id) ? link(href('table', {id}), name) : el('span', name);
  }
  const subjects = finding.subjects?.some(name => !finding.message.includes(name)) &&
    el('details', el('summary', `Show all ${spellCount(finding.subjects.length)}`), el('p.subjects', finding.subjects.map(subject)));
  return [el('p', finding.message), fixLine(finding.fix), subjects, silenceLine(finding.silenced)];
}

function issue(label, title, ...text) {
  return el('li', el('span', label), el('div', el('p.title', title), text));
}

function findingItem(finding, subject, text) {
  return issue(severityBadge(finding), [subject, el('span.rule', finding.rule), newBadge(finding)], text);
}

function failureBadge(failure) {
  return failure.silenced ? badge('silenced') : badge('failed', 'error');
}

function failureText(failure) {
  return [el('p.cause', failure.message), silenceLine(failure.silenced)];
}

function failureItem(failure, subject) {
  return issue(failureBadge(failure), [subject, el('span.rule', failure.stage)], failureText(failure));
}

function checksCard() {
  const tones = new Map([['failed', 'error'], ['undecided', 'warning']]);
  const checks = report.checks ?? [];
  const passed = checks.filter(check => check.outcome === 'passed');
  const list = some => some.length > 0 && el('ul.issues.checks', some.map(check =>
    issue(badge(check.outcome, tones.get(check.outcome)), [el('strong', check.name), check.table && subjectLink(check.table)], el('p', capital(check.summary)))));
  return checks.length > 0 && card('Saved checks', `${spellCount(passed.length)} of ${spellCount(checks.length)} passed`,
    list(checks.filter(check => check.outcome !== 'passed')),
    passed.length > 0 && el('details.rest', el('summary', `${spellCount(passed.length)} passed`), list(passed)));
}

async function findingsPage(parameters) {
  return listPage('findings', parameters, {
    noun: 'finding', subtitle: 'The worst first. lakeprof never runs a fix.', hint: 'Search findings', rows: report.findings,
    text: f => [f.table, f.namespace, f.column, f.rule, f.message, ...f.subjects ?? []],
    filters: [
      {name: 'severity', values: f => [f.silenced ? 'silenced' : f.severity]},
      {name: 'rule', values: f => [f.rule]},
      report.marksNew && {name: 'age', values: f => [f.new ? 'new' : 'seen before']},
    ],
    columns: [
      {title: 'Severity', key: f => f.silenced ? severities.length : severities.indexOf(f.severity), cell: severityBadge},
      {title: 'Rule', look: 'whole', key: f => f.rule, cell: f => [el('span.rule', f.rule), newBadge(f)]},
      {title: 'Subject', look: 'name', key: f => f.table ?? f.namespace, cell: findingSubject},
      {title: 'Finding', look: 'prose', cell: findingText},
      {title: 'First seen', look: 'whole', key: f => f.first_seen, cell: f => f.first_seen},
    ],
  });
}

async function failuresPage(parameters) {
  return listPage('failures', parameters, {
    noun: 'failure', subtitle: 'What could not be read, and why.', hint: 'Search failures', rows: report.failures,
    text: f => [f.place, f.column, f.message],
    filters: [{name: 'stage', values: f => [f.stage]}],
    columns: [
      {title: 'State', cell: failureBadge},
      {title: 'Subject', look: 'name', key: f => f.place, cell: f => subjectLink(f.place, f.column)},
      {title: 'Stage', key: f => f.stage, cell: f => f.stage},
      {title: 'Cause', look: 'prose', key: f => f.message, cell: failureText},
    ],
  });
}
