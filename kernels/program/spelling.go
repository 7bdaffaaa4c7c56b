package program

import (
	"slices"
	"strconv"
	"strings"

	"warpstep/kernels/toolchain/cpp"
	"warpstep/sim/ptx"
)

// The values that a call is given say what it did. How the source spells its arguments
// gives arrays their names, and helps to tell a slip in a size from a size that is meant.

func (s *session) tokens(file string) cpp.Tokens {
	if _, read := s.tokenized[file]; !read {
		s.tokenized[file] = cpp.Tokenize(s.program.Text(file)).WithoutComments()
	}
	return s.tokenized[file]
}

// callsAt gives the arguments of the calls whose names start with a prefix, in the
// statements that reach into a line.
func (s *session) callsAt(at ptx.Position, prefixes ...string) (calls [][]cpp.Tokens) {
	tokens := s.tokens(at.File)
	first, _ := slices.BinarySearchFunc(tokens, at.Line, func(t cpp.Token, line int) int { return t.Line - line })
	continues := func(i int) bool {
		return !slices.Contains([]string{";", "{", "}"}, tokens[i].Text) && tokens[i].Directive == 0
	}
	for first > 0 && continues(first-1) {
		first--
	}
	for i := first; i < len(tokens) && (tokens[i].Line <= at.Line || i > 0 && continues(i-1)); i++ {
		if !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(tokens[i].Text, prefix) }) {
			continue
		}
		open := i + 1
		if tokens.At(open, "<") {
			open = tokens.Closing(open) + 1
		}
		if tokens.At(open, "(") && tokens.Closing(open) > open+1 {
			calls = append(calls, tokens[open+1:tokens.Closing(open)].Split())
		}
	}
	return calls
}

// pointerName is "m.data" for "(void **)&m.data", and "d" for "d + offset".
func pointerName(arg cpp.Tokens) string {
	for len(arg) > 0 {
		switch end := max(0, arg.Closing(0)); {
		case strings.HasSuffix(arg[0].Text, "_cast") && arg.At(1, "<"):
			arg = arg[max(1, arg.Closing(1))+1:]
		case arg.At(0, "(") && arg.At(end-1, "*", ")"):
			arg = arg[end+1:]
		case arg.At(0, "(") || arg.At(0, "&"):
			arg = arg[1:]
		default:
			var name strings.Builder
			for i := 0; i < len(arg) && (arg[i].Kind == cpp.Identifier || arg.At(i, ".") || arg.At(i, "->")); i++ {
				name.WriteString(arg[i].Text)
			}
			return name.String()
		}
	}
	return ""
}

// spelling is what the text of a size says. It is zero for a size with no sizeof.
type spelling struct {
	hasSizeof    bool
	elementBytes int    // of a built-in type in a sizeof, or a factor such as 4
	ofPointer    string // "sizeof(p)", where p is a pointer or a vector that the call is given
	ofVector     bool
}

var builtinBytes = map[string]int{
	"char": 1, "bool": 1, "uint8_t": 1, "short": 2, "half": 2, "uint16_t": 2, "int": 4, "unsigned": 4, "float": 4, "int32_t": 4, "uint32_t": 4,
	"double": 8, "long": 8, "size_t": 8, "int64_t": 8, "uint64_t": 8,
}

// spell reads the size of the call that made, copied or set an allocation.
func (s *session) spell(z size, a *allocation) spelling {
	key := spelledSize{z.of, z.at, a.name}
	if _, known := s.spellings[key]; !known {
		s.spellings[key] = s.readSpelling(z, a)
	}
	return s.spellings[key]
}

type spelledSize struct {
	of    string
	at    ptx.Position
	array string
}

func (s *session) readSpelling(z size, a *allocation) (sp spelling) {
	calls, index := s.callsAt(z.at, "cudaMemcpy", "cudaMemset"), 2
	if z.of == "allocation" {
		calls, index = s.callsAt(z.at, "cudaMalloc", "cudaHostAlloc"), 1
	}
	calls = slices.DeleteFunc(calls, func(args []cpp.Tokens) bool { return len(args) <= index })
	if len(calls) == 0 {
		return sp
	}
	args := calls[max(0, slices.IndexFunc(calls, func(args []cpp.Tokens) bool {
		return slices.ContainsFunc(args[:index], func(arg cpp.Tokens) bool { return pointerName(arg) == a.name })
	}))]
	text := s.expand(args[index], z.at.File, 3)
	for i, t := range text {
		if factor, _ := strconv.Atoi(t.Text); (factor == 4 || factor == 8) && (text.At(i-1, "*") || text.At(i+1, "*")) && !sp.hasSizeof {
			sp.elementBytes = factor
		}
		if t.Text != "sizeof" || i+1 == len(text) {
			continue
		}
		operand := text[i+1 : i+2]
		if text.At(i+1, "(") && text.Closing(i+1) > i+2 {
			operand = text[i+2 : text.Closing(i+1)]
		}
		name := operand.String()
		sp.hasSizeof, sp.elementBytes = true, builtinBytes[operand[len(operand)-1].Text]
		// To copy sizeof(T *) bytes, or sizeof(x) from &x, is how a pointer is put into a struct on the device.
		given := func(name string) bool {
			return slices.ContainsFunc(args[:index], func(arg cpp.Tokens) bool { return pointerName(arg) == name && (index == 1 || arg.Index("&") < 0) })
		}
		if sp.ofVector = given(name + ".data"); sp.ofVector || given(name) || index == 1 && strings.HasSuffix(name, "*") {
			sp.ofPointer = "sizeof(" + name + ")"
		}
	}
	return sp
}

// expand follows an expression with the nearest earlier values of the names in it.
func (s *session) expand(expression cpp.Tokens, file string, depth int) cpp.Tokens {
	all, tokens := slices.Clone(expression), s.tokens(file)
	for _, name := range expression {
		if name.Kind != cpp.Identifier || depth == 0 || all.Index("sizeof") >= 0 {
			continue
		}
		for i, t := range slices.Backward(tokens) {
			if t.Offset < name.Offset && (tokens.At(i, name.Text, "=") || tokens.At(i-1, "define", name.Text)) {
				rest := tokens[i+1:]
				end := slices.IndexFunc(rest, func(next cpp.Token) bool { return next.Text == ";" || next.Directive != t.Directive })
				if values := rest[:max(0, end)].Split(); len(values) > 0 {
					all = append(all, s.expand(values[0], file, depth-1)...)
				}
				break
			}
		}
	}
	return all
}
