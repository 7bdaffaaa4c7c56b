package problem

import "warpstep/sim/finding"

// Outcome is the verdict on a result.
type Outcome struct {
	// Formula is what the kernel computed or, if it is wrong, came closest to.
	Formula string
	// Method says how the result was judged.
	Method string
	// Error is the largest among the sampled elements, relative to the sum of its terms' magnitudes.
	Error float64
	// Mistake is nil when the result is right.
	Mistake *Mistake
}

// Mistake describes a wrong result.
type Mistake struct {
	finding.Finding
	// Place is the message without its cause, for when another finding gives that.
	Place string
	Map   *Map // nil when it is an input that is wrong, or the output is one element
	// Explained is set when a cause reproduces the wrong values. It is a Slip if
	// no kernel would do that on purpose, as one might scale or transpose.
	Explained, Slip bool
	// Unwritten is set when some of the output was never written.
	Unwritten bool
	// Written, when set, is the corner of the output outside which nothing was written.
	Written *Extent
}

// Extent is a number of rows and of columns.
type Extent struct{ Rows, Columns int }

// State is what became of an element of the output. Its value is the mark on a Map.
type State byte

// The states, from best to worst.
const (
	Right     State = '.'
	Wrong     State = 'x'
	Unwritten State = 'o'
	NotFinite State = 'n'
)

// Map is a picture of the output. Each mark stands for a patch of elements, and is the
// State of one that is not right, if there is any.
type Map struct {
	Rows           []string `json:"rows"`
	RowsPerMark    int      `json:"rows_per_mark"`
	ColumnsPerMark int      `json:"columns_per_mark"`
	Sampled        bool     `json:"sampled"` // only some elements of each patch were looked at
}
