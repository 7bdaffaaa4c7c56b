package check

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"warpstep/sim/access"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

// matrix is float A[4][8].
var matrix = &access.Array{Name: "A", Space: ptx.Global, Base: 1 << 40, Bytes: 128, ElementBytes: 4, Columns: 8}

func loadOfMatrix(line, block int, offset int64, width int) Event {
	return Event{
		Instruction: &Instruction{Source: ptx.Position{Line: line}, Width: width},
		Thread:      finding.Thread{Block: block}, Array: matrix, Address: matrix.Base + uint64(offset),
	}
}

func TestOutOfBoundsNamesTheElement(t *testing.T) {
	for _, c := range []struct {
		offset int64
		width  int
		want   string
	}{
		{136, 4, "reads A[34] (row 4, column 2), past the end of A, which has 32 elements (4×8)."},
		{120, 16, "reads A[30] (row 3, column 6), and its 16 bytes run past the end of A, which has 32 elements (4×8)."},
		{-4, 4, "reads A[-1] (row -1, column 7), before the start of A. The index is negative."},
		{4 * (1<<32 - 1), 4, "The index is -1, wrapped around because it is unsigned, as threadIdx and blockIdx are."},
	} {
		r := NewReport(row(1), row(32))
		r.OutOfBounds(loadOfMatrix(1, 0, c.offset, c.width))
		if got, _ := Merge([]*Report{r}, 0); len(got) != 1 || !strings.HasSuffix(got[0].Message, c.want) {
			t.Errorf("offset %d: got %+v, want %q", c.offset, got, c.want)
		}
	}
}

func summarize(reports []*Report, lastBlock int) (lines []string) {
	findings, _ := Merge(reports, lastBlock)
	for _, f := range findings {
		lines = append(lines, fmt.Sprintf("%s line %d block %d", f.Kind, f.Line, f.Thread.Block))
	}
	return lines
}

func TestMergeKeepsTheFirstBlockOfEachLine(t *testing.T) {
	a, b := NewReport(row(9), row(32)), NewReport(row(9), row(32))
	a.OutOfBounds(loadOfMatrix(1, 3, 128, 4))
	a.OutOfBounds(loadOfMatrix(2, 8, 128, 4)) // after the block that stopped the launch
	b.OutOfBounds(loadOfMatrix(1, 2, 128, 4))
	b.Misaligned(loadOfMatrix(3, 5, 2, 4))
	want := []string{"misaligned line 3 block 5", "out-of-bounds line 1 block 2"}
	for _, reports := range [][]*Report{{a, b}, {b, a}} {
		if got := summarize(reports, 5); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestMergeLimitsEachKind(t *testing.T) {
	r := NewReport(row(1), row(32))
	for line := range 2 * maxPerKind {
		r.OutOfBounds(loadOfMatrix(line+1, 0, 128, 4))
	}
	if got := summarize([]*Report{r}, 0); len(got) != maxPerKind {
		t.Errorf("got %q", got)
	}
}

func TestARaceExplainsAnUninitializedReadOfItsArray(t *testing.T) {
	h := play(t, Kernel{}, true, false, load(32, s0), store(0, s0, 1))
	for line, space := range []ptx.Space{ptx.Shared, ptx.Global} {
		e := &Event{Instruction: &Instruction{Source: ptx.Position{Line: 10 + line}, Width: 4, ElementBytes: 4}, Array: h.arrays[space]}
		h.report.Uninitialized(&Origin{Load: e}, Stored, e.Source, e.Thread)
	}
	want := []string{"race line 2 block 0", "uninitialized line 11 block 0"}
	if got := summarize([]*Report{h.report}, 0); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
