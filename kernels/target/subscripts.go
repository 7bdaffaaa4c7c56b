package target

import (
	"slices"

	"warpstep/kernels/toolchain/cpp"
	"warpstep/sim/device"
	"warpstep/sim/finding"
)

// The compilers' warnings of a constant subscript that is out of range. clang leaves out
// code that cannot be reached, such as that under if (N > 4). nvcc does not.
const nvccSubscript, clangSubscript = "#175-D", "-Warray-bounds"

// SubscriptWarnings implements device.Facts.
func (f *Facts) SubscriptWarnings() []device.SubscriptWarning { return f.strays() }

func (f *Facts) findStraySubscripts(warnings []finding.Warning) (found []device.SubscriptWarning) {
	for _, w := range warnings {
		if tokens := f.tokens[w.File]; tokens != nil && (w.ID == nvccSubscript || w.ID == clangSubscript) {
			if s, ok := straySubscript(tokens().Code(), w); ok {
				found = append(found, s)
			}
		}
	}
	return found
}

// straySubscript gives up where it cannot tell whether the warning is about code that may run.
func straySubscript(code cpp.Tokens, w finding.Warning) (s device.SubscriptWarning, ok bool) {
	at := slices.IndexFunc(code, func(t cpp.Token) bool { return t.Line == w.Line && t.Text == "[" })
	open, template := enclosingFunction(code, at)
	if open < 0 {
		return s, false
	}
	s = device.SubscriptWarning{Warning: w, Function: linesOf(code[open : code.Closing(open)+1])}
	for i := open; i < at; i++ {
		condition, branches, end := controlStatement(code, i, 0)
		exits := slices.ContainsFunc(code[i:end], func(t cpp.Token) bool { return t.Text == "return" || t.Text == "continue" || t.Text == "break" })
		if len(branches) > 0 && !code.At(i, "for") && (end > at || exits) {
			s.Conditions = append(s.Conditions, linesOf(condition))
		}
	}
	chooses := slices.ContainsFunc(code, func(t cpp.Token) bool {
		return t.Line == w.Line && (t.Text == "?" || t.Text == "&&" || t.Text == "||")
	})
	if template && (chooses || s.Conditions != nil) { // the warning may be about another instance
		return s, false
	}
	if w.ID == clangSubscript {
		s.Conditions, chooses = nil, false
	}
	return s, !chooses
}

// enclosingFunction finds the brace that opens the outermost function around a token, or gives -1.
func enclosingFunction(code cpp.Tokens, at int) (open int, template bool) {
	for i, declaration := 0, 0; i < at; i++ {
		switch {
		case code.At(i, ";") || code.At(i, "}"):
			declaration = i + 1
		case !code.At(i, "{"):
		case code.Closing(i) < at:
			i = max(i, code.Closing(i))
			declaration = i + 1
		default:
			head := code[declaration:i]
			if template = template || head.Index("template") >= 0; head.At(len(head)-1, ")") || head.At(len(head)-2, ")", "const") {
				return i, template
			}
			declaration = i + 1
		}
	}
	return -1, false
}
