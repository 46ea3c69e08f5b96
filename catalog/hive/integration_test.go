//go:build integration

package hive_test

import (
	"crypto/rand"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/catalog/catalogtest"
	"github.com/lakeprof/lakeprof/catalog/catalogtest/stack"
	"github.com/lakeprof/lakeprof/catalog/hive"
	"github.com/lakeprof/lakeprof/catalog/internal/metastore/metastoretest"
)

func stackAddress(t *testing.T) string { return strings.TrimPrefix(stack.MetastoreURL(t), "thrift://") }

func openStack(t *testing.T) catalog.Catalog {
	return open(t, hive.Options{Address: stackAddress(t), User: "test"})
}

func dialStack(t *testing.T) *hms.ThriftHiveMetastoreClient {
	t.Helper()
	transport := thrift.NewTBufferedTransport(thrift.NewTSocketConf(stackAddress(t), &thrift.TConfiguration{SocketTimeout: time.Minute}), 4096)
	if err := transport.Open(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { transport.Close() })
	return hms.NewThriftHiveMetastoreClientFactory(transport, thrift.NewTBinaryProtocolFactoryConf(nil))
}

func TestMetastoreConformance(t *testing.T) {
	api, folder := dialStack(t), "file://"+stack.Warehouse(t)+"/empty"
	catalogtest.Run(t, catalogtest.Harness{
		Open: openStack,
		CreateNamespace: func(t *testing.T, path []string) {
			equal(t, nil, api.CreateDatabase(t.Context(), &hms.Database{Name: path[0], LocationUri: folder}))
		},
		CreateTable: func(t *testing.T, name catalog.Name) {
			equal(t, nil, api.CreateTable(t.Context(), newTable(name, folder)))
		},
		Allows:   regexp.MustCompile(`^[a-z0-9_]+$`).MatchString,
		PageSize: 100,
	})
}

func TestTablesThatTrinoWrote(t *testing.T) {
	metastoretest.CheckTrinoTables(t, openStack(t), stack.HMSHive, stack.HMSIceberg, stack.HMSDelta)
}

func TestDatabaseWithAHudiTable(t *testing.T) {
	api, c := dialStack(t), openStack(t)
	name := catalog.Name{Namespace: []string{"t_" + strings.ToLower(rand.Text())}, Table: "trips"}
	want := catalog.Namespace{Path: name.Namespace, Owner: "ann", Comment: "rides", Location: stack.Warehouse(t) + "/" + name.Namespace[0]}
	equal(t, nil, api.CreateDatabase(t.Context(), &hms.Database{
		Name: want.Path[0], OwnerName: &want.Owner, Description: want.Comment, LocationUri: "file://" + want.Location,
	}))
	table := newTable(name, "file://"+want.Location+"/trips")
	table.Sd.InputFormat = "org.apache.hudi.hadoop.HoodieParquetInputFormat"
	equal(t, nil, api.CreateTable(t.Context(), table))

	equal(t, catalog.Hudi, describe(t, c, name).Format)
	all, err := catalogtest.Collect(c.Namespaces(t.Context()))
	equal(t, nil, err)
	equal(t, []catalog.Namespace{want}, slices.DeleteFunc(all, func(n catalog.Namespace) bool { return n.Path[0] != want.Path[0] }))
}
