package render

import (
	"fmt"
	"html"
	"io"
	"strings"

	"github.com/lakeprof/lakeprof/profile/report"
)

// HTML writes a report as one page that works offline.
func HTML(w io.Writer, r *report.Report) error {
	var text strings.Builder
	if err := Terminal(&text, r, DefaultWidth); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w, "<!doctype html><meta charset=utf-8><title>Lakehouse report</title><pre>%s</pre>\n", html.EscapeString(text.String()))
	return err
}
