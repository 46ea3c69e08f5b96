package profile

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/engine"
	"github.com/lakeprof/lakeprof/profile/report"
	"github.com/lakeprof/lakeprof/profile/unit"
)

// A measurement is the engine's work on one table.
type measurement struct {
	*tableScan
	session engine.Session
	reading *reading
	profile *report.Profile
}

// measure has the engine profile the table, and merges its figures into the report.
func (t *tableScan) measure(ctx context.Context) error {
	session, err := t.source.Engine.Open(ctx, engine.Target{Table: t.Entry, Snapshot: t.Snapshot, Historic: t.Historic})
	if err != nil {
		return err
	}
	relation := session.Relation()
	if t.Snapshot == nil && (len(t.Fields) == 0 || t.Entry.Format != catalog.Hive && t.Entry.EngineName == nil) {
		t.layOut(relation.Columns) // the catalog has no schema, or only a copy that may be old
	}
	m := &measurement{tableScan: t, session: session}
	if m.reading, err = t.planReading(ctx, relation); m.reading == nil {
		return err
	}
	m.profile = &report.Profile{Engine: t.source.Engine.Name(), Relation: relation.Name, Level: string(t.settings.Level), Filter: t.settings.Where}
	probes := t.planProbes(relation)
	ask(probes, t.Auditor.Questions(&t.Subject))
	if t.DryRun {
		m.profile.SQL, err = session.Explain(ctx, m.request(probes))
		m.record(0)
		return err
	}
	switch err = m.run(ctx, probes); {
	case errors.Is(err, engine.ErrByteLimit):
		t.note("Not profiled: the engine stopped at the budget of %s (--max-table-bytes, --max-run-bytes).", unit.Bytes(m.reading.reserved))
		return nil
	case ctx.Err() == nil: // a query that ran out of time may have read all that it was granted
		t.budget.refund(m.reading.reserved - m.profile.BytesRead)
	}
	return err
}

func (m *measurement) run(ctx context.Context, probes []*fieldProbe) error {
	partial, err := m.pass(ctx, probes)
	if err != nil {
		return err
	}
	if m.sampleMissed(partial.Rows) {
		granted, _ := m.budget.reserve(m.summary.Bytes)
		if m.reading.reserved += granted; granted < m.summary.Bytes {
			m.note("Not profiled: the engine did not find the sampled files, and the whole table exceeds the budget.")
			return nil
		}
		m.note("Read whole, because the engine did not find the sampled files.")
		m.reading.sample = nil
		return m.run(ctx, probes)
	}
	if err := m.widenGuesses(ctx, probes, partial); err != nil {
		return err
	}
	m.record(partial.Rows)
	m.Table.Rows = m.Table.Rows.With(partial.Rows, m.countKind(), report.FromEngine)
	for i, probe := range probes {
		if measured := &partial.Fields[i]; measured.Err != nil {
			m.fail(report.StageEngine, catalog.JoinName(probe.field.Path...), measured.Err)
		} else {
			if strings.HasPrefix(probe.Field.Type.Raw, "char(") {
				// Some writers pad such texts and others do not, so the files' bounds say nothing sure.
				probe.field.Column.Min, probe.field.Column.Max = nil, nil
			}
			m.addFigures(probe, measured)
			probe.answer(measured)
		}
	}
	if err = m.followUp(ctx, probes); errors.Is(err, engine.ErrByteLimit) {
		m.profile.BytesRead, err = max(m.profile.BytesRead, m.reading.reserved), nil
		m.note("The budget left no room for the rules' second look at the data.")
	}
	m.profile.SameVersion = m.sawSameVersion(ctx, partial)
	return err
}

func (m *measurement) request(probes []*fieldProbe) engine.Request {
	request := engine.Request{Where: m.settings.Where}
	if m.summary != nil && !m.settings.Governed {
		request.Rows = m.summary.Rows.Value
	}
	if drawn := m.reading.sample; drawn != nil {
		request.Files, request.Rows = drawn.files, int64(float64(request.Rows)/m.scaleByBytes())
	}
	if m.reading.limited {
		request.ByteLimit = max(1, m.reading.reserved-m.profile.BytesRead)
	}
	for _, probe := range probes {
		request.Probes = append(request.Probes, probe.Probe)
	}
	return request
}

func (m *measurement) scaleByBytes() float64 {
	return float64(m.summary.Bytes) / float64(max(1, m.reading.sample.bytes))
}

func (m *measurement) pass(ctx context.Context, probes []*fieldProbe) (*engine.Partial, error) {
	partial, err := m.session.Measure(ctx, m.request(probes))
	if err != nil {
		return nil, err
	}
	for _, note := range partial.Notes {
		if !slices.Contains(m.Table.Notes, note) {
			m.note("%s", note)
		}
	}
	m.profile.Queries += partial.Usage.Queries
	if m.source.Engine.ReadsFiles() {
		m.profile.BytesRead = partial.Usage.Bytes // the same files again, of which few columns are read
	} else {
		m.profile.BytesRead += partial.Usage.Bytes
	}
	return partial, nil
}

// sampleMissed reports whether a sample's rows are not the ones that were asked for, as
// happens when a server engine spells the files' paths in another way.
func (m *measurement) sampleMissed(rows int64) bool {
	drawn := m.reading.sample
	if drawn == nil || m.source.Engine.ReadsFiles() || m.settings.Where != "" || m.settings.Governed {
		return false
	}
	return drawn.rows.Known && rows != drawn.rows.N || !drawn.rows.Known && rows == 0
}

// record enters the profile in the report.
func (m *measurement) record(rows int64) {
	m.Table.Profile, m.profile.PlannedBytes = m.profile, m.Table.Bytes
	if drawn := m.reading.sample; drawn != nil {
		m.profile.PlannedBytes = &drawn.bytes
		m.profile.Sample = &report.Sample{Tally: catalog.Tally{Files: int64(len(drawn.files)), Bytes: drawn.bytes}, Rows: rows}
		if m.Table.Scope == report.ScopeFull {
			m.Table.Scope = report.ScopeSample
		}
	}
}

// widenGuesses measures a text file's column again, with a wider type, where a late
// value does not fit the type that was guessed from the first rows.
func (m *measurement) widenGuesses(ctx context.Context, probes []*fieldProbe, partial *engine.Partial) error {
	for m.Snapshot != nil && m.Snapshot.Inferred {
		var again []*fieldProbe
		for i, probe := range probes {
			if errors.Is(partial.Fields[i].Err, engine.ErrMisfit) && probe.Field.Type.Kind != catalog.String {
				wider := widerGuess(probe.Field.Type)
				probe.Field.Type, probe.field.Type, probe.field.Column.Type = wider, wider, wider.String()
				probe.Metrics, probe.Conditions, probe.answers = m.metrics(probe.field), nil, nil
				again = append(again, probe)
			}
		}
		if len(again) == 0 {
			break
		}
		ask(again, m.Auditor.Questions(&m.Subject))
		widened, err := m.pass(ctx, again)
		if err != nil {
			return err
		}
		for i, probe := range again {
			partial.Fields[slices.Index(probes, probe)] = widened.Fields[i]
		}
	}
	return nil
}

// widerGuess returns the next type to try for a column of a text file.
func widerGuess(t catalog.Type) catalog.Type {
	switch {
	case t.Kind.IsInteger():
		return catalog.Type{Kind: catalog.Decimal, Precision: 38}
	case t.Kind == catalog.Decimal:
		return catalog.Type{Kind: catalog.Double}
	case t.Kind == catalog.Date:
		return catalog.Type{Kind: catalog.Timestamp}
	case t.Kind.IsTemporal() && t.Precision <= 6:
		return catalog.Type{Kind: t.Kind, Precision: 9}
	default:
		return catalog.Type{Kind: catalog.String}
	}
}

// followUp runs the one round in which the rules may check what the first pass suggested.
func (m *measurement) followUp(ctx context.Context, probes []*fieldProbe) error {
	blank := make([]*fieldProbe, len(probes))
	for i, probe := range probes {
		blank[i] = &fieldProbe{field: probe.field, Probe: engine.Probe{Field: probe.Field}}
	}
	asked := ask(blank, m.Auditor.FollowUp(&m.Subject))
	if len(asked) == 0 {
		return nil
	}
	partial, err := m.pass(ctx, asked)
	if err != nil {
		return err
	}
	for i, probe := range asked {
		if partial.Fields[i].Err == nil {
			probe.answer(&partial.Fields[i])
		}
	}
	return nil
}

func (p *fieldProbe) answer(measured *engine.FieldPartial) {
	if measured.Examples != nil {
		p.field.Examples = measured.Examples
	}
	for i, answer := range p.answers {
		answer(measured.Violations[i])
	}
}

// sawSameVersion reports whether the table stood still between the two views.
func (m *measurement) sawSameVersion(ctx context.Context, partial *engine.Partial) bool {
	if m.Snapshot == nil || m.session.Relation().Pinned {
		return m.Snapshot != nil
	}
	steady := !slices.ContainsFunc(partial.Fields, func(f engine.FieldPartial) bool { return f.Err == nil && f.Rows != partial.Rows })
	unchanged, err := m.unchanged(ctx)
	switch {
	case err != nil:
		m.note("The two views were not compared: the engine could not be tied to one version, and a second look at the table failed.")
	case !steady || !unchanged:
		m.note("The two views were not compared: the table changed while it was read, and the engine could not be tied to one version.")
	default:
		return true
	}
	return false
}

// unchanged looks at the table again. A plain table has no version, so its files are counted.
func (m *measurement) unchanged(ctx context.Context) (bool, error) {
	entry, err := m.source.Catalog.Table(ctx, m.Entry.Name)
	if err != nil {
		return false, err
	}
	now, err := m.Reader(ctx, m.Storage, entry, catalog.AsOf{})
	if err != nil {
		return false, err
	}
	if now.Format != catalog.Hive {
		return now.Version == m.Snapshot.Version && now.TableID == m.Snapshot.TableID, nil
	}
	var files catalog.Tally
	for file, err := range now.Files(ctx, catalog.WithoutStats) {
		if err != nil || file.Modified.After(m.Snapshot.Changed) {
			return false, err
		}
		files.Files, files.Bytes = files.Files+1, files.Bytes+file.Size
	}
	return files == m.summary.Tally, nil
}
