package alu

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/x448/float16"
)

// What each instruction computes is tested against the H100, in kernels/internal/conformance.

func decodeName(name string, sources int) (Op, error) {
	parts := strings.Split(name, ".")
	return Decode(parts[0], parts[1:], sources)
}

func TestDecodeAcceptsAllAndNothingAllocates(t *testing.T) {
	for name, listed := range All() {
		op, err := decodeName(name, len(listed.Sources))
		if err != nil || op.Result != listed.Result {
			t.Fatalf("%s: result %v, error %v", name, op.Result, err)
		}
		if n := testing.AllocsPerRun(1, func() { op.Eval(0x3c01, 3, 1, 1) }); n != 0 {
			t.Errorf("%s allocates", name)
		}
	}
}

func TestDecodeTakesModifiersInAnyOrder(t *testing.T) {
	for name, sources := range map[string]int{"mul.ftz.rn.f32": 2, "cvt.s32.f32.rzi": 1, "setp.and.lt.s32": 3} {
		if _, err := decodeName(name, sources); err != nil {
			t.Error(err)
		}
	}
}

func TestDecodeRefuses(t *testing.T) {
	for name, sources := range map[string]int{
		"": 0, "add": 2, "vadd.s32.s32.s32": 2, "add.s32": 3, "add.s32.s32": 2, "add.ftz.s32": 2, "add.rn.rz.f32": 2,
		"add.rn.rn.f32": 2, "add.oob.f32": 2, "add..f32": 2, "fma.f32": 3, "cvt.f32": 1, "cvt.f32.s32": 1,
		"cvt.rn.s32.f32": 1, "cvt.sat.s32.s16": 1, "setp.lt.s32": 3, "setp.lt.b32": 2, "min.f32": -1,
	} {
		if _, err := decodeName(name, sources); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%q with %d sources: error %v", name, sources, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add("cvt.rn.relu.f16x2.f32", 2, uint64(1), uint64(1<<63))
	f.Add("bfe.s64", 3, uint64(255), uint64(255))
	all := All()
	f.Fuzz(func(t *testing.T, name string, sources int, a, b uint64) {
		op, err := decodeName(name, sources)
		if err != nil {
			if listed, ok := all[name]; ok && len(listed.Sources) == sources {
				t.Fatal(err)
			}
			return
		}
		op.Eval(a, b, a^b, b)
	})
}

func TestFMA32RoundsOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1)) //nolint:gosec // It must repeat.
	// A product just short of half of c's last place makes a tie in float64.
	traps := 0
	for range 20_000 {
		nudge := float32(r.IntN(200)) * 0x1p-23
		c := math.Float32frombits(r.Uint32() &^ (1 << 30) >> r.IntN(12))
		lastPlace := math.Float32frombits(math.Float32bits(c)+1) - c
		a, b := (1+nudge)*0x1p-60, (1-nudge)*(lastPlace*0x1p59)

		exact := new(big.Float).SetPrec(600).SetFloat64(float64(a) * float64(b))
		want, _ := exact.Add(exact, big.NewFloat(float64(c))).Float32()
		if got := FMA32(a, b, c); got != want {
			t.Fatalf("FMA32(%x, %x, %x) = %x, want %x", a, b, c, got, want)
		}
		if float32(float64(a)*float64(b)+float64(c)) != want {
			traps++
		}
	}
	if traps < 1000 {
		t.Errorf("only %d cases would catch rounding twice", traps)
	}
}

func TestFromHalf(t *testing.T) {
	for h := range 1 << 16 {
		got, want := FromHalf(uint16(h)), float16.Frombits(uint16(h))
		if math.Float32bits(got) != math.Float32bits(want.Float32()) && (!want.IsNaN() || !math.IsNaN(float64(got))) {
			t.Fatalf("FromHalf(%#x) = %v, want %v", h, got, want)
		}
	}
}

func BenchmarkFMA32(b *testing.B) {
	var x, sums [32]float32
	for i := range x {
		x[i] = 1 / float32(3+2*i)
	}
	for b.Loop() {
		for i := range sums {
			sums[i] = FMA32(x[i], 0.7, sums[i])
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(32*b.N), "ns/lane")
}

func BenchmarkEval(b *testing.B) {
	all := All()
	for _, name := range []string{"mad.lo.s32", "setp.lt.s32", "add.f32", "fma.rn.f32", "fma.rm.f32", "fma.rn.f64", "fma.rn.f16x2", "cvt.rn.f16.f32", "ex2.approx.ftz.f32"} {
		op := all[name]
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				op.Eval(0x3f9e3651, 0x3e1a3b77, 0x40213c09, 0)
			}
		})
	}
}
