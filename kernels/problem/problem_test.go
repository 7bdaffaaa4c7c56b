package problem_test

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"warpstep/kernels/problem"
	"warpstep/sim"
	"warpstep/sim/card"
)

// volume is a problem with a three-dimensional array, whose elements are their own indices.
var volume = &problem.Problem{
	Name: "volume", Dimensions: []problem.Role{"nz", "ny", "nx"}, MaxExtent: 1 << 20, Cases: []problem.Size{problem.SizeOf(2, 3, 5)},
	Arrays:   []problem.Array{{Role: "v", Shape: problem.Size.Extents, Output: true}},
	Generate: func(in *problem.Instance) problem.Inputs { return indices{columns: in.Size.At(2)} },
}

type indices struct {
	problem.Inputs
	columns int
}

func (d indices) Fill(values []float64, _ problem.Arg, row, column int) {
	for i := range values {
		values[i] = float64(row*d.columns + column + i)
	}
}

func TestSizes(t *testing.T) {
	for text, want := range map[string]string{
		"2x3x5": "2×3×5", " 2 X 3 × 5": "2×3×5", "7": "7×7×7", "7³": "7×7×7", //nolint:gocritic // the space is as typed
		"2x3": "write nzxnyxnx, such as 2x3x5", "0x1x1": "nz must be from 1", "0": "at least 1", "-1": "not a size", "2x": "not a size",
		"2097152x1x1": "from 1 to 1048576", "99999999999999999999": "from 1 to 1048576", "2048": "at most 2147483647 elements",
	} {
		size, err := problem.ParseSize(text)
		if err == nil {
			size, err = volume.Fit(size)
		}
		if err == nil && size.String() != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, %v; want %q", text, size, err, want)
		}
	}
}

func TestEveryElementTypeKeepsItsValues(t *testing.T) {
	for element := range problem.Long + 1 {
		want := []float64{0, 1, -3, float64(int64(1)<<element.Precision() - 1)}
		data, got := make([]byte, len(want)*element.Bytes()), make([]float64, len(want))
		element.Encode(data, want)
		if element.Decode(got, data); !slices.Equal(got, want) {
			t.Errorf("%v: got %v, want %v", element, got, want)
		}
	}
}

// The rows are longer than the pieces in which arrays are generated, and no multiple of them.
func TestArraysAreRowMajor(t *testing.T) {
	simulator := sim.New(card.H100())
	defer simulator.Close()
	signature := problem.Plain(problem.Arg{Role: "nx", Element: problem.Long}, problem.Arg{Role: "v", Pointer: true, Element: problem.Int})
	o, err := volume.Instance(problem.SizeOf(2, 3, 5001), signature, problem.Exact, 1).Place(simulator)
	if err != nil {
		t.Fatal(err)
	}
	if err := o.Upload(t.Context()); err != nil {
		t.Fatal(err)
	}
	all, err := o.ReadOutput(0, 0, 2*3*5001)
	for i, value := range all {
		if err != nil || value != float64(i) {
			t.Fatalf("element %d is %v: %v", i, value, err)
		}
	}
	args := o.Args()
	if nx, at := binary.LittleEndian.Uint64(args[0]), binary.LittleEndian.Uint64(args[1]); nx != 5001 || at != uint64(o.Array("v").At) {
		t.Errorf("the arguments are %d and %#x", nx, at)
	}
}
