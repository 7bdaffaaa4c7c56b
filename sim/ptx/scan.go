package ptx

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Error is a place where the text is not PTX that we can read.
type Error struct {
	Line, Column int
	Message      string
}

func (e *Error) Error() string { return fmt.Sprintf("PTX line %d: %s", e.Line, e.Message) }

type tokenKind uint8

const (
	endOfText   tokenKind = iota
	word                  // a name, or an instruction with its modifiers
	directive             // starts with a dot
	number                // starts with a digit
	quoted                // with its quotes
	punctuation           // one character
)

type token struct {
	kind         tokenKind
	text         string
	offset, line int
}

// scanner hands out tokens. The first error sticks, and from then on the text
// seems to have ended, so that every loop of the parser unwinds by itself.
type scanner struct {
	text   string
	offset int
	line   int
	token  token // the next one to be taken
	err    *Error
}

func (s *scanner) failAt(at token, format string, args ...any) {
	if s.err == nil {
		column := at.offset - strings.LastIndexByte(s.text[:at.offset], '\n')
		s.err = &Error{Line: at.line, Column: column, Message: fmt.Sprintf(format, args...)}
	}
	s.offset = len(s.text)
	s.token = token{kind: endOfText, offset: s.offset, line: s.line}
}

func (s *scanner) expected(what string) {
	if s.token.kind == endOfText {
		s.failAt(s.token, "expected %s, but the text ends", what)
	}
	s.failAt(s.token, "expected %s, found %.40q", what, s.token.text)
}

func (s *scanner) more() bool { return s.token.kind != endOfText }

// take returns the next token and moves past it.
func (s *scanner) take() token {
	taken := s.token
	s.skipSpace()
	s.token = token{offset: s.offset, line: s.line}
	if s.offset < len(s.text) {
		kind, length := measure(s.text[s.offset:])
		s.token.kind, s.token.text = kind, s.text[s.offset:s.offset+length]
		s.offset += length
	}
	return taken
}

func (s *scanner) accept(text string) bool {
	if s.token.text != text {
		return false
	}
	s.take()
	return true
}

func (s *scanner) expect(text string) {
	if !s.accept(text) {
		s.expected(strconv.Quote(text))
	}
}

func (s *scanner) expectKind(kind tokenKind, what string) token {
	if s.token.kind != kind {
		s.expected(what)
	}
	return s.take()
}

// list calls item for each of the comma-separated things before the closer.
func (s *scanner) list(closer string, item func()) {
	for first := true; s.more() && s.token.text != closer && (first || s.accept(",")); first = false {
		item()
	}
	s.expect(closer)
}

func (s *scanner) skipPast(text string) {
	for s.more() && s.token.text != text {
		s.take()
	}
	s.expect(text)
}

func (s *scanner) skipSpace() {
	for s.offset < len(s.text) {
		rest, length := s.text[s.offset:], 1
		switch {
		case strings.HasPrefix(rest, "//"):
			length = through(rest, "\n")
		case strings.HasPrefix(rest, "/*"):
			length = 2 + through(rest[2:], "*/")
		case rest[0] > ' ':
			return
		}
		s.line += strings.Count(rest[:length], "\n")
		s.offset += length
	}
}

// through is the length of the text up to the end of the closer, or all of it.
func through(text, closer string) int {
	if at := strings.Index(text, closer); at >= 0 {
		return at + len(closer)
	}
	return len(text)
}

// measure finds the kind and length of the token that the text starts with.
func measure(text string) (tokenKind, int) {
	switch first := text[0]; {
	case first == '"':
		for i := 1; i < len(text) && text[i] != '\n'; i++ {
			switch text[i] {
			case '\\':
				i++
			case '"':
				return quoted, i + 1
			}
		}
	case first == '.':
		// ".ptr.global" is two directives.
		name, _, _ := strings.Cut(text[1:1+wordLength(text[1:min(len(text), longestDirective)])], ".")
		return directive, 1 + len(name)
	case '0' <= first && first <= '9':
		length := wordLength(text)
		if rest := strings.TrimLeft(text[:length], "0123456789."); (rest == "e" || rest == "E") && length < len(text) {
			length += 1 + wordLength(text[length+1:]) // a signed exponent
		}
		return number, length
	case first == '%' || inWord(first):
		return word, 1 + wordLength(text[1:])
	}
	return punctuation, 1
}

const longestDirective = 64

func inWord(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '$' || c == '.'
}

func wordLength(text string) int {
	length := 0
	for length < len(text) {
		switch {
		case inWord(text[length]):
			length++
		case strings.HasPrefix(text[length:], "::"):
			length += 2
		default:
			return length
		}
	}
	return length
}

// literal takes a number.
func (s *scanner) literal() Operand {
	t := s.expectKind(number, "a number")
	operand := Operand{Kind: Integer, Reg: NoReg}
	var err error
	switch text := strings.ToLower(t.text); {
	case strings.HasPrefix(text, "0f"):
		operand.Kind = Single
		operand.Bits, err = strconv.ParseUint(text[2:], 16, 32)
	case strings.HasPrefix(text, "0d"):
		operand.Kind = Double
		operand.Bits, err = strconv.ParseUint(text[2:], 16, 64)
	case !strings.HasPrefix(text, "0x") && strings.ContainsAny(text, ".e"):
		var value float64
		value, err = strconv.ParseFloat(text, 64)
		operand.Kind, operand.Bits = Double, math.Float64bits(value)
	default:
		operand.Bits, err = strconv.ParseUint(strings.TrimSuffix(text, "u"), 0, 64)
	}
	if err != nil {
		s.failAt(t, "%.40q is not a number", t.text)
	}
	return operand
}

// count takes a whole number that sizes or numbers something.
func (s *scanner) count() int {
	at, n := s.token, s.literal()
	if n.Kind != Integer || n.Bits > math.MaxInt32 {
		s.failAt(at, "%.40s is not a whole number below 2³¹", at.text)
		return 0
	}
	return int(n.Bits)
}
