package probe

import (
	"fmt"
	"strings"

	"warpstep/sim/access"
	"warpstep/sim/lower"
	"warpstep/sim/ptx"
)

// snippet is PTX to stand before one of a function's instructions.
type snippet struct {
	registers []ptx.Register
	text      strings.Builder
}

func (s *snippet) add(format string, args ...any) { fmt.Fprintf(&s.text, "\t"+format+";\n", args...) }

// block puts the statements in a scope of their own.
func (s *snippet) block() string { return "{\n" + s.text.String() + "\t}\n\t" }

// recordRequest is the code that records a request. It works out whether the lane
// takes part, in %warpstep_takes, and at which address, in %warpstep_at.
func recordRequest(function *ptx.Function, in *ptx.Instruction, request lower.Request) string {
	s := snippet{registers: function.Registers}
	s.add(".reg .pred %%warpstep_takes, %%warpstep_in")
	s.add(".reg .b32 %%warpstep_word, %%warpstep_bound, %%warpstep_stride")
	s.add(".reg .b64 %%warpstep_at, %%warpstep_resolved")
	s.chooseLanes(in, request)
	s.findAddress(request)
	if request.Stride.Kind == ptx.InReg {
		s.lowWord("%warpstep_stride", request.Stride.Reg)
	} else {
		s.add("mov.u32 %%warpstep_stride, %d", uint32(request.Stride.Bits))
	}

	if request.Space != ptx.Generic || request.Site.Op == access.Barrier {
		s.call(tagOf(request.Site, request.Space), "%warpstep_takes", "%warpstep_at")
		return s.block()
	}
	// The lanes of a generic access may be in different spaces. Those in neither of
	// these two are in local or constant memory, which is not counted.
	for _, space := range []ptx.Space{ptx.Global, ptx.Shared} {
		s.add("isspacep.%v %%warpstep_in, %%warpstep_at", space)
		s.add("and.pred %%warpstep_in, %%warpstep_in, %%warpstep_takes")
		s.add("cvta.to.%v.u64 %%warpstep_resolved, %%warpstep_at", space)
		s.call(tagOf(request.Site, space), "%warpstep_in", "%warpstep_resolved")
	}
	return s.block()
}

// enter is a request that no lane takes part in. It ends the blocks that are not chosen.
func enter() string {
	return recordRequest(new(ptx.Function), &ptx.Instruction{Guard: ptx.NoReg}, lower.Request{Site: &access.Site{Op: access.Barrier}})
}

func (s *snippet) chooseLanes(in *ptx.Instruction, request lower.Request) {
	if request.Lanes == access.AllLanes {
		s.add("mov.u32 %%warpstep_word, 1")
	} else {
		s.add("mov.u32 %%warpstep_word, %%lanemask_eq")
		s.add("and.b32 %%warpstep_word, %%warpstep_word, %#x", uint32(request.Lanes))
	}
	s.add("setp.ne.u32 %%warpstep_takes, %%warpstep_word, 0")
	if in.Guard != ptx.NoReg {
		s.require(in.Guard, in.GuardNegated)
	}
	if request.Enable.Kind == ptx.InReg {
		s.require(request.Enable.Reg, request.Enable.Negated)
	}
	for _, c := range request.When {
		s.lowWord("%warpstep_word", c.Counter)
		if c.Bound != ptx.NoReg {
			s.lowWord("%warpstep_bound", c.Bound)
			s.add("sub.u32 %%warpstep_word, %%warpstep_word, %%warpstep_bound")
		}
		s.add("sub.u32 %%warpstep_word, %%warpstep_word, %d", c.From)
		s.add("setp.le.and.u32 %%warpstep_takes, %%warpstep_word, %d, %%warpstep_takes", c.Span)
		s.add("rem.u32 %%warpstep_word, %%warpstep_word, %d", c.Every)
		s.add("setp.eq.and.u32 %%warpstep_takes, %%warpstep_word, 0, %%warpstep_takes")
	}
}

// require leaves out the lanes where a register is false or zero, or, when it is
// negated, the others.
func (s *snippet) require(reg ptx.Reg, negated bool) {
	if register := s.registers[reg]; register.Type == ptx.Pred {
		s.add("selp.u32 %%warpstep_word, 1, 0, %s", register.Name)
	} else {
		s.lowWord("%warpstep_word", reg)
	}
	comparison := "ne"
	if negated {
		comparison = "eq"
	}
	s.add("setp.%s.and.u32 %%warpstep_takes, %%warpstep_word, 0, %%warpstep_takes", comparison)
}

func (s *snippet) lowWord(into string, reg ptx.Reg) {
	register := s.registers[reg]
	s.add("cvt.u32.u%d %s, %s", register.Type.Bits(), into, register.Name)
}

func (s *snippet) findAddress(request lower.Request) {
	switch at := request.Address; {
	case at.Variable != nil && request.Space == ptx.Generic:
		s.add("cvta.%v.u64 %%warpstep_at, %s", at.Variable.Space, at.Variable.Name)
	case at.Variable != nil:
		s.add("mov.u64 %%warpstep_at, %s", at.Variable.Name)
	case at.Kind == ptx.Address && at.Reg != ptx.NoReg:
		s.add("cvt.u64.u%d %%warpstep_at, %s", s.registers[at.Reg].Type.Bits(), s.registers[at.Reg].Name)
	default:
		s.add("mov.u64 %%warpstep_at, 0")
	}
	s.add("add.s64 %%warpstep_at, %%warpstep_at, %d", request.Address.Offset)
}

func (s *snippet) call(tag tag, takes, address string) {
	s.add("selp.u32 %%warpstep_word, 1, 0, %s", takes)
	var call snippet
	for i, argument := range []struct {
		bits  int
		value string
	}{{32, fmt.Sprint(tag)}, {32, "%warpstep_word"}, {64, address}, {32, "%warpstep_stride"}} {
		call.add(".param .b%d warpstep_%d", argument.bits, i)
		call.add("st.param.b%d [warpstep_%d], %s", argument.bits, i, argument.value)
	}
	call.add("call.uni warpstep_record, (warpstep_0, warpstep_1, warpstep_2, warpstep_3)")
	s.text.WriteString("\t" + call.block())
}
