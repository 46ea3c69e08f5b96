package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lakeprof/lakeprof/profile/audit"
)

// rulesTopic is the page of "lakeprof help rules".
func rulesTopic() *cobra.Command {
	var text strings.Builder
	text.WriteString("Every scan runs these rules. The audit section of lakeprof.yaml changes their severities and thresholds.\n")
	group := ""
	for _, rule := range audit.Rules() {
		if rule.Group != group {
			group = rule.Group
			fmt.Fprintf(&text, "\n%s\n", group)
		}
		fmt.Fprintf(&text, "  %-24s %-8s %s\n", rule.Name, rule.Severity, rule.Summary)
	}
	return &cobra.Command{Use: "rules", Short: "The audit's rules", Long: text.String()}
}
