package target

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"unicode"

	"warpstep/kernels/expr"
	"warpstep/kernels/gemm"
	"warpstep/sim/device"
)

// Geometry is a launch as a comment or the flags write it. Each part holds
// expressions in M, N, K and SMs, separated by commas, or is empty if not given.
type Geometry struct {
	Grid, Block, Shared string
}

// ExampleComment shows a launch comment.
const ExampleComment = "// launch: grid(ceil(N, 32), ceil(M, 32)) block(32, 32) shared(0)"

var (
	commentPattern = regexp.MustCompile(`(?i)//+[ \t]*launch[ \t]*:[ \t]*((?:grid|block|shared)[ \t]*\([^\r\n]*)`)
	partPattern    = regexp.MustCompile(`(?i)^[\s,;]*(grid|block|shared)\s*\(`)
)

// Comment is a launch comment and its place.
type Comment struct {
	Geometry
	Line int
}

// Comments reads the launch comments in a source file.
func Comments(source Source) ([]Comment, error) {
	var comments []Comment
	// A comment that was pasted from a page may have any of Unicode's spaces.
	text := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Zs, r) {
			return ' '
		}
		return r
	}, source.Text)
	line, counted := 1, 0
	for _, match := range commentPattern.FindAllStringSubmatchIndex(text, -1) {
		line, counted = line+strings.Count(text[counted:match[0]], "\n"), match[0]
		geometry, err := parseParts(text[match[2]:match[3]])
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w; a launch comment looks like\n  %s", source.Name, line, err, ExampleComment)
		}
		comments = append(comments, Comment{geometry, line})
	}
	return comments, nil
}

func parseParts(text string) (Geometry, error) {
	var g Geometry
	parts := map[string]*string{"grid": &g.Grid, "block": &g.Block, "shared": &g.Shared}
	text, _, _ = strings.Cut(text, "//")
	for strings.Trim(text, " \t,;.") != "" {
		match := partPattern.FindStringSubmatch(text)
		if match == nil {
			return g, fmt.Errorf("expected grid(…), block(…) or shared(…), not %.60q", strings.TrimSpace(text))
		}
		text = text[len(match[0]):]
		end := closingParenthesis(text)
		if end < 0 {
			return g, fmt.Errorf("%s( is never closed", match[1])
		}
		part := parts[strings.ToLower(match[1])]
		if *part != "" {
			return g, fmt.Errorf("%s(…) stands twice", match[1])
		}
		*part, text = text[:end], text[end+1:]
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

// Plan launches one kernel with this geometry. Its expressions may also use the
// given constants.
func (g Geometry) Plan(kernel string, constants expr.Names) Plan {
	return func(size gemm.Size, properties device.Properties) ([]Launch, error) {
		names := expr.Names{}
		maps.Copy(names, constants)
		maps.Copy(names, expr.Names{"M": size.M, "N": size.N, "K": size.K, "SMs": properties.SMs})
		grid, gridErr := evaluate("grid", g.Grid, 3, names)
		block, blockErr := evaluate("block", g.Block, 3, names)
		shared, sharedErr := device.Dim3{}, error(nil)
		if g.Shared != "" {
			shared, sharedErr = evaluate("shared", g.Shared, 1, names)
		}
		return []Launch{{Kernel: kernel, Grid: grid, Block: block, SharedBytes: shared.X}}, errors.Join(gridErr, blockErr, sharedErr)
	}
}

// maxExtent is what a dim3's field can hold. Whether a device accepts the
// value is for the launch to say.
const maxExtent = 1<<32 - 1

// evaluate works out up to limit expressions. Those left out are 1, as in a dim3.
func evaluate(part, text string, limit int, names expr.Names) (device.Dim3, error) {
	values := [3]int{1, 1, 1}
	list, err := expr.ParseList(text)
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
func PlanFromComment(kernel string, source Source) (Plan, error) {
	comments, err := Comments(source)
	if err != nil {
		return nil, err
	}
	if len(comments) == 0 {
		return nil, fmt.Errorf("%s has no launch comment", source.Name)
	}
	return comments[0].Plan(kernel, nil), nil
}
