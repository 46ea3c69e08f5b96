package relate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lakeprof/lakeprof/catalog"
)

// Evidence is how strongly two names say that one column refers to the other.
// The weaker it is, the more the values have to show.
type evidence uint8

const (
	// named is user_id for users.id.
	named evidence = iota
	// hinted is a name with a role in it or in place of it, such as billing_address_id or created_by.
	hinted
	// guessed is a short form or a part of a name.
	guessed
	// unnamed is nothing but the shape of the values.
	unnamed
)

// crowd is the most keys that may answer to a name at one distance. More say nothing, and would cost a look at each.
const crowd = 64

// An entry is a likely key, under one of the names by which others may call it.
type entry struct {
	key      *column
	evidence evidence
}

// A slot holds the keys that answer to a term in one place.
type slot struct{ place, term string }

// An index finds the keys that a column may refer to, at a cost that does not grow with the number of tables.
type index struct {
	slots map[slot][]entry
}

// places returns what a table shares with others, from the nearest to the farthest.
func places(t *table) [4]string {
	namespace := catalog.JoinName(t.name.Namespace...)
	return [4]string{t.source.Name + ":" + namespace, ":" + strings.ToLower(namespace), t.source.Name, ""}
}

func (x *index) add(term string, key *column, e evidence) {
	for _, place := range places(key.table) {
		at := slot{place, term}
		if entries := x.slots[at]; len(entries) <= crowd {
			x.slots[at] = append(entries, entry{key, e})
		}
	}
}

// tableTerms returns what a table may be called.
func tableTerms(t *table) map[string]evidence {
	terms := map[string]evidence{}
	for _, short := range shortForms(t.core) {
		terms[short] = guessed
	}
	for i := 1; i < len(t.core); i++ {
		terms[term(t.core[i:]...)] = guessed
	}
	terms[term(t.core...)] = named
	return terms
}

func newIndex(tables []*table) *index {
	x := &index{slots: map[slot][]entry{}}
	var others []*column
	for _, t := range tables {
		terms := tableTerms(t)
		for _, c := range t.columns {
			c.naming, c.own = terms[term(c.stem...)]
			if c.marker != noMarker && (len(c.stem) == 0 || len(c.stem) == 1 && len(c.stem[0]) <= 2 && c.first) {
				c.naming, c.own = named, true
			}
			// Unless it is unique, user_id in admin_users is a reference like any other.
			switch c.own = c.own && (c.naming == named || c.looksUnique()); {
			case !c.mayIdentify() || !c.looksUnique():
			case c.own:
				x.addOwn(c, terms)
			case c.values > 1:
				others = append(others, c)
			}
		}
	}
	for _, c := range others {
		x.addOther(c)
	}
	return x
}

// addOwn enters a key such as users.id or orders.o_orderkey under the names of its table.
func (x *index) addOwn(key *column, terms map[string]evidence) {
	stem := term(key.stem...)
	for name, e := range terms {
		switch {
		case name != stem:
		case e == guessed && slices.Contains(suffixes(key.table.core), stem):
			e = hinted // the table with just that name goes first
		default:
			e = named
		}
		x.add(name, key, e)
	}
	if _, entered := terms[stem]; !entered && stem != "" {
		x.add(stem, key, named)
	}
	x.addShape(key)
}

func suffixes(words []string) []string {
	terms := make([]string, len(words))
	for i := range words {
		terms[i] = term(words[i:]...)
	}
	return terms
}

// addOther enters a unique column that is not named after its table, unless it is named after another.
func (x *index) addOther(key *column) {
	t := key.table
	ownsKey := func(e entry) bool { return e.key.own && e.key.table != t && e.evidence <= hinted }
	if key.marker != noMarker && slices.ContainsFunc(suffixes(key.stem), func(stem string) bool { return slices.ContainsFunc(x.slots[slot{"", stem}], ownsKey) }) {
		return
	}
	hasOwn := slices.ContainsFunc(t.columns, func(c *column) bool { return c.own && c.looksUnique() })
	switch {
	case key.marker != noMarker && key.first && !hasOwn:
		x.add(term(key.stem...), key, hinted)
		x.add(term(t.core...), key, hinted)
	case key.marker != noMarker:
		x.add(term(key.stem...), key, guessed)
		if key.isText() {
			x.add(term(t.core...), key, guessed)
		}
	case !key.isText():
		return // a measure that happens to differ in every row
	case key.spelling() == "name":
		x.add(term(t.core...), key, guessed)
	default:
		x.add(term(key.whole...), key, guessed)
		if key.first && !hasOwn {
			x.add(term(t.core...), key, guessed)
		}
	}
	x.add(term(slices.Concat(t.core, key.stem)...), key, hinted)
	x.addShape(key)
}

func (x *index) addShape(key *column) {
	if shape := shapeOf(key); shape != "" {
		x.add(shape, key, unnamed)
	}
}

// shapeOf describes values that are unlikely to be in two tables by chance: texts of one length, or long scattered numbers.
func shapeOf(c *column) string {
	const uuidLength, shortestText, fewestDigits = 36, 6, 7
	low, high, known := c.numbers()
	switch {
	case c.kind == catalog.UUID:
		return fmt.Sprint("text ", uuidLength)
	case c.kind == catalog.String && c.shortest == c.longest && c.shortest >= shortestText:
		return fmt.Sprint("text ", c.shortest)
	case c.integer && known && len(c.high) >= fewestDigits && !isDense(c.distinct, high-low+1):
		return fmt.Sprint("number ", len(c.high))
	}
	return ""
}

// isDense reports whether whole numbers fill so much of their range that others in it would match by chance.
func isDense(distinct int64, span float64) bool { return float64(distinct) >= span/10 }

// nearest returns the keys under a term that suit a column: those with the best evidence, and of them the nearest.
// So a schema's own users table is never passed over for a namesake elsewhere.
func (x *index) nearest(from *column, term string, suits func(entry) bool) (best []entry, crowded bool) {
	for _, place := range places(from.table) {
		entries := x.slots[slot{place, term}]
		if len(entries) > crowd {
			return best, len(best) == 0
		}
		entries = slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.key.table == from.table || !suits(e) })
		if len(entries) == 0 {
			continue
		}
		strongest := slices.MinFunc(entries, func(a, b entry) int { return cmp.Compare(a.evidence, b.evidence) }).evidence
		if len(best) == 0 || strongest < best[0].evidence && best[0].evidence >= guessed {
			best = entries
		}
	}
	return best, false
}
