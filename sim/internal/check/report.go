package check

import (
	"cmp"
	"fmt"
	"slices"

	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

// maxOfAKind bounds the findings of one kind: past a few, they share a cause.
const maxOfAKind = 6

// Report gathers what one goroutine finds in the blocks that it runs, which it
// must take in rising order. It keeps the first instance of each mistake.
type Report struct {
	grid, block device.Dim3
	seen        map[instance]bool
	latest      instance
	entries     []entry
	unwritten   []unwrittenSource // that the running block has used
}

// mistake tells apart findings of one kind. Those listed first explain more.
type mistake uint8

const (
	plain mistake = iota
	missingWait
	narrowScope
	twoStores
	earlyLoad
	earlyStore
	staleLoad
	missingFence
	repeatedStore // advice only
)

// instance is cheap to look up, so that a mistake made a million times is worded once.
type instance struct {
	kind     finding.Kind
	mistake  mistake
	distance distance
	in, with *Instruction
	array    string
}

type entry struct {
	finding.Finding
	mistake  mistake
	distance distance
}

// NewReport starts a report on a launch.
func NewReport(grid, block device.Dim3) *Report {
	return &Report{grid: grid, block: block, seen: map[instance]bool{}}
}

func (r *Report) isNew(i instance) bool {
	if i == r.latest { // the lanes of a warp mostly make the same mistake
		return false
	}
	seen := r.seen[i]
	r.latest, r.seen[i] = i, true
	return !seen
}

// about starts a finding on an event.
func about(kind finding.Kind, e *Event) finding.Finding {
	thread := e.Thread
	f := finding.Finding{Kind: kind, Position: e.Source, Thread: &thread}
	if e.Array != nil {
		f.Element = &finding.Element{Array: e.Array.Name, OffsetBytes: e.offset()}
	}
	return f
}

func (r *Report) add(f finding.Finding) { r.entries = append(r.entries, entry{Finding: f}) }

// who names a thread, to follow the word "thread".
func (r *Report) who(t finding.Thread) string {
	return fmt.Sprintf("%s of block %s", r.block.Name(t.Thread), r.grid.Name(t.Block))
}

// Merge sums up the blocks up to lastBlock. The outcome does not depend on how
// the blocks were shared among the reports.
func Merge(reports []*Report, lastBlock int) (findings, advice []finding.Finding) {
	var entries []entry
	for _, report := range reports {
		entries = append(entries, report.entries...)
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool { return e.Thread.Block > lastBlock })
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.mistake, b.mistake), cmp.Compare(b.distance, a.distance), cmp.Compare(a.Thread.Block, b.Thread.Block),
			cmp.Compare(a.Thread.Step, b.Thread.Step), cmp.Compare(a.Thread.Thread, b.Thread.Thread), cmp.Compare(a.Message, b.Message))
	})
	var kept []entry
	count := map[finding.Kind]int{}
	for _, e := range entries {
		repeats := slices.ContainsFunc(kept, e.repeats)
		if repeats || count[e.Kind] == maxOfAKind || e.Kind == finding.Uninitialized && slices.ContainsFunc(entries, e.followsFrom) {
			continue
		}
		if kept = append(kept, e); e.mistake == repeatedStore {
			advice = append(advice, e.Finding)
		} else {
			findings = append(findings, e.Finding)
			count[e.Kind]++
		}
	}
	finding.Sort(findings)
	return findings, advice
}

// repeats reports whether an earlier entry says the same of the same lines.
func (e *entry) repeats(earlier entry) bool {
	switch {
	case e.Kind != earlier.Kind:
		return false
	case e.Kind != finding.Race:
		return e.array() == earlier.array() && e.SameLine(earlier.Position)
	case e.array() != earlier.array():
		// The __syncthreads that one tile needs before or after a load also serves the other.
		return e.mistake == earlier.mistake && e.distance == inWarp && earlier.distance == inBlock &&
			(e.mistake == earlyLoad && e.SameLine(earlier.Position) || e.mistake == earlyStore && e.other().SameLine(earlier.other()))
	}
	sameLines := e.SameLine(earlier.Position) && e.other().SameLine(earlier.other()) ||
		e.SameLine(earlier.other()) && e.other().SameLine(earlier.Position)
	return earlier.mistake == missingWait || sameLines && (e.mistake == earlier.mistake || earlier.mistake == twoStores)
}

// followsFrom reports whether a race explains why the array had not been written.
func (e *entry) followsFrom(cause entry) bool {
	return cause.Kind == finding.Race && cause.mistake != repeatedStore && cause.array() == e.array()
}

func (e *entry) array() string {
	if e.Element == nil {
		return ""
	}
	return e.Element.Array
}

func (e *entry) other() ptx.Position {
	if len(e.Related) == 0 {
		return e.Position
	}
	return e.Related[0].Position
}
