package patterns

import (
	"slices"
	"strings"
	"testing"

	"github.com/x448/float16"

	"warpstep/kernels/problem"
	"warpstep/sim"
	"warpstep/sim/card"
)

// verdict stores what a function makes of the input, and gives the mistake's message, or "".
func verdict(t *testing.T, element problem.Element, length int, solve func([]float64) float64) string {
	t.Helper()
	simulator := sim.New(card.H100())
	defer simulator.Close()
	o, err := Reduce.Instance(problem.SizeOf(length), Reduce.Signature(element), problem.Exact, 1).Place(simulator)
	if err != nil {
		t.Fatal(err)
	}
	if err := o.Upload(t.Context()); err != nil {
		t.Fatal(err)
	}
	values, result := make([]float64, length), make([]byte, element.Bytes())
	o.Fill(values, o.Array("in").Arg, 0, 0)
	element.Encode(result, []float64{solve(values)})
	if err := simulator.Write(o.Array("out").At, result); err != nil {
		t.Fatal(err)
	}
	outcome, err := o.Verify(t.Context())
	if err != nil {
		t.Fatal(err)
	} else if outcome.Mistake == nil {
		return ""
	}
	return outcome.Mistake.Message
}

func serial[T float32 | float64 | int32](values []float64) float64 {
	var sum T
	for _, value := range values {
		sum += T(value)
	}
	return float64(sum)
}

func tree(values []float64) float64 {
	if len(values) == 1 {
		return values[0]
	}
	return float64(float32(tree(values[:len(values)/2])) + float32(tree(values[len(values)/2:])))
}

// The last length is more than half of what a float can count, so most of its elements are zero.
var lengths = []int{1, 100, 2049, 1_100_003, 9_000_001}

func TestAnyOrderOfSummingPasses(t *testing.T) {
	backwards := func(values []float64) float64 { slices.Reverse(values); return serial[float32](values) }
	for _, length := range lengths {
		if testing.Short() && length > 1<<20 {
			break
		}
		for name, message := range map[string]string{
			"float": verdict(t, problem.Float, length, serial[float32]), "backwards": verdict(t, problem.Float, length, backwards),
			"tree": verdict(t, problem.Float, length, tree), "double": verdict(t, problem.Double, length, serial[float64]),
			"int": verdict(t, problem.Int, length, serial[int32]),
		} {
			if message != "" {
				t.Errorf("%s, n = %d: %s", name, length, message)
			}
		}
	}
}

func TestMistakesFail(t *testing.T) {
	for _, mistake := range []struct {
		name, says string
		solve      func([]float64) float64
	}{
		{"nothing stored", "nothing was added", func([]float64) float64 { return 0 }},
		{"first dropped", "should be", func(v []float64) float64 { return serial[float32](v[1:]) }},
		{"last dropped", "should be", func(v []float64) float64 { return serial[float32](v[:len(v)-1]) }},
		{"last twice", "added twice", func(v []float64) float64 { return serial[float32](append(v, v[len(v)-1])) }},
		{"one block", "only the first 64 of", func(v []float64) float64 { return serial[float32](v[:64]) }},
		{"half", "NaN or infinite", func(v []float64) float64 { return float64(float16.Fromfloat32(float32(tree(v))).Float32()) }},
	} {
		for _, length := range lengths[1:] {
			if testing.Short() && length > 1<<20 {
				break
			}
			if message := verdict(t, problem.Float, length, mistake.solve); !strings.Contains(message, mistake.says) {
				t.Errorf("%s, n = %d: %q does not say %q", mistake.name, length, message, mistake.says)
			}
		}
	}
}
