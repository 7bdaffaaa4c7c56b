package toolchain

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"warpstep/kernels/toolchain/cpp"
)

// nvcc accepts some code that clang refuses, mostly with a warning. Where the meaning is
// plain, clang gets a copy with a fix-it applied. Where it is not, the verdict is unknown.

// An edit replaces some bytes of a source, and keeps the number of its lines.
type edit struct {
	start, end int
	text       string
}

func replace(t cpp.Token, text string) []edit { return []edit{{t.Offset, t.End(), text}} }

// A locatedError is an error of clang's, with the tokens of the file that it is in.
type locatedError struct {
	clangError
	tokens cpp.Tokens // without comments
	at     int        // the index of the token that it points to
}

// statement is the tokens around the error, up to a semicolon.
func (r locatedError) statement() cpp.Tokens {
	start, end := r.at, r.at
	for start > 0 && !slices.Contains([]string{";", "{", "}"}, r.tokens[start-1].Text) {
		start--
	}
	for end < len(r.tokens) && r.tokens[end].Text != ";" {
		end++
	}
	return r.tokens[start:end]
}

// nvccAccepts lists clang's errors for such code. A fixIt may be nil, or find nothing to
// edit, as in a macro.
var nvccAccepts = []struct {
	pattern *regexp.Regexp
	only    func(locatedError) bool // nil where nvcc always accepts it
	fixIt   func(locatedError) []edit
}{
	{pattern: regexp.MustCompile(`^__shared__ variable '.*' cannot be 'extern'`), fixIt: replaceWord("extern", "")},
	{regexp.MustCompile(`are not allowed on non-static local variables`), inSharedDeclaration, replaceWord("__device__", "")},
	{regexp.MustCompile(`^an attribute list cannot appear here|^'alignas' attribute cannot be applied to types`), inSharedDeclaration, replaceWord("alignas", "_Alignas")},
	{pattern: regexp.MustCompile(`^builtin functions must be directly called`), fixIt: replaceWord("__syncthreads", "(void)0")},
	{pattern: regexp.MustCompile(`^'main' must return 'int'`), fixIt: replaceWord("void", "int")},
	{regexp.MustCompile(`type specifier`), func(r locatedError) bool { return r.tokens.At(r.at, "main") }, replaceWord("main", "int main")},
	{regexp.MustCompile(`^initialization is not supported for __shared__ variables`), func(r locatedError) bool { return r.statement().Index("=") < 0 }, nil},
	{regexp.MustCompile(`^cannot use variable-length arrays`), func(r locatedError) bool { return r.statement().Index("[", "(", "int", ")") >= 0 }, nil}, // of a const float
	{regexp.MustCompile(`^out-of-line definition of`), func(r locatedError) bool { return r.notes("member declaration nearly matches") }, nil},
	{pattern: regexp.MustCompile(`'#pragma unroll|^invalid % escape|^cast from pointer to smaller type|^extra qualification on member|` +
		`function '.*' cannot overload __|^reference to __host__ function '.*' in __host__ __device__ function|non-scalar arg to printf|` +
		`^cannot jump from switch statement|^arithmetic on (?:a pointer|pointers) to void|^ordered comparison between pointer and zero|` +
		`parameter of 'main'|^type '(?:const )?__warpstep_\w+' (?:decomposes|binds)`)},
}

// needsMicrosoftMode matches what -fms-extensions makes a warning. It is off until then, since it takes names for keywords.
var needsMicrosoftMode = regexp.MustCompile(`error: (?:cast from pointer to smaller type|extra qualification on member)`)

func inSharedDeclaration(r locatedError) bool { return r.statement().Index("__shared__") >= 0 }

func replaceWord(word, with string) func(locatedError) []edit {
	return func(r locatedError) []edit {
		if statement := r.statement(); statement.Index(word) >= 0 {
			return replace(statement[statement.Index(word)], with)
		}
		return nil
	}
}

// accepted reports whether nvcc accepts the code, and gives the edits that make clang do so.
func (r locatedError) accepted() ([]edit, bool) {
	if edits := r.dropUnroll(); edits != nil {
		return edits, true
	}
	for _, row := range nvccAccepts {
		if !row.pattern.MatchString(r.clangError[0].text) || row.only != nil && !row.only(r) {
			continue
		}
		if row.fixIt == nil {
			return nil, true
		}
		return row.fixIt(r), true
	}
	return nil, false
}

// dropUnroll removes a #pragma unroll that the error is in or follows. nvcc ignores one
// that has no loop or a count that is not positive, and clang has many errors for these.
func (r locatedError) dropUnroll() []edit {
	if before := r.at - 4; r.tokens.At(before, "_Pragma", "(") && strings.HasPrefix(r.tokens[before+2].Text, `"unroll`) {
		return []edit{{r.tokens[before].Offset, r.tokens[r.at-1].End(), ""}}
	}
	for i := r.at - 1; i >= 0 && r.tokens[i].Directive != 0; i-- {
		inCount := r.at > i+2 && r.at < len(r.tokens) && r.tokens[r.at].Directive == r.tokens[i].Directive
		if r.tokens.At(i, "#", "pragma", "unroll") && (!inCount || strings.Contains(r.clangError[0].text, "must be positive")) {
			return replace(r.tokens[i+2], "ignored")
		}
	}
	return nil
}

// closeLaunchBrackets undoes the << <...>> > of Visual Studio's formatter, and names the type of a {2, 2} within.
func closeLaunchBrackets(text string, tokens cpp.Tokens) (edits []edit) {
	together := func(three cpp.Tokens) {
		start, end, bracket := three[0].Offset, three[2].End(), three[0].Text
		if end-start > 3 {
			edits = append(edits, edit{start, end, strings.Repeat(bracket, 3) + text[three[0].End():three[1].Offset] + text[three[1].End():three[2].Offset]})
		}
	}
	for i := range tokens {
		if !tokens.At(i, "<", "<", "<") || tokens.At(i-1, "operator") {
			continue
		}
		rest := tokens[i+3:]
		if end := rest.Index(">", ">", ">", "("); end >= 0 && rest[:end].Index(";") < 0 {
			together(tokens[i:])
			together(rest[end:])
			for _, argument := range rest[:end].Split() {
				if argument.At(0, "{") {
					edits = append(edits, replace(argument[0], "dim3{")...)
				}
			}
		}
	}
	return edits
}

var percentSign = regexp.MustCompile(`%%|%[A-Za-z_]`)

// escapeRegisters writes %laneid as %%laneid, in an asm statement that has operands.
func escapeRegisters(tokens cpp.Tokens) (edits []edit) {
	for i, t := range tokens {
		if strings.Trim(t.Text, "_") != "asm" {
			continue
		}
		rest := tokens[i+1:]
		rest = rest[max(0, rest.Index("(")):]
		end := slices.IndexFunc(rest, func(t cpp.Token) bool { return t.Text == ":" || t.Text == "::" || t.Text == ")" })
		if end < 0 || rest.At(end, ")") {
			continue
		}
		for _, part := range rest[:end] {
			if text := percentSign.ReplaceAllStringFunc(part.Text, func(m string) string { return "%%" + strings.TrimLeft(m, "%") }); text != part.Text {
				edits = append(edits, replace(part, text)...)
			}
		}
	}
	return edits
}

// locateErrors finds each error among the tokens of its file. One in no file of the user's has none.
func (u *unit) locateErrors(out string) (all []locatedError) {
	for _, e := range readClang(out) {
		r, at := locatedError{clangError: e}, e.place()
		if s := u.sources[cleanPath(at.path)]; s != nil {
			r.tokens, r.at = s.code(), s.tokenAt(at)
		}
		all = append(all, r)
	}
	return all
}

// tokenAt gives the index in code of the token that a message points to, which counts lines as #line says.
func (s *source) tokenAt(m message) int {
	reported, _ := strconv.Atoi(m.line)
	column, _ := strconv.Atoi(m.column)
	tokens, line := s.code(), reported
	for i := 2; i < len(tokens); i++ {
		if first, err := strconv.Atoi(tokens[i].Text); tokens.At(i-2, "#", "line") && err == nil && first <= reported {
			line = tokens[i].Line + 1 + reported - first
		}
	}
	lines := strings.SplitAfterN(s.text, "\n", max(1, line))
	offset := len(s.text) - len(lines[len(lines)-1]) + column - 1
	at, _ := slices.BinarySearchFunc(tokens, offset, func(t cpp.Token, offset int) int { return cmp.Compare(t.End()-1, offset) })
	return at
}

// applyFixIts reports whether clang's errors led to a change that is worth another try.
// Those that it fixes become warnings, as they are under nvcc.
func (u *unit) applyFixIts(out string) bool {
	edits := map[*source][]edit{}
	for _, r := range u.locateErrors(out) {
		for _, m := range r.clangError { // a note leads to a macro's definition
			if s := u.sources[cleanPath(m.path)]; s != nil && edits[s] == nil {
				edits[s] = append(closeLaunchBrackets(s.text, s.code()), escapeRegisters(s.code())...)
			}
		}
		if fixes, _ := r.accepted(); len(fixes) > 0 {
			at := r.place()
			s := u.sources[cleanPath(at.path)]
			edits[s] = append(edits[s], fixes...)
			u.fixedErrors += at.path + ":" + at.line + ": warning: " + r.clangError[0].text + "\n"
		}
	}
	changed := !u.microsoftMode && needsMicrosoftMode.MatchString(out)
	u.microsoftMode = u.microsoftMode || changed
	for s, list := range edits {
		changed = s.apply(list) || changed
	}
	return changed
}

// apply makes the edits, but for any that overlaps a later one.
func (s *source) apply(edits []edit) bool {
	slices.SortFunc(edits, func(a, b edit) int { return b.start - a.start })
	text, limit := s.text, len(s.text)
	for _, e := range edits {
		if e.end <= limit {
			text, limit = text[:e.start]+e.text+text[e.end:], e.start
		}
	}
	if text == s.text {
		return false
	}
	s.text, s.tokens, s.changed = text, nil, true
	return true
}
