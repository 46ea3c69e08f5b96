// Package render shows a report in other formats than JSON. It needs nothing but the report.
//
// Names, comments and values come from catalogs that anyone may write to, so every
// format takes them as text: no markup, formula or escape code gets through.
package render
