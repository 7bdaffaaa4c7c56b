package target

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"warpstep/kernels/problem"
	"warpstep/kernels/toolchain/cpp"
	"warpstep/kernels/toolchain/expr"
	"warpstep/sim/device"
)

// Geometry is a launch as a comment or the flags write it. Each part holds
// expressions separated by commas, or is empty if not given.
type Geometry struct {
	Grid, Block, Shared string
}

// ExampleComment shows a launch comment.
const ExampleComment = "// launch: grid(ceil(N, 32), ceil(M, 32)) block(32, 32) shared(0)"

// Comment is a launch comment.
type Comment struct {
	Geometry
	Err   error // why it cannot be read
	Token int   // the index of its first line
}

// Comments finds the launch comments in a file. One goes on over the following
// lines while a parenthesis is open, or the next line starts with another part.
func Comments(file string, tokens cpp.Tokens) (comments []Comment) {
	lines := commentLines(tokens)
	for i, first := range lines {
		label, text, labelled := strings.Cut(first.text, ":")
		if !labelled || !strings.EqualFold(strings.TrimSpace(label), "launch") {
			continue
		}
		for n, next := range lines[i+1:] {
			open := strings.Count(text, "(") > strings.Count(text, ")")
			if next.number != first.number+n+1 || next.token > lines[i+n].token+1 || !open && !addsPart(text, next.text) || len(text) > 4*expr.MaxLength {
				break
			}
			text += " " + next.text
		}
		if name, _ := firstPart(text); name == "" { // it is prose
			continue
		}
		geometry, err := ParseGeometry(text)
		if err != nil {
			err = fmt.Errorf("%s:%d: %w; a launch comment looks like\n  %s", file, first.number, err, ExampleComment)
		}
		comments = append(comments, Comment{geometry, err, first.token})
	}
	return comments
}

// addsPart tells the rest of a launch from prose below it, such as "block (x, y) owns a tile".
func addsPart(text, line string) bool {
	name, _ := firstPart(line)
	_, err := ParseGeometry(text + " " + line)
	return name != "" && (err == nil || errors.Is(err, errNeverClosed))
}

// firstPart gives the name of the part that the text starts with, if any, and what follows its "(".
func firstPart(text string) (name, rest string) {
	name, rest, opened := strings.Cut(text, "(")
	name = strings.ToLower(strings.Trim(name, " \t,;"))
	if !opened || name != "grid" && name != "block" && name != "shared" {
		return "", ""
	}
	return name, rest
}

var errNeverClosed = errors.New("is never closed")

// ParseGeometry reads "grid(…) block(…) shared(…)", in which any part may be left out.
func ParseGeometry(text string) (Geometry, error) {
	var g Geometry
	parts := map[string]*string{"grid": &g.Grid, "block": &g.Block, "shared": &g.Shared}
	for strings.Trim(text, " \t,;.") != "" {
		name, rest := firstPart(text)
		end := closingParenthesis(rest)
		switch {
		case name == "":
			return g, fmt.Errorf("expected grid(…), block(…) or shared(…), not %.60q", strings.TrimSpace(text))
		case end < 0:
			return g, fmt.Errorf("%s( %w", name, errNeverClosed)
		case *parts[name] != "":
			return g, fmt.Errorf("%s(…) stands twice", name)
		}
		*parts[name], text = rest[:end], rest[end+1:]
	}
	return g, nil
}

func closingParenthesis(text string) int {
	depth := 1
	for i, r := range text {
		switch r {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

// Scope is what the kernel's own names mean in its launch.
type Scope struct {
	Problem    *problem.Problem
	Constants  expr.Names
	Functions  expr.Functions
	Parameters map[string]problem.Arg
	// Variables are the names that make a function's call depend on the size.
	Variables []string
}

// Plan launches one kernel with this geometry.
func (g Geometry) Plan(kernel string, scope *Scope) Plan {
	return func(size problem.Size, properties device.Properties) ([]Launch, error) {
		names := expr.Names{"SMs": properties.SMs}
		for i, dimension := range scope.Problem.Dimensions {
			names[string(dimension)] = size.At(i)
		}
		maps.Copy(names, scope.Constants)
		for name, arg := range scope.Parameters {
			if arg.Role == problem.Constant {
				names[name] = int(arg.Value)
			} else if extent, isDimension := scope.Problem.Extent(size, arg.Role); isDimension {
				names[name] = extent
			}
		}
		grid, gridErr := scope.evaluate("grid", g.Grid, 3, names)
		block, blockErr := scope.evaluate("block", g.Block, 3, names)
		shared, sharedErr := device.Dim3{}, error(nil)
		if g.Shared != "" {
			shared, sharedErr = scope.evaluate("shared", g.Shared, 1, names)
		}
		return []Launch{{Kernel: kernel, Grid: grid, Block: block, SharedBytes: shared.X}}, errors.Join(gridErr, blockErr, sharedErr)
	}
}

// NameOf is how a launch in this scope spells a dimension: its own name, unless a parameter has taken that.
func (s *Scope) NameOf(side problem.Role) string {
	if s == nil {
		return string(side)
	}
	if arg, taken := s.Parameters[string(side)]; taken && arg.Role != side {
		for _, name := range slices.Sorted(maps.Keys(s.Parameters)) {
			if s.Parameters[name].Role == side {
				return name
			}
		}
	}
	return string(side)
}

// maxExtent is what a dim3's field can hold. Whether a device accepts the
// value is for the launch to say.
const maxExtent = 1<<32 - 1

// evaluate works out up to limit expressions. Those left out are 1, as in a dim3.
func (s *Scope) evaluate(part, text string, limit int, names expr.Names) (device.Dim3, error) {
	values := [3]int{1, 1, 1}
	list, err := expr.ParseList(text, s.Variables, s.Functions)
	if err == nil && len(list) > limit {
		err = fmt.Errorf("%d values, where at most %d can stand", len(list), limit)
	}
	for i := 0; err == nil && i < len(list); i++ {
		if values[i], err = list[i](names); err == nil && (values[i] < 0 || values[i] > maxExtent) {
			err = fmt.Errorf("%d is not from 0 to %d", values[i], maxExtent)
		}
	}
	if err != nil {
		return device.Dim3{}, fmt.Errorf("%s(%.200s): %w", part, text, err)
	}
	return device.Dim3{X: values[0], Y: values[1], Z: values[2]}, nil
}

// PlanFromComment is the plan that the source's first launch comment gives.
func PlanFromComment(p *problem.Problem, kernel string, source Source) (Plan, error) {
	comments := Comments(source.Name, cpp.Tokenize(source.Text))
	if len(comments) == 0 {
		return nil, fmt.Errorf("%s has no launch comment", source.Name)
	}
	return comments[0].Plan(kernel, &Scope{Problem: p}), comments[0].Err
}

// commentLine is a line of a comment, without its decoration.
type commentLine struct {
	text          string
	token, number int
}

func commentLines(tokens cpp.Tokens) (lines []commentLine) {
	for i, token := range tokens {
		if token.Kind != cpp.Comment {
			continue
		}
		for n, text := range strings.Split(strings.TrimSuffix(token.Text[len("//"):], "*/"), "\n") {
			if token.Text[1] == '*' {
				text = strings.TrimSpace(text) // stars may run down its side
			}
			// A comment that was pasted from a page may have any of Unicode's spaces.
			text, _, _ = strings.Cut(strings.Join(strings.Fields(strings.TrimLeft(text, token.Text[1:2]+"!")), " "), "//")
			lines = append(lines, commentLine{strings.TrimSuffix(text, `\`), i, token.Line + n})
		}
	}
	return lines
}

// ProblemComment gives the NAME of the first "// problem: NAME", or "". With more words it is prose.
func ProblemComment(tokens cpp.Tokens) string {
	for _, line := range commentLines(tokens) {
		label, text, _ := strings.Cut(line.text, ":")
		if words := strings.Fields(text); strings.EqualFold(strings.TrimSpace(label), "problem") && len(words) == 1 {
			if strings.HasSuffix(words[0], "..") || words[0] == "." { // a folder
				return words[0]
			}
			return strings.TrimSuffix(words[0], ".")
		}
	}
	return ""
}
