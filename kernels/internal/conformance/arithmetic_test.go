package conformance

import (
	"math"
	"slices"
	"strings"
	"testing"

	"warpstep/sim/alutest"
)

const arithmetic = "arithmetic"

func TestRecordArithmetic(t *testing.T) {
	card := openGPU(t)
	r := recording{Device: card.Properties().Name}
	for _, b := range batches() {
		for i, values := range b.run(t, card, operands(inputs(b.ops[0]), b.recordedCases())) {
			r.Outcomes = append(r.Outcomes, outcome{Name: b.names[i], Values: values})
		}
	}
	if *record {
		r.save(t, arithmetic)
	}
}

// TestArithmeticOnGPU tries far more operands than the recording has room for.
func TestArithmeticOnGPU(t *testing.T) {
	card := openGPU(t)
	for _, b := range batches() {
		t.Run(b.names[0], func(t *testing.T) {
			columns := operands(inputs(b.ops[0]), 1<<14)
			b.compare(t, columns, b.evaluate(columns), b.run(t, card, columns))
		})
	}
}

// TestArithmetic fails for any instruction that is decoded but not recorded.
func TestArithmetic(t *testing.T) {
	recorded := map[string][]uint64{}
	for _, o := range loadRecording(t, arithmetic).Outcomes {
		recorded[o.Name] = o.Values
	}
	for _, b := range batches() {
		t.Run(b.names[0], func(t *testing.T) {
			var want [][]uint64
			for _, name := range b.names {
				if recorded[name] == nil {
					t.Fatalf("%s is not in the recording", name)
				}
				want = append(want, recorded[name])
			}
			columns := operands(inputs(b.ops[0]), b.recordedCases())
			b.compare(t, columns, b.evaluate(columns), want)
		})
	}
}

func (b *batch) compare(t *testing.T, columns, got, want [][]uint64) {
	t.Helper()
	const shown = 4
	for i, name := range b.names {
		agree, wrong := agreement(name, b.ops[i]), 0
		for n := range want[i] {
			if got[i][n] == want[i][n] || agree(got[i][n], want[i][n]) {
				continue
			}
			if wrong++; wrong <= shown {
				var in []uint64
				for _, column := range columns {
					in = append(in, column[n%len(column)])
				}
				t.Errorf("%s %x: result %d is %x, but %x on the GPU", name, in, n/len(columns[0]), got[i][n], want[i][n])
			}
		}
		if wrong > shown {
			t.Errorf("%s: %d of %d differ", name, wrong, len(want[i]))
		}
	}
}

// tolerance admits an error of so many units in the last place, or an absolute one.
type tolerance struct {
	ulps     uint64
	absolute float64
	anyNaN   bool
}

func (tol tolerance) admits(e encoding, got, want uint64) bool {
	x, y := e.value(got), e.value(want)
	if math.IsNaN(x) || math.IsNaN(y) {
		return got == want || tol.anyNaN && math.IsNaN(x) && math.IsNaN(y)
	}
	return max(got, want)-min(got, want) <= tol.ulps || math.Abs(x-y) <= tol.absolute
}

// approximations holds the errors that PTX's manual allows, by mnemonic and type.
var approximations = map[string]tolerance{
	"rcp.f32": {ulps: 1}, "sqrt.f32": {ulps: 1}, "rsqrt.f32": {ulps: 2}, "div.f32": {ulps: 2}, "ex2.f32": {ulps: 2},
	"sin.f32": {absolute: 0x1p-20}, "cos.f32": {absolute: 0x1p-20}, "lg2.f32": {ulps: 2, absolute: 0x1p-22},
	"tanh.f32": {ulps: 1 << 12},
	"ex2.f16":  {ulps: 1}, "ex2.bf16": {ulps: 1}, "tanh.f16": {ulps: 1}, "tanh.bf16": {ulps: 1},
	"rsqrt.f64": {ulps: 1}, "rcp.ftz.f64": {ulps: 1 << 32}, "rsqrt.ftz.f64": {ulps: 1 << 32},
}

// agreement says whether two results that differ are both right.
func agreement(name string, op alutest.Op) func(got, want uint64) bool {
	parts := strings.Split(name, ".")
	if !slices.Contains(parts, "approx") && !slices.Contains(parts, "full") {
		return func(_, _ uint64) bool { return false }
	}
	tol, found := approximations[parts[0]+"."+strings.Join(parts[2:], ".")]
	if !found {
		tol = approximations[parts[0]+"."+strings.TrimSuffix(parts[len(parts)-1], "x2")]
	}
	e := encodings[op.Result]
	return func(got, want uint64) bool {
		return tol.admits(e, got&ones(e.bits), want&ones(e.bits)) && tol.admits(e, got>>e.bits, want>>e.bits)
	}
}
