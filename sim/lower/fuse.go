package lower

import (
	"slices"

	"warpstep/sim/ptx"
)

// product is a mul that may fuse.
type product struct {
	mul     int
	uses    int  // by adds and subs
	rounded bool // something needs the rounded product, so it fuses with nothing
}

// term is what a register holds when that is a product, perhaps negated.
type term struct {
	*product
	negated bool
}

// fusions follows the assembler: a mul fuses when every use of it is an add or
// sub in the same straight run of code, and none of them has a rounding modifier.
func fusions(f *ptx.Function, live liveness) map[int]Fusion {
	runs := straightRuns(f)
	escapes := readAcrossRuns(f, runs, live)
	fused := map[int]Fusion{}
	for _, run := range runs {
		sums := findSums(f, run, live, escapes)
		// Products with a single use go first, since fusing them removes the mul.
		for _, maxUses := range []int{1, len(f.Body)} {
			for _, sum := range sums {
				if _, done := fused[sum.index]; !done {
					sum.fuse(maxUses, fused)
				}
			}
		}
	}
	return fused
}

// sum is an add or sub that could fuse.
type sum struct {
	index int
	terms [2]term
}

// fuse takes the product with fewer uses, or else the first. The other is then
// needed rounded, and fuses with no later sum.
func (s sum) fuse(maxUses int, fused map[int]Fusion) {
	fits := func(t term) bool { return t.product != nil && !t.rounded && t.uses <= maxUses }
	taken := 0
	if a, b := s.terms[0], s.terms[1]; !fits(a) || fits(b) && b.uses < a.uses {
		taken = 1
	}
	if t := s.terms[taken]; fits(t) {
		fused[s.index] = Fusion{Mul: t.mul, Operand: 1 + taken, Negated: t.negated}
		s.terms[1-taken].round()
	}
}

// findSums lists a run's adds and subs that could fuse.
func findSums(f *ptx.Function, run []int, live liveness, escapes []bool) (sums []sum) {
	held := map[ptx.Reg]term{}
	termIn := func(in *ptx.Instruction, index int) term {
		if o := in.Operand(index); o.Kind == ptx.InReg {
			return held[o.Reg]
		}
		return term{}
	}
	for _, i := range slices.DeleteFunc(slices.Clone(run), func(i int) bool { return !live.instruction[i] }) {
		in := &f.Body[i]
		a, b := termIn(in, 1), termIn(in, 2)
		var result term
		switch {
		case (in.Mnemonic == "add" || in.Mnemonic == "sub") && isUnrounded(in) && a.product != b.product:
			sums = append(sums, sum{i, [2]term{a.usedBy(f, i), b.usedBy(f, i)}})
		case (in.Mnemonic == "mov" || in.Mnemonic == "neg" && in.Type().Float()) && a.product != nil && setsOneRegister(in):
			result = term{a.product, a.negated != (in.Mnemonic == "neg")}
		default:
			for _, reg := range in.Reads() {
				held[reg].round()
			}
			if in.Mnemonic == "mul" && isUnrounded(in) && !in.Has("sat") && setsOneRegister(in) {
				result.product = &product{mul: i}
			}
		}
		for _, reg := range in.Writes() {
			if in.Guard != ptx.NoReg {
				held[reg].round()
			}
			held[reg] = result
		}
	}
	for reg, t := range held {
		if escapes[reg] {
			t.round()
		}
	}
	return sums
}

func (t term) round() {
	if t.product != nil {
		t.rounded = true
	}
}

func (t term) usedBy(f *ptx.Function, sum int) term {
	if t.product != nil {
		t.uses++
		mul, add := &f.Body[t.mul], &f.Body[sum]
		t.rounded = t.rounded || mul.Type() != add.Type() || mul.Has("ftz") != add.Has("ftz")
	}
	return t
}

func setsOneRegister(in *ptx.Instruction) bool {
	return in.Guard == ptx.NoReg && in.Operand(0).Kind == ptx.InReg
}

func isUnrounded(in *ptx.Instruction) bool {
	return in.Type().Float() && len(in.Operands) == 3 && !in.HasAny("rn", "rz", "rm", "rp")
}

// straightRuns splits the blocks further wherever the assembler's own code branches.
func straightRuns(f *ptx.Function) (runs [][]int) {
	for _, block := range f.Blocks() {
		var run []int
		for i := block.Start; i < block.End; i++ {
			if run = append(run, i); hidesBranch(&f.Body[i]) {
				runs, run = append(runs, run), nil
			}
		}
		runs = append(runs, run)
	}
	return runs
}

func hidesBranch(in *ptx.Instruction) bool {
	switch in.Mnemonic {
	case "call":
		return true
	case "div", "rem":
		return in.Type().Bits() == 64 || in.Type().Float() && !in.Has("approx") && !in.Has("full")
	case "sqrt", "rcp":
		return !in.Has("approx")
	}
	return in.Guard != ptx.NoReg && hasEffect(in)
}

// readAcrossRuns marks the registers that some run reads before it sets them.
func readAcrossRuns(f *ptx.Function, runs [][]int, live liveness) []bool {
	read := make([]bool, len(f.Registers))
	setIn := make([]int, len(f.Registers)) // a run's index, plus one
	for r, run := range runs {
		for _, i := range run {
			in := &f.Body[i]
			for _, reg := range in.Reads() {
				read[reg] = read[reg] || live.instruction[i] && setIn[reg] != r+1
			}
			for _, reg := range in.Writes() {
				if in.Guard == ptx.NoReg {
					setIn[reg] = r + 1
				}
			}
		}
	}
	return read
}
