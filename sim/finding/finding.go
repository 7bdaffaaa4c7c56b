// Package finding is how every stage, from the compiler to the verdict, says
// that something is wrong with a kernel.
package finding

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize"

	"warpstep/sim/ptx"
)

// Kind classes a finding.
type Kind string

// The kinds.
const (
	Compile       Kind = "compile"
	Unsupported   Kind = "unsupported" // our shortcoming, never the author's
	Launch        Kind = "launch"
	API           Kind = "api" // host code misuses CUDA
	Misaligned    Kind = "misaligned"
	OutOfBounds   Kind = "out-of-bounds"
	Barrier       Kind = "barrier"
	Race          Kind = "race"
	Uninitialized Kind = "uninitialized"
	Assert        Kind = "assert"
	Limit         Kind = "limit"
	Crash         Kind = "crash" // of host code
	WrongResult   Kind = "wrong-result"
)

// order puts causes before their effects.
var order = []Kind{Compile, Unsupported, Launch, API, Misaligned, OutOfBounds, Barrier, Race, Uninitialized, Assert, Limit, Crash, WrongResult}

// Finding is one thing wrong.
type Finding struct {
	Kind Kind `json:"kind"`
	ptx.Position
	Message string `json:"message"`       // what happened, in sentences
	Fix     string `json:"fix,omitempty"` // what to try

	Related []Note   `json:"related,omitempty"` // the other lines involved
	Thread  *Thread  `json:"thread,omitempty"`  // who did it, where one thread did
	Element *Element `json:"element,omitempty"` // to what
	// MayBeBenign marks a race that an algorithm may tolerate by design, as a graph search does when it marks vertices.
	MayBeBenign bool `json:"may_be_benign,omitempty"`
	// Ranks are all those of an MPI program that made the mistake. The words are the first one's.
	Ranks []int `json:"ranks,omitempty"`
}

// Note is a remark on a line.
type Note struct {
	ptx.Position
	Text string `json:"text"`
}

// Thread places a finding within a launch, and so within a trace.
type Thread struct {
	Block  int `json:"block"`  // counted with x fastest
	Thread int `json:"thread"` // within the block, likewise
	Step   int `json:"step"`   // accesses and barriers that its warp had run before
	Event  int `json:"-"`      // likewise, of access.Event
}

// Element is a place in, or just outside, an array.
type Element struct {
	Array       string `json:"array"`
	OffsetBytes int64  `json:"offset_bytes"`
}

// Sort puts causes first, and otherwise keeps the order.
func Sort(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Compare(slices.Index(order, a.Kind), slices.Index(order, b.Kind))
	})
}

// Warning is a compiler's remark on one of the author's own lines. It decides no verdict.
type Warning struct {
	ptx.Position
	Message string `json:"message"`
	// ID is the compiler's name for its kind, if it gives one: "#177-D", or "-Wunused-variable".
	ID string `json:"id,omitempty"`
}

// Count spells a number for a message: "12,100".
func Count[N int | int64](n N) string { return humanize.Comma(int64(n)) }

// LineName spells a position for someone who is reading a file: "line 12", or "line 12 of tile.h".
func LineName(at ptx.Position, reading string) string {
	if at.File != reading && at.File != "" {
		return fmt.Sprintf("line %d of %s", at.Line, filepath.Base(at.File))
	}
	return fmt.Sprintf("line %d", at.Line)
}

// Calls lists the other lines of a position's call stack, from the innermost. Each
// has the words that go before it: "inside" for what the position calls, or "called from".
func Calls(at ptx.Position) []Note {
	var calls []Note
	relation := "inside"
	for _, frame := range at.Frames() {
		if frame.SameLine(at) {
			relation = "called from"
		} else {
			calls = append(calls, Note{frame, relation})
		}
	}
	return calls
}

// Any reports whether one of the findings is of the kind.
func Any(findings []Finding, kind Kind) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Kind == kind })
}
