package gemm

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"warpstep/kernels/problem"
)

var signatures = map[string]problem.Signature{
	"float": Course(problem.Float), "double": Course(problem.Double), "half to float": Course(problem.Half), "bfloat16 to float": Course(problem.BFloat16),
	"half": scaled(problem.Half), "bfloat16": scaled(problem.BFloat16), "int": scaled(problem.Int), "no beta": bare(problem.Float, problem.Float), "int, no beta": bare(problem.Int, problem.Int),
}

var sizes = []Size{{1, 1, 1}, {3, 2, 2}, {7, 5, 33}, {20, 9, 1000}, {2, 2, 20_000}}

// everyProblem runs the test for each type at each size.
func everyProblem(t *testing.T, test func(*testing.T, *inputs)) {
	t.Helper()
	for name, signature := range signatures {
		for _, size := range sizes {
			t.Run(name+" "+size.Flag(), func(t *testing.T) { test(t, exact(size, signature)) })
		}
	}
}

func TestRightKernelsPassInAnyOrder(t *testing.T) {
	everyProblem(t, func(t *testing.T, p *inputs) {
		t.Helper()
		order := rand.New(rand.NewPCG(1, 2)).Perm(p.Size.K)
		// Tensor Cores truncate as they accumulate.
		for _, round := range []func(float64) float64{math.RoundToEven, math.Trunc} {
			outcome := judge(t, p, func(h *host) { h.accumulate(order, p.Signature.Element(C).Precision(), round) })
			if outcome.Mistake != nil {
				t.Error(outcome.Mistake.Message)
			}
		}
	})
}

// The worst order adds all the positive terms first.
func TestNoPartialSumCanRound(t *testing.T) {
	check := func(t *testing.T, p *inputs) {
		t.Helper()
		bits := min(p.Signature.Element(C).Precision(), max(p.Signature.Element(A).Precision(), problem.Float.Precision()))
		for row := range p.Size.M {
			_, magnitude := p.dot(row, row%p.Size.N)
			if units := (magnitude + 3*math.Abs(p.At(C, row, 0))) / (p.exact.unit * p.exact.unit); units > math.Ldexp(1, bits) {
				t.Errorf("row %d reaches %v units, which is over %d bits", row, units, bits)
			}
		}
	}
	everyProblem(t, check)
	check(t, exact(Size{1, 1, MaxSide}, Course(problem.Float)))
}

func TestOneBadElementFails(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow")
	}
	everyProblem(t, func(t *testing.T, p *inputs) {
		t.Helper()
		step := p.exact.unit * p.exact.unit * max(1, math.Abs(p.Alpha))
		faults := map[string]func(right, old float64) float64{
			"never written": func(_, old float64) float64 { return old },
			"wrong":         func(right, _ float64) float64 { return right + step },
		}
		if !p.integer(C) {
			faults["NaN"] = func(_, _ float64) float64 { return math.NaN() }
			faults["infinite"] = func(_, _ float64) float64 { return math.Inf(-1) }
		}
		for want, fault := range faults {
			outcome := judge(t, p, func(h *host) {
				h.spoil(func(row, column int, right, old float64) float64 {
					if row == h.M/2 && column == h.N/2 {
						return fault(right, old)
					}
					return right
				})
			})
			if outcome.Mistake == nil || !strings.Contains(outcome.Mistake.Message, want) {
				t.Errorf("%s: got %+v", want, outcome.Mistake)
			}
		}
	})
}

func TestNoElementIsRightBeforeItIsWritten(t *testing.T) {
	for name, signature := range signatures {
		for depth := 1; depth <= 4; depth++ {
			p := exact(Size{40, 40, depth}, signature)
			for i := range 40 * 40 {
				sum, _ := p.dot(i/40, i%40)
				for _, beta := range p.betas() {
					if old := p.At(C, i/40, i%40); p.Alpha*sum+beta*old == old {
						t.Fatalf("%s, K = %d: element %d starts at its result, %v", name, depth, i, old)
					}
				}
			}
		}
	}
}

func TestOneDroppedTermInOneElementFails(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow")
	}
	for _, name := range []string{"float", "double", "half to float", "int"} {
		for _, size := range append(sizes, Size{1, 1, 1 << 17}) {
			outcome := judge(t, exact(size, signatures[name]), func(h *host) {
				h.sum(func(row, column, k int) float64 {
					if row == h.M/2 && column == 0 && k == h.K/3 {
						return 0
					}
					return h.term(row, column, k)
				})
			})
			if outcome.Mistake == nil {
				t.Errorf("%s at %v passed", name, size)
			}
		}
	}
}

func TestLowerPrecisionFails(t *testing.T) {
	for name, bits := range map[string]int{"float": 11, "double": 24, "half to float": 8} {
		for _, size := range sizes {
			p := exact(size, signatures[name])
			for which, kernel := range map[string]func(*host){
				"A": func(h *host) {
					h.sum(func(i, j, k int) float64 { return shorten(h.a[i*h.K+k], bits, math.RoundToEven) * h.b[k*h.N+j] })
				},
				"B": func(h *host) {
					h.sum(func(i, j, k int) float64 { return h.a[i*h.K+k] * shorten(h.b[k*h.N+j], bits, math.RoundToEven) })
				},
			} {
				if judge(t, p, kernel).Mistake == nil {
					t.Errorf("%s at %v passed with %s cut to %d bits", name, size, which, bits)
				}
			}
		}
	}
}

func TestChangedInputFails(t *testing.T) {
	p := exact(Size{9, 7, 5}, Course(problem.Half))
	for want, change := range map[string]func(*host){
		"A[8][4]": func(h *host) { h.a[44] = 0 },
		"B[1][2]": func(h *host) { h.b[9] = math.NaN() },
	} {
		outcome := judge(t, p, func(h *host) { h.right(); change(h) })
		if outcome.Mistake == nil || !strings.Contains(outcome.Mistake.Message, want) {
			t.Errorf("want a change at %s, got %+v", want, outcome.Mistake)
		}
	}
}

func TestWithoutBetaBothFormsPassButNotAMixture(t *testing.T) {
	p := exact(Size{8, 6, 10}, bare(problem.Float, problem.Float))
	for beta, want := range []string{"C = A·B", "C += A·B"} {
		outcome := judge(t, p, func(h *host) { h.beta = float64(beta); h.right() })
		if outcome.Mistake != nil || outcome.Formula != want {
			t.Errorf("want %s, got %+v", want, outcome)
		}
	}
	mixed := judge(t, p, func(h *host) {
		h.spoil(func(row, _ int, right, old float64) float64 { return right + old*float64(row%2) })
	})
	if mixed.Mistake == nil {
		t.Error("a mixture passed")
	}
}

func TestRandomInputsAllowRoundingAndNoMore(t *testing.T) {
	for _, input := range []problem.Element{problem.Float, problem.Half, problem.BFloat16} {
		p := Problem.Instance(problem.SizeOf(30, 20, 500), Course(input), problem.Random, 1).Inputs.(*inputs)
		outcome := judge(t, p, func(h *host) { h.accumulate(rand.New(rand.NewPCG(1, 2)).Perm(h.K), 24, math.Trunc) })
		if outcome.Mistake != nil || outcome.Error == 0 || outcome.Error > 1e-5 {
			t.Errorf("%v: %+v", input, outcome)
		}
		for name, kernel := range map[string]func(*host){
			"one NaN":   func(h *host) { h.right(); h.c[333] = math.NaN() },
			"nothing":   func(*host) {},
			"no alpha":  func(h *host) { h.alpha = 1; h.right() },
			"a short K": func(h *host) { h.sum(func(i, j, k int) float64 { return h.term(i, j, k) * float64(min(k, 1)) }) },
		} {
			if judge(t, p, kernel).Mistake == nil {
				t.Errorf("%v: %s passed", input, name)
			}
		}
	}
}

func BenchmarkUploadAndVerify(b *testing.B) {
	for _, side := range []int{1024, 8192} {
		b.Run(fmt.Sprint(side), func(b *testing.B) {
			p := exact(Cube(side), Course(problem.Float))
			p.Alpha, p.Beta = 0, 1 // so that C is right as it stands
			o, _ := upload(b, p)
			for b.Loop() {
				must(b, o.Upload(b.Context()))
				if outcome, err := o.Verify(b.Context()); err != nil || outcome.Mistake != nil {
					b.Fatal(outcome, err)
				}
			}
		})
	}
}
