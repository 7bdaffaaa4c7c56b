package probe

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"warpstep/sim/lower"
	"warpstep/sim/ptx"
)

//go:embed runtime.ptx
var runtimePTX string

// The variables that the probe adds to a module.
const (
	controlSymbol = "warpstep_control"
	basesSymbol   = "warpstep_bases" // each shared variable's address, plus one
)

var addressSize = regexp.MustCompile(`(?m)^\s*\.address_size\s+64`)

type insertion struct {
	offset int
	text   string
}

// rewrite returns the module with a probe in the kernel, for blocks of at most the
// given number of threads. It only inserts text, so whatever it does not
// understand stays as it was.
func rewrite(module *ptx.Module, kernel *lower.Kernel, threads int) (string, error) {
	header := addressSize.FindStringIndex(module.Text)
	if header == nil {
		return "", errors.New("the PTX does not declare .address_size 64")
	}
	bases := fmt.Sprintf(".visible .global .align 4 .b32 %s[%d];\n", basesSymbol, len(kernel.Shared)+1)
	insertions := []insertion{{header[1], runtimePTX + bases}}

	entry := kernel.Functions[0]
	if entry.MaxThreads == 0 && entry.RequiredThreads == [3]int{} {
		// The probe needs registers too. Told the block's size, the assembler spills
		// some rather than make a kernel that the block can no longer launch.
		insertions = append(insertions, insertion{entry.BodyOffset - len("{"), fmt.Sprintf(".maxntid %d, 1, 1\n", threads)})
	}
	if len(entry.Body) > 0 {
		insertions = append(insertions, insertion{entry.Body[0].Offset, enter()})
	}
	for slot, placed := range kernel.Shared {
		for _, offset := range placesToLocate(module, kernel, placed.Variable) {
			insertions = append(insertions, insertion{offset, locate(placed.Variable, slot)})
		}
	}
	for _, function := range kernel.Functions {
		for i, requests := range function.Requests {
			for _, request := range requests {
				in := &function.Body[i]
				insertions = append(insertions, insertion{in.Offset, recordRequest(function.Function, in, request)})
			}
		}
	}
	return insert(module.Text, insertions), nil
}

func insert(text string, insertions []insertion) string {
	slices.SortStableFunc(insertions, func(a, b insertion) int { return cmp.Compare(a.offset, b.offset) })
	var out strings.Builder
	done := 0
	for _, next := range insertions {
		out.WriteString(text[done:next.offset])
		out.WriteString(next.text)
		done = next.offset
	}
	out.WriteString(text[done:])
	return out.String()
}

// placesToLocate says where to note a shared variable's address: as the kernel
// starts if the variable is in scope there, and otherwise wherever it is named.
func placesToLocate(module *ptx.Module, kernel *lower.Kernel, variable *ptx.Variable) []int {
	entry := kernel.Functions[0]
	start := entry.Body[0].Offset
	declaration := regexp.MustCompile(`\.shared[^;]*\s` + regexp.QuoteMeta(variable.Name) + `\b`)
	if slices.Contains(module.Variables, variable) || declaration.MatchString(module.Text[entry.BodyOffset:start]) {
		return []int{start}
	}
	var offsets []int
	for _, function := range kernel.Functions {
		for _, in := range function.Body {
			if slices.ContainsFunc(in.Operands, func(o ptx.Operand) bool { return o.Variable == variable }) {
				offsets = append(offsets, in.Offset)
			}
		}
	}
	return offsets
}

func locate(variable *ptx.Variable, slot int) string {
	var code snippet
	code.add(".reg .b32 %%warpstep_base")
	code.add("mov.u32 %%warpstep_base, %s", variable.Name)
	code.add("add.u32 %%warpstep_base, %%warpstep_base, 1")
	code.add("st.global.u32 [%s+%d], %%warpstep_base", basesSymbol, 4*slot)
	return code.block()
}

// canStopEarly reports whether warps may leave the kernel at any point. A warp that
// has left counts as present at __syncthreads, but not at a barrier that expects a
// number of arrivals, where the others would wait for ever.
func canStopEarly(kernel *lower.Kernel) bool {
	for _, function := range kernel.Functions {
		for _, in := range function.Body {
			counted := len(in.Operands) > 1
			if in.Has("red") {
				counted = len(in.Operands) > 3
			}
			if in.Mnemonic == "mbarrier" || (in.Mnemonic == "bar" || in.Mnemonic == "barrier") && counted {
				return false
			}
		}
	}
	return true
}
