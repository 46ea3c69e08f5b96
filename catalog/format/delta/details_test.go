package delta

import (
	"testing"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/internal/datafile"
)

func TestDetails(t *testing.T) {
	tt := testTable{t, t.TempDir()}
	table := metadataWith(object{
		"delta.columnMapping.mode": "id", "delta.enableDeletionVectors": "true", "delta.enableChangeDataFeed": "TRUE",
		"delta.enableInCommitTimestamps": "true", "delta.logRetentionDuration": "interval 2 days 12 hours",
	}, nil, field("s", structOf(field("a.b", "long", physical(2, "col-2"))), physical(1, "col-1")))
	tt.checkpoint(logName(4, "checkpoint.parquet"), table,
		object{"protocol": object{
			"minReaderVersion": 3, "minWriterVersion": 7, "readerFeatures": []string{"deletionVectors", "columnMapping"},
			"writerFeatures": []string{"unheardOf", "inCommitTimestamp", "changeDataFeed"},
		}},
		object{"domainMetadata": object{"domain": "delta.clustering", "configuration": `{"clusteringColumns":[["col-1","col-2"]]}`}},
		fileOf("remove", "gone"), fileOf("remove", "gone", inlineVectorOf(t, 1)), fileOf("remove", "restored"),
		fileOf("remove", "thinned"), fileOf("add", "thinned", inlineVectorOf(t, 1)), fileOf("add", "old"))
	tt.commit(4)
	tt.commit(5, fileOf("add", "restored"), fileOf("remove", "old", object{"size": nil}))
	tt.commit(6, object{"domainMetadata": object{"domain": "delta.clustering", "removed": true}})

	snapshot := tt.open(catalog.AsOf{Version: "5"})
	equal(t, "details", snapshot.Delta, &catalog.DeltaDetails{
		MinReaderVersion: 3, MinWriterVersion: 7,
		ReaderFeatures:    []string{"columnMapping", "deletionVectors"},
		WriterFeatures:    []string{"changeDataFeed", "inCommitTimestamp", "unheardOf"},
		LogRetentionHours: new(60.0), DeletedFileRetentionHours: new(168.0),
		ColumnMapping: "id", DeletionVectors: true, ChangeDataFeed: true, InCommitTimestamps: true,
		ClusteringColumns: []string{`s."a.b"`},
		CheckpointVersion: new(int64(4)), CommitsSinceCheckpoint: 1, LogVersions: 2,
		Removed: catalog.Tally{Files: 2, Bytes: 100}, RemovedWithoutSize: 1,
	})
	equal(t, "match by ID", snapshot.MatchByID, true)
	equal(t, "clustering once removed", tt.open(latest).Delta.ClusteringColumns, nil)
}

func TestLegacyProtocols(t *testing.T) {
	for _, test := range []struct {
		reader, writer int
		features       []string
		storedNames    []string
	}{
		{1, 1, nil, nil},
		{1, 3, []string{"appendOnly", "checkConstraints", "invariants"}, nil},
		{2, 5, []string{"appendOnly", "changeDataFeed", "checkConstraints", "columnMapping", "generatedColumns", "invariants"}, []string{"col-1"}},
	} {
		tt := testTable{t, t.TempDir()}
		tt.commit(0, object{"protocol": object{"minReaderVersion": test.reader, "minWriterVersion": test.writer}},
			metadataWith(object{"delta.columnMapping.mode": "name"}, nil, field("n", "long", physical(1, "col-1"))))
		snapshot := tt.open(latest)
		equal(t, "writer features", snapshot.Delta.WriterFeatures, test.features)
		equal(t, "stored names", snapshot.Columns[0].StoredNames, test.storedNames)
		equal(t, "match by ID", snapshot.MatchByID, false)
	}
}

func TestNotes(t *testing.T) {
	tt := testTable{t, t.TempDir()}
	tt.commit(0, protocolWith("catalogOwned-preview"), metadataWith(nil, []string{"at"}, field("at", "timestamp", nil)))
	equal(t, "notes", tt.open(latest).Notes, []string{
		"A catalog manages this table's commits, and may hold newer ones than it has published to the log.",
		"Values of partition column at that were written without a time zone are read as UTC.",
	})
}

func TestEarlyLiquidClustering(t *testing.T) {
	domains := map[string]string{"delta.liquid": `{"clusteringColumns":[{"physicalName":["col-1"]}],"domainName":"delta.liquid"}`}
	equal(t, "keys", clusteringColumns(domains, []catalog.Column{{Name: "id", StoredNames: []string{"col-1"}}}), []string{"id"})
}

func TestIntervalHours(t *testing.T) {
	for text, want := range map[string]*float64{
		"interval 30 days": new(720.0), "INTERVAL 1 WEEK 30 minutes": new(168.5), "0 hours": new(0.0), "interval '2' day": new(48.0),
		"interval 1 month": nil, "interval": nil, "7": nil, "-1 day": nil, "NaN days": nil,
	} {
		equal(t, text, intervalHours(text), want)
	}
}

func TestPartitionValues(t *testing.T) {
	for _, test := range []struct{ sparkType, text, want string }{
		{"string", "a/b%", "a%2Fb%25"},
		{"string", "null", "null"},
		{"string", "", datafile.NullPartition},
		{"integer", datafile.NullPartition, datafile.NullPartition},
		{"byte", "-128", "-128"},
		{"boolean", "true", "true"},
		{"float", "1.0E10", "10000000000"},
		{"double", "-Infinity", "-Inf"},
		{"decimal(38,2)", "1E+30", "1000000000000000000000000000000.00"},
		{"date", "0001-01-01", "0001-01-01"},
		{"timestamp", "1970-01-01 00:00:00.123456", "1970-01-01T00:00:00.123456Z"},
		{"timestamp", "1970-01-01T00:00:00.123456Z", "1970-01-01T00:00:00.123456Z"},
		{"timestamp_ntz", "2024-02-29", "2024-02-29T00:00:00.000000"}, // widened from date
		{"binary", "\x01é", "01c3a9"},
		{"binary", `\u0001\u00FF`, "01ff"},
	} {
		tt := testTable{t, t.TempDir()}
		tt.commit(0, protocolWith("columnMapping"),
			metadataWith(object{"delta.columnMapping.mode": "name"}, []string{"P"}, field("p", test.sparkType, physical(1, "col-1"))),
			fileOf("add", "f", object{"partitionValues": object{"col-1": test.text}}))
		file := tt.liveFiles(tt.open(latest))["f"]
		equal(t, test.sparkType+" "+test.text, file.Partition, "p="+test.want)
		equal(t, "constant's column", file.Constants[0].Column, "p")
		equal(t, "constant is null", file.Constants[0].Value.IsNull(), test.want == datafile.NullPartition)
	}
}
