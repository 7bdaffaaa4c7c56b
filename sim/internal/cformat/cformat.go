// Package cformat formats text as a kernel's printf does: by C's rules, with
// the arguments packed one after another in memory.
package cformat

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Memory is where the arguments are.
type Memory interface {
	Value(address uint64, size int) uint64
	String(address uint64) string
}

var conversion = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`%([-+ #0]*)(\*|\d{0,4})(?:(\.)(\*|\d{0,4}))?(hh|h|ll|l|z|j|t|L)?([diuoxXcspfFeEgGaA%])`)
})

// maxField bounds a width or precision that is given as an argument.
const maxField = 9999

type spec struct {
	flags, length    string
	width, precision int // the precision is -1 if there is none
	verb             byte
}

type arguments struct {
	Memory
	next  uint64
	count int
}

func (a *arguments) take(size int) uint64 {
	at := (a.next + uint64(size) - 1) &^ uint64(size-1)
	a.next, a.count = at+uint64(size), a.count+1
	return a.Value(at, size)
}

func (a *arguments) field(text string) int {
	if text == "*" {
		return min(max(int(int32(a.take(4))), -maxField), maxField)
	}
	n, _ := strconv.Atoi(text) // nothing at all is 0
	return n
}

// Sprintf returns the text, and how many arguments it took.
func Sprintf(format string, first uint64, memory Memory) (string, int) {
	args := &arguments{Memory: memory, next: first}
	text := conversion().ReplaceAllStringFunc(format, func(text string) string {
		parts := conversion().FindStringSubmatch(text)
		s := spec{flags: parts[1], width: args.field(parts[2]), precision: -1, length: parts[5], verb: parts[6][0]}
		if s.width < 0 {
			s.flags, s.width = s.flags+"-", -s.width
		}
		if parts[3] != "" {
			s.precision = max(-1, args.field(parts[4]))
		}
		return s.format(args)
	})
	return text, args.count
}

func (s spec) format(args *arguments) string {
	switch s.verb {
	case '%':
		return "%"
	case 'c':
		return s.pad("", string([]byte{byte(args.take(4))}), false)
	case 's':
		text := args.String(args.take(8))
		if s.precision >= 0 {
			text = text[:min(len(text), s.precision)]
		}
		return s.pad("", text, false)
	case 'p':
		if address := args.take(8); address != 0 {
			return s.pad("0x", strconv.FormatUint(address, 16), false)
		}
		return s.pad("", "(nil)", false)
	case 'd', 'i', 'u', 'o', 'x', 'X':
		return s.integer(args)
	}
	return s.float(math.Float64frombits(args.take(8)))
}

func (s spec) has(flag string) bool { return strings.Contains(s.flags, flag) }

// pad fills the field. Zeros go between the prefix and the digits.
func (s spec) pad(prefix, digits string, mayUseZeros bool) string {
	if 'A' <= s.verb && s.verb <= 'Z' {
		prefix, digits = strings.ToUpper(prefix), strings.ToUpper(digits)
	}
	missing := max(0, s.width-len(prefix)-len(digits))
	switch {
	case s.has("-"):
		return prefix + digits + strings.Repeat(" ", missing)
	case s.has("0") && mayUseZeros:
		return prefix + strings.Repeat("0", missing) + digits
	}
	return strings.Repeat(" ", missing) + prefix + digits
}

func (s spec) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case s.has("+"):
		return "+"
	case s.has(" "):
		return " "
	}
	return ""
}

func (s spec) integer(args *arguments) string {
	size, unused := 8, 0
	if narrow, ok := map[string]int{"": 32, "h": 48, "hh": 56}[s.length]; ok {
		size, unused = 4, narrow
	}
	bits := args.take(size) << unused
	magnitude, prefix, base := bits>>unused, "", 10
	switch s.verb {
	case 'd', 'i':
		value := int64(bits) >> unused
		if prefix, magnitude = s.sign(value < 0), uint64(value); value < 0 {
			magnitude = -magnitude
		}
	case 'o':
		base = 8
	case 'x', 'X':
		if base = 16; s.has("#") && magnitude != 0 {
			prefix = "0x"
		}
	}
	digits := strconv.FormatUint(magnitude, base)
	if s.precision == 0 && magnitude == 0 {
		digits = ""
	}
	digits = strings.Repeat("0", max(0, s.precision-len(digits))) + digits
	if base == 8 && s.has("#") && !strings.HasPrefix(digits, "0") {
		prefix = "0"
	}
	return s.pad(prefix, digits, s.precision < 0)
}

func (s spec) float(value float64) string {
	sign, verb := s.sign(math.Signbit(value)), s.verb|0x20
	switch value = math.Abs(value); {
	case math.IsNaN(value):
		return s.pad(sign, "nan", false)
	case math.IsInf(value, 0):
		return s.pad(sign, "inf", false)
	case verb == 'a':
		// Go gives the exponent two digits, and C only as many as it needs.
		digits := strconv.FormatFloat(value, 'x', s.precision, 64)[len("0x"):]
		return s.pad(sign+"0x", strings.NewReplacer("p+0", "p+", "p-0", "p-").Replace(digits), true)
	}
	format := "%.*" + string(verb)
	if s.has("#") {
		format = "%#" + format[1:]
	}
	if s.precision < 0 {
		s.precision = 6
	}
	return s.pad(sign, fmt.Sprintf(format, s.precision, value), true)
}
