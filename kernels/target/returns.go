package target

import (
	"slices"
	"sync"

	"warpstep/kernels/cpp"
	"warpstep/sim/device"
)

// EarlyReturns serves device.Launch. Few kernels raise the question, so a file is read only once one does.
func EarlyReturns(sources []Source) device.EarlyReturns {
	byFile := map[string]func() []device.EarlyReturn{}
	for _, source := range sources {
		byFile[source.Name] = sync.OnceValue(func() []device.EarlyReturn { return earlyReturns(cpp.Tokenize(source.Text).Code()) })
	}
	return func(file string) ([]device.EarlyReturn, bool) {
		if find := byFile[file]; find != nil {
			return find(), true
		}
		return nil, false
	}
}

func earlyReturns(code cpp.Tokens) (found []device.EarlyReturn) {
	lines := func(ts cpp.Tokens) device.Lines { return device.Lines{First: ts[0].Line, Last: ts[len(ts)-1].Line} }
	for i := range code {
		condition, branches, _ := controlStatement(code, i, 0)
		for _, body := range branches {
			if body.Index("return") >= 0 {
				found = append(found, device.EarlyReturn{Condition: lines(condition), Body: lines(body)})
			}
		}
	}
	return found
}

// maxNesting bounds the work on a file that is nothing but ifs.
const maxNesting = 256

// controlStatement takes apart the if, loop or switch that starts at a token, if one does.
func controlStatement(code cpp.Tokens, start, depth int) (condition cpp.Tokens, branches []cpp.Tokens, end int) {
	open := start + 1
	if code.At(start, "if", "constexpr") {
		open++
	}
	if !code.At(open, "(") || !slices.Contains([]string{"if", "for", "while", "switch"}, code[start].Text) || depth > maxNesting {
		return nil, nil, start
	}
	first := max(open, code.Closing(open)) + 1
	end = statementEnd(code, first, depth)
	branches = append(branches, code[first:end])
	if code.At(start, "if") && code.At(end, "else") {
		otherwise := end + 1
		end = statementEnd(code, otherwise, depth)
		branches = append(branches, code[otherwise:end])
	}
	return code[start:first], branches, end
}

// statementEnd is the index after the statement that starts at a token.
func statementEnd(code cpp.Tokens, start, depth int) int {
	if condition, _, end := controlStatement(code, start, depth+1); condition != nil {
		return end
	}
	for i := start; i < len(code); i++ {
		if code.At(i, "{") || code.At(i, "(") {
			i = max(i, code.Closing(i))
		}
		if code.At(start, "{") || code.At(i, ";") {
			return i + 1
		}
	}
	return len(code)
}
