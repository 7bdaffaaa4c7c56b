package panel

import (
	"fmt"

	"warpstep/sim/access"
	"warpstep/sim/ptx"
	"warpstep/visual/internal/canvas"
)

var verbs = [...]string{access.Load: "read", access.Store: "write", access.Atomic: "update"}

// Explain says in one sentence what the request does, and why it costs what it does.
func (r Request) Explain() canvas.Line {
	if r.Site.Op == access.Barrier {
		return canvas.Line{canvas.Plain.Text("The warp waits at a barrier, so that what was written before it can safely be read after it.")}
	}
	if r.Mask == 0 {
		return canvas.Line{canvas.Plain.Text("No lane is active, so nothing reaches memory.")}
	}
	cost := r.Cost()
	because, after := r.explainBanks(cost)
	if r.Space == ptx.Global {
		because, after = r.explainSectors(cost)
	}
	return canvas.Line{canvas.Plain.Text(r.pattern() + because), CostSpan(r.Access), canvas.Plain.Text(after + ".")}
}

// Brief is Explain without the reasons, for a single row.
func (r Request) Brief() canvas.Line {
	if r.Site.Op == access.Barrier || r.Mask == 0 {
		return canvas.Line{canvas.Plain.Text("The warp touches no memory at this step.")}
	}
	return canvas.Line{CostSpan(r.Access), canvas.Plain.Text(". " + r.pattern() + ".")}
}

// stride is the distance in bytes from each active lane's address to the next's, if that is even.
func (r Request) stride() (bytes int, even bool) {
	previous, steps := NoLane, 0
	for lane := range r.Mask.Lanes() {
		if previous != NoLane {
			step := r.offset(r.Addr[lane]) - r.offset(r.Addr[previous])
			if steps++; steps > 1 && step != bytes {
				return 0, false
			}
			bytes = step
		}
		previous = lane
	}
	return bytes, true
}

// DistinctAddresses counts the different addresses that the lanes ask for.
func (r Request) DistinctAddresses() int {
	seen := map[uint64]bool{}
	for lane := range r.Mask.Lanes() {
		seen[r.Addr[lane]] = true
	}
	return len(seen)
}

// unitName names what each lane asks for.
func (r Request) unitName() string {
	switch {
	case r.Array != nil && r.Array.ElementBytes == r.Site.Width:
		return "elements"
	case r.Site.Width == access.BankBytes:
		return "words"
	}
	return fmt.Sprintf("%d-byte pieces", r.Site.Width)
}

// pattern is the sentence's first clause: where the lanes go.
func (r Request) pattern() string {
	verb, name, lanes, width := verbs[r.Site.Op], r.Name(), r.Mask.Count(), r.Site.Width
	switch stride, even := r.stride(); {
	case r.Site.Matrix:
		return fmt.Sprintf("%d lanes each name a 16-byte row of %s", lanes, name)
	case lanes == 1:
		return fmt.Sprintf("Only lane %d %ss %s", r.Mask.First(), verb, name)
	case even && stride == 0:
		return fmt.Sprintf("All %d lanes %s the same %d bytes of %s", lanes, verb, width, name)
	case even && stride == width:
		return fmt.Sprintf("Neighbouring lanes %s neighbouring %s of %s", verb, r.unitName(), name)
	case even && stride == -width:
		return fmt.Sprintf("Neighbouring lanes %s neighbouring %s of %s, backwards", verb, r.unitName(), name)
	case even && r.Array != nil && stride == r.Array.Columns*r.Array.ElementBytes:
		return fmt.Sprintf("The lanes %s down a column of %s", verb, name)
	case even:
		return fmt.Sprintf("The lanes %s %s at places %d bytes apart", verb, name, max(stride, -stride))
	}
	return fmt.Sprintf("%d lanes %s %d different %s of %s", lanes, verb, r.DistinctAddresses(), r.unitName(), name)
}

func (r Request) explainSectors(cost access.Cost) (because, after string) {
	const moves = ", so the request moves "
	stride, even := r.stride()
	used, fetched := usedBytes(r.sectors()), cost.Actual*access.SectorBytes
	switch {
	case cost.Actual > len(r.sectors()):
		return "; past L1, only pairs of lanes can share a sector" + moves, fmt.Sprintf(" where %d would do", cost.Ideal)
	case cost.Actual > cost.Ideal && even && stride == r.Site.Width:
		return ", but they start inside a sector" + moves, fmt.Sprintf(" where %d would do", cost.Ideal)
	case cost.Actual > cost.Ideal:
		return moves, fmt.Sprintf(" where %d would do: only %d of their %d bytes are used", cost.Ideal, used, fetched)
	case used == fetched:
		return moves, " and every byte is used"
	case r.Site.Op == access.Load && r.DistinctAddresses() == 1 && r.Mask.Count() > 1:
		return moves, ", broadcast to them all"
	}
	return moves, ", the fewest possible"
}

func (r Request) explainBanks(cost access.Cost) (because, after string) {
	const takes = ", so the request takes "
	switch {
	case r.Other != nil && cost.Actual > len(r.wavefronts()):
		return "; the copy's source does not line up with these banks" + takes, fmt.Sprintf(" where %d would do", cost.Ideal)
	case cost.Actual > cost.Ideal:
		bank, depth := r.busiestBank()
		conflict := "different words conflict in"
		if r.serializes() {
			conflict = "updates serialize in"
		}
		because = fmt.Sprintf("; %d %s bank %d%s", depth, conflict, bank, takes)
		if groups := len(r.Groups()); groups > 1 { // or the depth would seem to have nothing to do with the cost
			because = fmt.Sprintf("; in one group, %d %s bank %d, so %d groups take ", depth, conflict, bank, groups)
		}
		return because, fmt.Sprintf(" where %d would do", cost.Ideal)
	case r.Site.CompareAndSwap:
		return "; comparing and swapping take a wavefront each" + takes, ""
	case r.Mask.Count() == 1:
		return takes, ""
	case r.Site.Op == access.Load && r.DistinctAddresses() == 1 && cost.Actual > 1:
		return ", a broadcast that is too wide for one wavefront" + takes, ""
	case r.Site.Op == access.Load && r.DistinctAddresses() == 1:
		return ", which is a broadcast and no conflict" + takes, ""
	case cost.Actual > 1:
		return "; no conflict, but the banks serve 128 bytes per wavefront" + takes, ""
	}
	return "; no bank is asked for two different words" + takes, ""
}

// busiestBank finds the bank that one group asks for the most words.
func (r Request) busiestBank() (bank, depth int) {
	wave := 0
	for _, w := range r.wavefronts() {
		if wave++; !w.conflict {
			wave = 1
		}
		for i, lanes := range w.banks {
			if lanes != 0 && wave > depth {
				bank, depth = i, wave
			}
		}
	}
	return bank, depth
}
