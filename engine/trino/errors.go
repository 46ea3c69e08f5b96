package trino

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"strings"

	client "github.com/trinodb/trino-go-client/trino"

	"github.com/lakeprof/lakeprof/catalog"
	"github.com/lakeprof/lakeprof/engine"
)

// A queryError is Trino's refusal of a statement.
type queryError struct {
	name, message string
	// usersOwn says that the user wrote the statement.
	usersOwn bool
}

// position points into SQL that the user never sees.
var position = regexp.MustCompile(`^line \d+:\d+: `)

func (e *queryError) Error() string {
	text := fmt.Sprintf("Trino: %s (%s)", position.ReplaceAllString(e.message, ""), e.name)
	switch {
	case e.usersOwn:
		return fmt.Sprintf("Trino: %s (%s)", e.message, e.name)
	case needsFilter(e):
		return text + "; give the table a partition filter with --where, or where: in the config"
	case e.name == "PERMISSION_DENIED":
		return text + "; grant the engine's user SELECT"
	case e.lostFiles():
		return text + "; check that the table's files exist and that Trino may read them"
	}
	return text
}

func (e *queryError) Is(target error) bool {
	return target == catalog.ErrDenied && e.name == "PERMISSION_DENIED" ||
		target == engine.ErrByteLimit && e.name == "EXCEEDED_SCAN_LIMIT"
}

func (e *queryError) lostFiles() bool {
	return e.nameHolds("CANNOT_OPEN_SPLIT", "FILE_NOT_FOUND", "MISSING_DATA", "FILESYSTEM_ERROR", "MISSING_METADATA")
}

func (e *queryError) nameHolds(parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(e.name, part) {
			return true
		}
	}
	return false
}

// divisible reports whether a statement that failed so may work with fewer columns.
func divisible(err error) bool {
	refusal, ok := errors.AsType[*queryError](err)
	switch {
	case !ok:
		return false
	case refusal.name == "PERMISSION_DENIED":
		return strings.Contains(refusal.message, "columns")
	}
	return !refusal.lostFiles() && !refusal.nameHolds("TABLE_NOT_FOUND", "SCHEMA_NOT_FOUND", "CANCELED", "KILLED",
		"REJECTED", "QUEUE_FULL", "TIME_LIMIT", "SCAN_LIMIT", "CPU_LIMIT", "SERVER_", "NO_NODES", "METASTORE_ERROR")
}

// needsFilter reports whether the catalog refused to read a table without a partition filter.
func needsFilter(err error) bool {
	refusal, ok := errors.AsType[*queryError](err)
	return ok && strings.Contains(refusal.message, "Filter required")
}

func failedWith(err error, names ...string) bool {
	refusal, ok := errors.AsType[*queryError](err)
	return ok && refusal.nameHolds(names...)
}

// explain turns the driver's error into one that names the cause and the fix.
func (e *Engine) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if refusal, ok := errors.AsType[*client.ErrTrino](err); ok {
		return &queryError{name: refusal.ErrorName, message: refusal.Message}
	}
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		return fmt.Errorf("the Trino coordinator at %s is %w: %w", e.address, catalog.ErrUnreachable, cause)
	}
	failure, ok := errors.AsType[*client.ErrQueryFailed](err)
	switch {
	case ok && (failure.StatusCode == http.StatusUnauthorized || failure.StatusCode == http.StatusForbidden):
		return fmt.Errorf("the Trino coordinator at %s answered %d, %w: check the engine's user and its password or token",
			e.address, failure.StatusCode, catalog.ErrDenied)
	case ok && failure.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("%s answered a query with HTTP %d: check that it is a running Trino coordinator", e.address, failure.StatusCode)
	}
	if _, garbled := errors.AsType[*json.SyntaxError](err); garbled {
		return fmt.Errorf("%s did not answer a query with JSON: check that it is a running Trino coordinator", e.address)
	}
	return fmt.Errorf("query Trino at %s: %w", e.address, err)
}
