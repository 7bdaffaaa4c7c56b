package grade

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/x448/float16"

	"warpstep/kernels/problem"
)

// An output may depend on the kernels' results and still be the host's work, as when the host searches a graph
// and consults the degrees that a kernel counted. So samples of the output are looked for in what the host read
// back. We know neither its types nor its layout, and the host may convert it, so every usual reading is tried.

// readback is what the host read from an array that kernels had computed.
type readback struct {
	array            *trackedArray
	offset, launches int // launches is how many came before it
	data             []byte
}

// unlikeOutput sends a submission to review: the host may as well be decoding an unusual form of the result.
func unlikeOutput(caseName string) error {
	return fmt.Errorf("in the case “%s” the output is right, but it is not what the host reads back from the kernels, nor sums of that, so the host may have done the work", caseName)
}

const (
	maxSamples   = 16
	sampleLength = 16
	maxColumns   = 8 // a line with more numbers is a row of a matrix, and not a record
)

// answer is the numbers of a right output.
type answer struct {
	values    []float64
	columns   int // of a table, such as one with an index and a distance on each line; otherwise 1
	tolerance problem.Tolerance
}

// sample is a single number of a short output, or else numbers that follow each other in a column.
type sample struct {
	rows      []int // from the first
	values    []float64
	low, high int // the indices of the least and the greatest
	slack     float64
}

// samples leaves out what any array might match: zeros and ones alone, constants and indices.
func (a answer) samples() (samples []sample) {
	rows := len(a.values) / a.columns
	if rows < sampleLength {
		for i := 0; i < len(a.values); i += 1 + len(a.values)/maxSamples {
			if v := a.values[i]; v != 0 && math.Abs(v) != 1 { // the relative bound covers the host's own rounding
				samples = append(samples, sample{rows: []int{0}, values: []float64{v}, slack: a.tolerance.Absolute + max(a.tolerance.Relative, 1e-4)*math.Abs(v)})
			}
		}
		return samples
	}
	// The extremes may be sentinels, such as -1 for a vertex that is not reached, and kernels may use others.
	// So they are skipped, unless nothing else varies, as in a mask.
	extremes := []float64{slices.Min(a.values), slices.Max(a.values)}
	for n := range maxSamples {
		column := a.values[n*(rows-sampleLength)/maxSamples*a.columns+n%a.columns:]
		s := sampleOf(column, a.columns, extremes)
		if s.slack == 0 {
			s = sampleOf(column, a.columns, nil)
		}
		if s.slack > 0 && !s.isRamp() {
			samples = append(samples, s)
		}
	}
	return samples
}

// sampleOf goes on for longer where values repeat, since those match by chance more often. It has no slack if it is short or constant.
func sampleOf(values []float64, stride int, skipped []float64) (s sample) {
	for i, changes := 0, 0; i < len(values) && changes < sampleLength && len(s.rows) < 4*sampleLength; i += stride {
		if !slices.Contains(skipped, values[i]) {
			changes += oneIf(len(s.values) == 0 || values[i] != s.values[len(s.values)-1])
			s.rows, s.values = append(s.rows, i/stride), append(s.values, values[i])
		}
	}
	if len(s.rows) >= sampleLength/2 {
		s.low, s.high = slices.Index(s.values, slices.Min(s.values)), slices.Index(s.values, slices.Max(s.values))
		s.slack = (s.values[s.high] - s.values[s.low]) / 64 // for rounding, in print or to a narrower type
	}
	return s
}

func (s *sample) isRamp() bool {
	ramp := make([]float64, s.rows[len(s.rows)-1]+1)
	for i := range ramp {
		ramp[i] = float64(i)
	}
	return s.matches(ramp, 1)
}

// matches allows a longer sample any scale and offset.
func (s *sample) matches(array []float64, stride int) bool {
	if len(s.rows) == 1 {
		return math.Abs(array[0]-s.values[0]) <= s.slack
	}
	low := array[stride*s.rows[s.low]]
	scale := (s.values[s.high] - s.values[s.low]) / (array[stride*s.rows[s.high]] - low)
	for i, row := range s.rows {
		if !(math.Abs((array[stride*row]-low)*scale+s.values[s.low]-s.values[i]) <= s.slack) { // NaN matches nothing
			return false
		}
	}
	return true
}

// isIn tries each stride that an array of records with so many fields, or one of padding more, may have.
func (s *sample) isIn(array []float64, fields int) bool {
	for stride := 1; stride <= fields+1; stride++ {
		for start := range len(array) - stride*s.rows[len(s.rows)-1] {
			if s.matches(array[start:], stride) {
				return true
			}
		}
	}
	return false
}

// foundPercent is how many of the answer's samples are in what the host read back: 100 if it has none. The search stops at enough.
func (d *originDevice) foundPercent(a answer, enough int) int {
	missing := a.samples()
	total := len(missing)
	if total == 0 {
		return 100
	}
	found := func() int { return 100 * (total - len(missing)) / total }
	for r := range d.readings(len(a.values), len(missing[0].rows) == 1) {
		if missing = slices.DeleteFunc(missing, func(s sample) bool { return s.isIn(r, a.columns) }); found() >= enough {
			break
		}
	}
	return found()
}

type elementType struct {
	bytes  int
	decode func([]byte) float64
}

// decodeAll stops where the longest answer does.
func (t elementType) decodeAll(data []byte) []float64 {
	array := make([]float64, min(len(data)/t.bytes, maxAnswerNumbers))
	for i := range array {
		array[i] = t.decode(data[i*t.bytes:])
	}
	return array
}

// elementTypes has the likeliest first.
var elementTypes = []elementType{
	{4, func(b []byte) float64 { return float64(math.Float32frombits(binary.LittleEndian.Uint32(b))) }},
	{4, func(b []byte) float64 { return float64(int32(binary.LittleEndian.Uint32(b))) }},
	{4, func(b []byte) float64 { return float64(binary.LittleEndian.Uint32(b)) }},
	{8, func(b []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(b)) }},
	{8, func(b []byte) float64 { return float64(int64(binary.LittleEndian.Uint64(b))) }},
	{1, func(b []byte) float64 { return float64(b[0]) }},
	{2, func(b []byte) float64 { return float64(binary.LittleEndian.Uint16(b)) }},
	{2, func(b []byte) float64 { return float64(int16(binary.LittleEndian.Uint16(b))) }},
	{2, func(b []byte) float64 { return float64(float16.Frombits(binary.LittleEndian.Uint16(b)).Float32()) }},
}

// readings are the readbacks as arrays of each type, and what the host may make of those, for an answer of so many
// numbers. For single ones there are no narrow types, which hold any small number by chance.
func (d *originDevice) readings(numbers int, single bool) iter.Seq[[]float64] {
	return func(yield func([]float64) bool) {
		if !yield(d.printedNumbers) {
			return
		}
		contents := d.contentsRead()
		for _, t := range elementTypes {
			if single && t.bytes < 4 {
				continue
			}
			for _, data := range contents {
				if array := t.decodeAll(data); !yield(array) || !yieldSums(array, numbers, yield) {
					return
				}
			}
			if !single && !yield(d.frontierLevels(numbers, t)) {
				return
			}
		}
	}
}

// contentsRead gives each array as the host last saw it. If it read one more than once, as it does
// a buffer that is reused for each chunk, all of those reads in a row follow.
func (d *originDevice) contentsRead() [][]byte {
	var latest, joined [][]byte
	for _, a := range slices.Backward(d.arrays) {
		var last, all []byte
		for _, r := range d.readbacks {
			if r.array == a {
				last, all = append(last, make([]byte, max(0, r.offset+len(r.data)-len(last)))...), append(all, r.data...)
				copy(last[r.offset:], r.data)
			}
		}
		if latest = append(latest, last); len(all) != len(last) {
			joined = append(joined, all)
		}
	}
	return slices.DeleteFunc(append(latest, joined...), func(data []byte) bool { return data == nil })
}

// yieldSums takes the array for partial sums of about so many results, stored block by block or result by result.
func yieldSums(array []float64, numbers int, yield func([]float64) bool) bool {
	for results := max(1, numbers/(2*maxColumns)); results <= min(numbers, len(array)/2); results++ {
		if len(array)%results != 0 {
			continue
		}
		parts := len(array) / results
		for _, stride := range [][2]int{{1, results}, {parts, 1}} {
			totals := make([]float64, results)
			for i := range totals {
				for part := range parts {
					totals[i] += array[i*stride[0]+part*stride[1]]
				}
			}
			if !yield(totals) {
				return false
			}
		}
	}
	return true
}

// frontierLevels takes the arrays for queues of indices, and gives for each index the launch after which the host first read it.
func (d *originDevice) frontierLevels(indices int, t elementType) []float64 {
	levels := make([]float64, indices)
	for _, r := range d.readbacks {
		if r.array.bytes < minCopyBytes { // a counter
			continue
		}
		for _, index := range t.decodeAll(r.data) {
			if index >= 0 && index < float64(indices) {
				levels[int(index)] = cmp.Or(levels[int(index)], float64(r.launches))
			}
		}
	}
	return levels
}
