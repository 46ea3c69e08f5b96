package audit

import (
	"net/netip"
	"regexp"
	"strings"
)

// A detector recognises one kind of personal data.
type detector struct {
	kind, label string
	// name matches the end of a column's name, in snake case.
	name *regexp.Regexp
	is   func(value string) bool
	// telling says that one such value is enough, because little else looks like it.
	telling bool
}

func nameEnding(words string) *regexp.Regexp {
	return regexp.MustCompile(`(^|_)(` + words + `)(_?(address|addr|number|num|no|nr))?_?\d*$`)
}

var detectors = []detector{
	{"email", "e-mail addresses", nameEnding(`e_?mail`), emailPattern.MatchString, true},
	{"iban", "IBANs", nameEnding(`iban`), isIBAN, true},
	{"card_number", "card numbers", nameEnding(`credit_?card|debit_?card|card_?(number|num|no)|cc_?(number|num)`), isCardNumber, false},
	{"national_id", "national IDs", nameEnding(`ssn|social_security|national_?id|national_insurance|nino|passport|aadhaar`), isNationalID, false},
	{"ip_address", "IP addresses", nameEnding(`ip|ipv[46]`), isIPAddress, false},
	{"phone", "phone numbers", nameEnding(`(tele|cell|mobile)?phone|mobile|msisdn|fax`), isPhoneNumber, false},
}

var (
	// An address may stand in a longer text, or be cut short as a bound in a table's metadata.
	emailPattern = regexp.MustCompile(`[\pL\d._%+-]+@[\pL\d-]+(\.[\pL\d-]+)*\.\pL{2,}|^[\pL\d._%+-]{3,}@[\pL\d.-]*[^\pL\d\s]?$`)
	ibanPattern  = regexp.MustCompile(`^[A-Z]{2}\d\d[A-Z\d]{11,30}$`)
	cardPattern  = regexp.MustCompile(`^(4\d{12}(\d{3}){0,2}|(5[1-5]|2[2-7]|35|6\d)\d{14}|3[47]\d{13}|3[068]\d{12})$`)
	// The United States' social security numbers and the United Kingdom's national insurance numbers.
	ssnPattern   = regexp.MustCompile(`^[0-8]\d\d-\d\d-\d{4}$`)
	ninoPattern  = regexp.MustCompile(`^[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z] ?\d\d ?\d\d ?\d\d ?[A-D]$`)
	phonePattern = regexp.MustCompile(`^(\+[1-9][\d ()-]{7,18}\d|\(\d{3}\) ?\d{3}[ .-]\d{4}|(\d{1,2}-)?\d{3}[.-]\d{3}[.-]\d{4})$`)

	separators = strings.NewReplacer(" ", "", "-", "")
	wordStart  = regexp.MustCompile(`([a-z\d])([A-Z])`)
	notWord    = regexp.MustCompile(`[^a-z\d]+`)
)

func snakeCase(name string) string {
	return notWord.ReplaceAllString(strings.ToLower(wordStart.ReplaceAllString(name, "${1}_$2")), "_")
}

// isIBAN applies ISO 13616's check: with its first four characters moved to the end, it leaves 1 modulo 97.
func isIBAN(value string) bool {
	if value = separators.Replace(value); !ibanPattern.MatchString(value) {
		return false
	}
	remainder := 0
	for _, c := range value[4:] + value[:4] {
		if c >= 'A' {
			remainder = (remainder*100 + int(c-'A') + 10) % 97
		} else {
			remainder = (remainder*10 + int(c-'0')) % 97
		}
	}
	return remainder == 1
}

// isCardNumber wants a known issuer's prefix and Luhn's checksum.
func isCardNumber(value string) bool {
	if value = separators.Replace(value); !cardPattern.MatchString(value) {
		return false
	}
	sum := 0
	for i := range len(value) {
		digit := int(value[len(value)-1-i] - '0')
		if i%2 == 1 {
			digit = digit*2%10 + digit*2/10
		}
		sum += digit
	}
	return sum%10 == 0
}

func isNationalID(value string) bool {
	return ssnPattern.MatchString(value) || ninoPattern.MatchString(value)
}

// isIPAddress leaves out what is more likely a version number, such as 1.2.0.3.
func isIPAddress(value string) bool {
	_, err := netip.ParseAddr(value)
	return err == nil && len(value) > len("1.2.10.3")
}

func isPhoneNumber(value string) bool { return phonePattern.MatchString(value) }
