package sim

import (
	"slices"

	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

// subscriptFindings reports the constant subscripts that are out of range in this kernel. The
// compiler removes such an access of a local array, so only its warning tells of it.
func (p *program) subscriptFindings(facts device.Facts, found []finding.Finding) (more []finding.Finding) {
	for _, s := range facts.SubscriptWarnings() {
		known := slices.ContainsFunc(found, func(f finding.Finding) bool { return f.Kind == finding.OutOfBounds && f.SameLine(s.Position) })
		folded := slices.ContainsFunc(s.Conditions, func(lines device.Lines) bool { return !p.hasCode(s.File, lines, "setp") })
		if !known && !folded && p.hasCode(s.File, s.Function, "") {
			more = append(more, finding.Finding{Kind: finding.OutOfBounds, Position: s.Position,
				Message: "A constant index on this line is outside its array. The compiler may drop the access, or give it any value, and warns: " + s.Message + "."})
		}
	}
	return more
}

// hasCode reports whether some lines made an instruction with the mnemonic, or any if that is "".
func (p *program) hasCode(file string, lines device.Lines, mnemonic string) bool {
	within := func(at ptx.Position) bool { return at.File == file && lines.Has(at.Line) }
	for f := range p.functions {
		if slices.ContainsFunc(f.Body, func(in ptx.Instruction) bool {
			return (mnemonic == "" || in.Mnemonic == mnemonic) && slices.ContainsFunc(in.Source.Frames(), within)
		}) {
			return true
		}
	}
	return false
}
