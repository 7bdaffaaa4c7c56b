package report

import (
	"bytes"
	"encoding/csv"
	"strconv"
	"strings"

	"warpstep/kernels/run"
	"warpstep/kernels/run/page"
)

// BenchCSV is a benchmark with a row for each result. What was not measured is left empty.
func BenchCSV(b *run.Benchmark) []byte {
	rows := [][]string{{
		"device", "date", "kernel", "variant", "tuned", "m", "n", "k", "verified",
		"tflops", "milliseconds", "spread", "error", "cublas_tflops", "cublas_spread", "cublas_error", "ratio",
	}}
	for _, s := range b.Results {
		row := []string{
			b.Device, b.Date, inert(s.Kernel), s.Variant, strconv.FormatBool(s.Tuned),
			strconv.Itoa(s.Size.At(0)), strconv.Itoa(s.Size.At(1)), strconv.Itoa(s.Size.At(2)), strconv.FormatBool(s.Verified),
		}
		row = append(row, figures(s.Verified, s.TFLOPS, s.Milliseconds, s.Spread, s.Error)...)
		rows = append(rows, append(row, figures(s.CublasTFLOPS > 0, s.CublasTFLOPS, s.CublasSpread, s.CublasError, s.Ratio())...))
	}
	var text bytes.Buffer
	_ = csv.NewWriter(&text).WriteAll(rows) // a buffer takes anything
	return text.Bytes()
}

func figures(measured bool, values ...float64) []string {
	cells := make([]string, len(values))
	for i, value := range values {
		if measured {
			cells[i] = strconv.FormatFloat(value, 'g', 6, 64)
		}
	}
	return cells
}

// inert keeps a spreadsheet from taking a path for a formula.
func inert(path string) string {
	if path = page.Safe(path); strings.IndexAny(strings.TrimSpace(path), "=+-@") == 0 {
		return "./" + path
	}
	return path
}
