package hybrid

import (
	_ "embed" // for Source
	"time"
)

// Line is one side's time: some that any share costs, and some for each column.
type Line struct{ FixedSeconds, ColumnSeconds float64 }

// At is the time for so many columns. A side with none does nothing.
func (l Line) At(columns int) time.Duration {
	if columns == 0 {
		return 0
	}
	return time.Duration((l.FixedSeconds + l.ColumnSeconds*float64(columns)) * float64(time.Second))
}

// Model predicts the time of each share of a product's columns.
type Model struct {
	Columns  int
	CPU, GPU Line
}

// Time is that of the slower side.
func (m Model) Time(gpuColumns int) time.Duration {
	return max(m.GPU.At(gpuColumns), m.CPU.At(m.Columns-gpuColumns))
}

// Granularity is the step between shares. It is a warp's width, which keeps the GPU's
// rows aligned, unless C is narrow.
func Granularity(columns int) int {
	if columns < 256 {
		return 1
	}
	return 32
}

// Best is the GPU's columns where the lines cross. If no side had a fixed cost,
// that would be a share of Q/(Q+1), for a GPU that is Q times as fast.
func (m Model) Best() int {
	best := m.Columns
	for columns := 0; columns < m.Columns; columns += Granularity(m.Columns) {
		if m.Time(columns) < m.Time(best) {
			best = columns
		}
	}
	return best
}

// Calibrate makes a model from four measurements: the GPU alone, and the CPU on
// the narrowest share, on an eighth, and on the share that those suggest. It also gives the first.
func Calibrate(columns int, measure func(gpuColumns int) (Times, error)) (m Model, alone Times, err error) {
	if alone, err = measure(columns); err != nil {
		return m, alone, err
	}
	growing := (alone.Copies + alone.Kernel).Seconds()
	m = Model{Columns: columns, GPU: Line{max(alone.Total.Seconds()-growing, 0), growing / float64(columns)}}

	granularity := Granularity(columns)
	narrow := columns - (columns-1)/granularity*granularity
	narrowest, err := measure(columns - narrow)
	// The CPU's rate depends on its share, so the last fit is where it matters.
	for try, gpuColumns := 0, columns*7/8/granularity*granularity; try < 2 && gpuColumns < columns && err == nil; try++ {
		var wide Times
		wide, err = measure(gpuColumns)
		m.CPU = fitLine(narrow, narrowest.CPU.Seconds(), columns-gpuColumns, wide.CPU.Seconds())
		if gpuColumns = m.Best(); columns-gpuColumns < 4*narrow {
			break // points so close together would give a wild slope
		}
	}
	return m, alone, err
}

// fitLine is the line through two points or, if noise makes that absurd, through 0 and the second.
func fitLine(narrow int, narrowSeconds float64, wide int, wideSeconds float64) Line {
	slope := (wideSeconds - narrowSeconds) / float64(wide-narrow)
	if fixed := wideSeconds - slope*float64(wide); wide > narrow && slope > 0 && fixed > 0 {
		return Line{fixed, slope}
	}
	return Line{0, wideSeconds / float64(wide)}
}

// Source is the text of a Node's work.
//
//go:embed hybrid.go
var Source string
