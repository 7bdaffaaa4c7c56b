package cpp

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// pastedSpaces come with code from a web page or a PDF. nvcc refuses them.
const pastedSpaces = "\u00a0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff"

// Decode gives a source file as compilers can read it. UTF-16 becomes UTF-8, a byte-order
// mark is dropped, and pasted spaces become plain ones, except in strings and comments.
func Decode(data []byte) string {
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // it replaces what it cannot decode
	source := string(data)
	const windowsNoBreakSpace = "\xa0"
	if !strings.Contains(source, windowsNoBreakSpace) && !strings.ContainsAny(source, pastedSpaces) {
		return source
	}
	var text strings.Builder
	end := 0
	for _, t := range append(Tokenize(source), Token{Offset: len(source)}) {
		text.WriteString(plainSpaces(source[end:t.Offset]))
		if end = t.End(); t.Text == windowsNoBreakSpace {
			t.Text = " "
		} else if t.Kind == Punctuation {
			t.Text = plainSpaces(t.Text)
		}
		text.WriteString(t.Text)
	}
	return text.String()
}

func plainSpaces(text string) string {
	for _, space := range pastedSpaces {
		text = strings.ReplaceAll(text, string(space), " ")
	}
	return text
}
