package load

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/sim/ptx"
)

// slot is an argument whose role is not known yet. A pointer's starts as Array
// and a scalar's as Constant.
type slot struct {
	gemm.Arg
	readOnly bool // a pointer to const
	field    bool // of a struct
	// stored is the element type if the kernel writes through this pointer. It
	// differs from Element only where both are guesses.
	stored gemm.Element
}

// params are a kernel's parameters, with its structs taken apart.
type params struct {
	kernel   string
	function *ptx.Function
	names    []string // of the parameters; empty ones where they are unknown
	slots    []slot
	bytes    []int
}

// readParams takes types from the mangled name, or else from the declared function type,
// if there is one. Where neither tells, as for a struct's fields, they follow from the instructions.
func readParams(kernel *ptx.Function, function demangle.AST, names []string) params {
	if len(names) != len(kernel.Params) {
		names = make([]string, len(kernel.Params))
	}
	p, types := params{kernel: target.KernelName(kernel.Name), function: kernel, names: names}, paramTypes(kernel, function)
	for i, variable := range kernel.Params {
		p.bytes = append(p.bytes, variable.Bytes)
		s := slot{Arg: gemm.Arg{Role: gemm.Constant, Param: i, Name: names[i]}}
		element, known := elementNamed(types[i])
		switch pointer := strings.Contains(types[i], "*"); {
		case pointer || types[i] == "" && variable.Type != ptx.B8 && holdsPointer(kernel, variable, 0):
			s.Role, s.Element, s.stored, s.readOnly = gemm.Array, element, element, strings.Contains(types[i], "const")
			if !known {
				s.Element, s.stored = guessElements(kernel)
			}
			s.Name = cmp.Or(s.Name, fmt.Sprintf("argument %d", i+1))
		case known && element.Bytes() == variable.Bytes && !vectorPattern.MatchString(types[i]):
			s.Element = element
		case variable.Type != ptx.B8 || variable.Bytes < 4:
			s.Element = scalarElement(variable.Type, variable.Bytes)
		default:
			p.slots = append(p.slots, fields(kernel, variable, s)...)
			continue
		}
		p.slots = append(p.slots, s)
	}
	// PTX may declare a parameter that is too small for what its name says. It stays zero.
	p.slots = slices.DeleteFunc(p.slots, func(s slot) bool { return s.OffsetBytes+s.Bytes() > p.bytes[s.Param] })
	return p
}

// paramTypes spells each parameter's C++ type, or "" where it is unknown.
func paramTypes(kernel *ptx.Function, declared demangle.AST) []string {
	types := make([]string, len(kernel.Params))
	tree, _ := demangle.ToAST(kernel.Name)
	if typed, ok := tree.(*demangle.Typed); ok {
		declared = typed.Type
	}
	if function, ok := declared.(*demangle.FunctionType); ok && len(function.Args) == len(types) {
		for i, arg := range function.Args {
			types[i] = demangle.ASTToString(arg)
		}
	}
	return types
}

// These read a type as the demangler spells it.
var (
	elementPattern = regexp.MustCompile(`^(?:unsigned |signed |u|__nv_|__)?(float|double|half|bfloat16|int|long|short|char|bool)\d?\b`)
	vectorPattern  = regexp.MustCompile(`[a-z][2-4]$`)
)

func elementNamed(cppType string) (gemm.Element, bool) {
	match := elementPattern.FindStringSubmatch(cppType)
	if match == nil {
		return 0, false
	}
	for element := range gemm.Long + 1 {
		if element.String() == match[1] {
			return element, true
		}
	}
	return gemm.Byte, true // bool
}

func scalarElement(t ptx.Type, bytes int) gemm.Element {
	switch t {
	case ptx.F32:
		return gemm.Float
	case ptx.F64:
		return gemm.Double
	default:
		return map[int]gemm.Element{1: gemm.Byte, 2: gemm.Short, 3: gemm.Short, 4: gemm.Int, 8: gemm.Long, 16: gemm.Long}[bytes]
	}
}

// paramLoad finds the load that reads a parameter at the offset, and the register that gets it.
func paramLoad(kernel *ptx.Function, param *ptx.Variable, offset int) (ptx.Type, ptx.Reg) {
	for i := range kernel.Body {
		in := &kernel.Body[i]
		if in.Mnemonic != "ld" || in.Space() != ptx.Param || len(in.Operands) != 2 || addressed(kernel, in.Operands[1]) != param {
			continue
		}
		for n, part := range in.Operands[0].Parts() {
			if int(in.Operands[1].Offset)+n*in.Type().Bytes() == offset {
				return in.Type(), part.Reg
			}
		}
	}
	return ptx.NoType, ptx.NoReg
}

// addressed is the variable that an address lies in. clang reaches a struct's
// fields through a register, and may first copy that to others.
func addressed(kernel *ptx.Function, address ptx.Operand) *ptx.Variable {
	const mostCopies = 4
	for range mostCopies {
		if address.Variable != nil || address.Reg == ptx.NoReg {
			break
		}
		i := slices.IndexFunc(kernel.Body, func(in ptx.Instruction) bool {
			return in.Mnemonic == "mov" && len(in.Operands) == 2 && in.Operands[0].Kind == ptx.InReg && in.Operands[0].Reg == address.Reg
		})
		if i < 0 {
			break
		}
		address = kernel.Body[i].Operands[1]
	}
	return address.Variable
}

// holdsPointer tells a pointer from a size_t: nvcc converts each pointer to a global address,
// unless only inline PTX uses it, as it does for cp.async.
func holdsPointer(kernel *ptx.Function, param *ptx.Variable, offset int) bool {
	loaded, reg := paramLoad(kernel, param, offset)
	if loaded == ptx.NoType {
		return param.Type.Bytes() == 8 && !param.Type.Float()
	}
	converts, converted := false, slices.ContainsFunc(kernel.Body, func(in ptx.Instruction) bool { return in.Mnemonic == "cp" })
	for i := range kernel.Body {
		if in := &kernel.Body[i]; in.Mnemonic == "cvta" && in.Has("to") && len(in.Operands) == 2 {
			converts, converted = true, converted || in.Operands[1].Reg == reg
		}
	}
	return loaded.Bytes() == 8 && !loaded.Float() && (converted || !converts)
}

// fields takes a struct apart, by how the kernel loads it. A word that is never loaded counts as an int.
func fields(kernel *ptx.Function, param *ptx.Variable, whole slot) []slot {
	var slots []slot
	for offset := 0; offset+4 <= param.Bytes; {
		s := whole
		s.OffsetBytes, s.field = offset, true
		loaded, _ := paramLoad(kernel, param, offset)
		s.Element = scalarElement(loaded, min(max(loaded.Bytes(), 4), 8))
		if s.Element.Bytes() > param.Bytes-offset {
			break
		}
		if s.Element == gemm.Long && holdsPointer(kernel, param, offset) {
			s.Role = gemm.Array
			s.Element, s.stored = guessElements(kernel)
			s.Name = cmp.Or(s.Name, fmt.Sprintf("argument %d", s.Param+1))
		}
		slots, offset = append(slots, s), offset+s.Bytes()
	}
	return slots
}

// guessElements gives the types of the inputs and the output. Narrow inputs go
// with a float output, unless the kernel rounds floats to their type.
func guessElements(kernel *ptx.Function) (input, output gemm.Element) {
	input = narrowestArithmetic(kernel)
	stores := func(in ptx.Instruction) bool {
		return (in.Mnemonic == "st" || in.Has("store")) && in.Space() != ptx.Shared && in.Has("f32")
	}
	// Newer clangs store every 32-bit value as .b32.
	computes := func(in ptx.Instruction) bool { return in.Has("f32") }
	narrows := func(in ptx.Instruction) bool {
		return in.Mnemonic == "cvt" && in.Has("f32") && in.Has("rn") && !in.Has("s32") && !in.Has("u32")
	}
	has := func(is func(ptx.Instruction) bool) bool { return slices.ContainsFunc(kernel.Body, is) }
	if input.Bytes() < gemm.Float.Bytes() && (has(stores) || has(computes) && !has(narrows)) {
		return input, gemm.Float
	}
	return input, input
}

func narrowestArithmetic(kernel *ptx.Function) gemm.Element {
	for _, guess := range []struct {
		modifiers []string
		element   gemm.Element
	}{{[]string{"bf16", "bf16x2"}, gemm.BFloat16}, {[]string{"f16", "f16x2"}, gemm.Half}, {[]string{"f64"}, gemm.Double}, {[]string{"f32"}, gemm.Float}} {
		if slices.ContainsFunc(kernel.Body, func(in ptx.Instruction) bool { return slices.ContainsFunc(guess.modifiers, in.Has) }) {
			return guess.element
		}
	}
	return gemm.Int
}

// signature gives each slot its role.
func (p params) signature(roles []gemm.Role) gemm.Signature {
	s := gemm.Signature{ParamBytes: p.bytes}
	for i, slot := range p.slots {
		slot.Role = roles[i]
		if slot.Role != gemm.Array {
			slot.Name = ""
		}
		if slot.Role == gemm.C {
			slot.Element = slot.stored
		}
		s.Args = append(s.Args, slot.Arg)
	}
	return s
}

// String lists the slots' types and names: "(float *A, int n)".
func (p params) String() string {
	var list []string
	for _, s := range p.slots {
		star := ""
		if s.Role.Pointer() {
			star = "*"
		}
		list = append(list, strings.TrimSpace(fmt.Sprintf("%v %s%s", s.Element, star, s.Name)))
	}
	return "(" + strings.Join(list, ", ") + ")"
}
