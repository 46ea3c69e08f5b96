package relate

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var wordPattern = regexp.MustCompile(`\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+|\p{Lu}+|\d+`)

// acronymEnd is the place in HTTPStatus where the next word starts.
var acronymEnd = regexp.MustCompile(`(\p{Lu})(\p{Lu}\p{Ll}{2})`)

// words cuts a name in snake or camel case into words in lower case.
func words(name string) []string {
	found := wordPattern.FindAllString(acronymEnd.ReplaceAllString(name, "${1}_$2"), -1)
	for i, word := range found {
		found[i] = strings.ToLower(word)
	}
	return found
}

var irregularPlurals = strings.NewReplacer("people", "person", "children", "child", "women", "woman", "indices", "index", "analyses", "analysis", "shelves", "shelf")

// term joins words so that spelling and number do not count: order_items, OrderItem and orderitem give the same.
func term(words ...string) string {
	joined := irregularPlurals.Replace(strings.Join(words, ""))
	for len(joined) > 3 && strings.ContainsAny(joined[len(joined)-1:], "es") {
		joined = joined[:len(joined)-1]
	}
	if stem, found := strings.CutSuffix(joined, "y"); found {
		return stem + "i"
	}
	return joined
}

func setOf(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// A marker is the sort of word that makes a column's name that of an identifier.
type marker uint8

const (
	noMarker marker = iota
	idMarker
	numberMarker
	codeMarker
)

var markers = map[string]marker{
	"id": idMarker, "key": idMarker, "sk": idMarker, "pk": idMarker, "fk": idMarker, "uuid": idMarker, "guid": idMarker, "uid": idMarker, "ref": idMarker,
	"number": numberMarker, "num": numberMarker, "no": numberMarker, "nbr": numberMarker, "nr": numberMarker,
	"code": codeMarker, "cd": codeMarker,
}

var (
	// gluedMarker finds a marker in a name that lost its case, as names do in a metastore.
	gluedMarker = regexp.MustCompile(`^(.{3,}?)(uuid|guid|id|key|number|num|no|code)$`)
	// plainWords merely end like a marker.
	plainWords = setOf("valid invalid unpaid prepaid liquid hybrid rapid solid fluid android monkey turkey casino")
)

// A columnName is a column's name, taken apart.
type columnName struct {
	// whole is the name without the prefix that all of the table's columns have.
	whole []string
	// stem is the name without its marker: bill and customer for ws_bill_customer_sk.
	stem   []string
	marker marker
	// markerWord tells customer_sk from customer_id.
	markerWord string
}

// parseNames takes a table's columns together, to find a prefix such as the l_ of l_orderkey.
// The first word of a table's name is no such prefix.
func parseNames(table, names []string) []columnName {
	cut := make([][]string, len(names))
	prefixed := len(names) > 1
	for i, name := range names {
		cut[i] = words(name)
		prefixed = prefixed && len(cut[i]) > 1 && len(cut[i][0]) <= 3 && cut[i][0] == cut[0][0] && (len(table) == 1 || cut[i][0] != table[0])
	}
	parsed := make([]columnName, len(names))
	for i, whole := range cut {
		// In c_id the prefix is all that others can call the key by.
		if prefixed && (len(whole) > 2 || markers[whole[1]] == noMarker) {
			whole = whole[1:]
		}
		parsed[i] = parseName(whole)
	}
	return parsed
}

func parseName(whole []string) columnName {
	name := columnName{whole: whole, stem: whole}
	for len(name.stem) > 1 && isNumber(name.stem[len(name.stem)-1]) {
		name.stem = name.stem[:len(name.stem)-1]
	}
	if len(name.stem) == 0 {
		return name
	}
	rest, first, last := name.stem[:len(name.stem)-1], name.stem[0], name.stem[len(name.stem)-1]
	switch glued := gluedMarker.FindStringSubmatch(last); {
	case markers[last] != noMarker:
		name.stem, name.markerWord = rest, last
	case markers[first] == idMarker:
		name.stem, name.markerWord = name.stem[1:], first
	case glued != nil && !plainWords[last]:
		name.stem, name.markerWord = append(slices.Clone(rest), glued[1]), glued[2]
	}
	if name.marker = markers[name.markerWord]; len(name.stem) > 1 && markers[name.stem[0]] == idMarker {
		name.stem = name.stem[1:] // as in fk_user_id
	}
	return name
}

func isNumber(word string) bool { return strings.TrimFunc(word, unicode.IsDigit) == "" }

var (
	// layerWords say where a table stands in a warehouse, not what its rows are.
	layerWords = setOf("dim fact fct tbl t d f ods lkp lookup ref master mst table silver gold")
	// copyWords mark a table as second-hand.
	copyWords = setOf("backup bak bk copy old new tmp temp archive replica snapshot clone v stg staging raw src bronze")
	// anyFile is the name of a loose file whose folder says what it holds.
	anyFile    = regexp.MustCompile(`(?i)^(data|export|output|latest|current|\pL)$`)
	gluedLayer = regexp.MustCompile(`^(?:dim|tbl)(.{4,})$`)
)

// parseTableName returns the words that say what a table's rows are, and whether its name is that of a copy.
func parseTableName(name string) (core []string, secondHand bool) {
	core = words(name)
	for len(core) > 1 {
		first, last := core[0], core[len(core)-1]
		switch {
		case layerWords[last], copyWords[last], isNumber(last):
			core, secondHand = core[:len(core)-1], secondHand || !layerWords[last]
		case layerWords[first], copyWords[first] && first != "new":
			core, secondHand = core[1:], secondHand || !layerWords[first]
		default:
			return core, secondHand
		}
	}
	return core, secondHand
}

// shortForms returns the usual ways to shorten a table's name: cust, dept, prdct, and cdemo for customer_demographics.
func shortForms(core []string) []string {
	var initials string
	for _, word := range core[:len(core)-1] {
		initials += string([]rune(word)[:1])
	}
	last := []rune(strings.TrimSuffix(core[len(core)-1], "s"))
	if len(last) == 0 {
		return nil
	}
	consonants := string(last[:1]) + strings.Map(func(r rune) rune {
		if strings.ContainsRune("aeiou", r) {
			return -1
		}
		return r
	}, string(last[1:]))
	short := []string{consonants}
	for n := 3; n < min(len(last), 7); n++ {
		short = append(short, string(last[:n]), string(last[:n])+string(last[len(last)-1:]))
	}
	var forms []string
	for _, word := range short {
		if len(word) >= 3 {
			forms = append(forms, term(word), term(initials, word), term(strings.Join(core[:len(core)-1], ""), word))
		}
	}
	if glued := gluedLayer.FindStringSubmatch(core[0]); glued != nil && len(core) == 1 {
		forms = append(forms, term(glued[1]))
	}
	return slices.Compact(slices.Sorted(slices.Values(forms)))
}

// These match a column's stem with its words joined.
var (
	// selfRole names another row of the same table.
	selfRole = regexp.MustCompile(`^(parent|root|prev|previous|next|predecessor|successor|original|ancestor|(in)?replyto|mergedinto|duplicateof|(replaced|superseded)by)$`)
	// colleagueRole names another row of a table of people.
	colleagueRole = regexp.MustCompile(`^(manager|mgr|supervisor|boss|mentor|reportsto|referrer|(referred|invited)by)$`)
	// personRole names a row of whichever table holds the people.
	personRole = regexp.MustCompile(`(edby|author|owner|assignee|assignedto|creator|editor|approver|reviewer|reporter|requester|sender|recipient|receiver|` +
		`follower|followee|followed|buyer|seller|actor|manager|supervisor|agent|rep|salesperson)$`)
	// foreignRole says that the identifier is another system's.
	foreignRole = regexp.MustCompile(`^(external|ext|legacy|remote|vendor|thirdparty|old)`)
	// prose names a column that may differ in every row, and still identifies nothing.
	prose = regexp.MustCompile(`(comment|description|desc|note|text|body|message|address|title|summary|content|value|label|password|hash)s?$`)
)

// peopleTables are what a person's role may refer to, the likeliest first.
var peopleTables = []string{term("user"), term("employee"), term("emp"), term("staff"), term("person"), term("member"), term("account")}
