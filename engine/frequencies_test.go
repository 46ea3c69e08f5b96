package engine

import (
	"fmt"
	"testing"
)

func TestTopShowsNoNoise(t *testing.T) {
	type counts = map[string]float64
	complete := &Frequencies{Counts: counts{"a": 5, "b": 1}, Share: 1}
	cut := &Frequencies{Counts: counts{"b": 50, "c": 9}, Unlisted: 8, Share: 1}
	for name, c := range map[string]struct {
		of    *Frequencies
		top   string
		exact bool
	}{
		"complete":        {complete, "[{a 5} {b 1}]", true},
		"all unique":      {&Frequencies{Counts: counts{"a": 1, "b": 1}, Share: 1}, "[]", true},
		"ties and limit":  {&Frequencies{Counts: counts{"d": 2, "c": 2, "b": 2, "a": 1, "e": 3}, Share: 1}, "[{e 3} {b 2} {c 2}]", true},
		"incomplete":      {&Frequencies{Counts: counts{"a": 5, "b": 1}, Unlisted: 1, Share: 1}, "[{a 5}]", true},
		"noisy":           {&Frequencies{Counts: counts{"a": 900, "key": 129}, Noise: 128, Share: 1}, "[{a 900}]", false},
		"sampled":         {&Frequencies{Counts: counts{"a": 2500, "twice": 200}, Share: 0.01}, "[{a 2500}]", false},
		"merged complete": {complete.merged(complete), "[{a 10} {b 2}]", true},
		"merged with cut": {complete.merged(cut), "[{b 51}]", false},
	} {
		if got := fmt.Sprint(c.of.Top(3)); got != c.top || c.of.Exact() != c.exact {
			t.Errorf("%s: %s, exact %t; want %s, %t", name, got, c.of.Exact(), c.top, c.exact)
		}
	}
}
