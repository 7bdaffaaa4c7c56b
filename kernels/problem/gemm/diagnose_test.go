package gemm

import (
	"math"
	"slices"
	"strings"
	"testing"

	"warpstep/kernels/problem"
)

// skip is a kernel that leaves some elements alone.
func skip(where func(row, column int) bool) func(*host) {
	return func(h *host) {
		h.spoil(func(row, column int, right, old float64) float64 {
			if where(row, column) {
				return old
			}
			return right
		})
	}
}

// only is a kernel that adds only some terms.
func only(keep func(k int) bool) func(*host) {
	return func(h *host) {
		h.sum(func(i, j, k int) float64 {
			if keep(k) {
				return h.term(i, j, k)
			}
			return 0
		})
	}
}

func TestWrongResultsAreNamed(t *testing.T) {
	odd, square := Size{50, 34, 40}, Cube(24)
	rising := func(h *host) []int { return problem.Spread(h.K, h.K, 0) }
	for _, c := range []struct {
		want   string
		size   Size
		kernel func(*host)
	}{
		{"All of C was never written", odd, func(*host) {}},
		{"The last 2 rows and columns of C were never written", odd, skip(func(i, j int) bool { return i >= 48 || j >= 32 })},
		{"The last row of C was never", odd, skip(func(i, _ int) bool { return i == 49 })},
		{"The last 18 rows and the last column", odd, skip(func(i, j int) bool { return i >= 32 || j == 33 })},
		{"All of C but its top left 16×16 was never", odd, skip(func(i, j int) bool { return i >= 16 || j >= 16 })},
		{"all in columns 2 to 3 of every 4, were never", odd, skip(func(_, j int) bool { return j%4 >= 2 })},
		{"all in row 0, were never", odd, skip(func(i, _ int) bool { return i == 0 })},
		{"only at the edges", odd, skip(func(i, j int) bool { return i >= 48 && j < 20 || j == 33 })},
		{"ignores beta: it overwrites", odd, func(h *host) { h.beta = 0; h.right() }},
		{"ignores beta: it adds", odd, func(h *host) { h.beta = 1; h.right() }},
		{"ignores alpha.", odd, func(h *host) { h.alpha = 1; h.right() }},
		{"wrong way round", odd, func(h *host) { h.alpha, h.beta = h.beta, h.alpha; h.right() }},
		{"computes 2·A·B -1.5·C", odd, func(h *host) { h.alpha = 2; h.right() }},
		{"stop after 32 of K's 40", odd, only(func(k int) bool { return k < 32 })},
		{"only those from k = 32 on", odd, only(func(k int) bool { return k >= 32 })},
		{"that of k = 7", odd, only(func(k int) bool { return k != 7 })},
		{"only 15 of every 16", odd, only(func(k int) bool { return k%16 < 15 })},
		{"A is indexed with the wrong stride, as by A[row * N + k]", odd, func(h *host) {
			h.sum(func(i, j, k int) float64 { return h.a[i*h.N+k] * h.b[k*h.N+j] })
		}},
		{"B is transposed, as by B[col * K + k]", odd, func(h *host) {
			h.sum(func(i, j, k int) float64 { return h.a[i*h.K+k] * h.b[j*h.K+k] })
		}},
		{"C is transposed", odd, func(h *host) {
			h.sum(func(i, j, k int) float64 { return h.term((i*h.N+j)%h.M, (i*h.N+j)/h.M, k) })
		}},
		{"C is transposed", square, func(h *host) { h.sum(func(i, j, k int) float64 { return h.term(j, i, k) }) }},
		{"column-major", square, func(h *host) { h.a, h.b = h.b, h.a; h.right(); h.a, h.b = h.b, h.a }},
		{"each product is rounded to half", odd, func(h *host) {
			h.sum(func(i, j, k int) float64 { return shorten(h.term(i, j, k), 11, math.RoundToEven) })
		}},
		{"A and B are rounded to half (or TF32)", odd, func(h *host) {
			h.sum(func(i, j, k int) float64 {
				return shorten(h.a[i*h.K+k], 11, math.Round) * shorten(h.b[k*h.N+j], 11, math.Round)
			})
		}},
		{"K = 40 in tiles of 16", odd, func(h *host) {
			h.sum(func(i, j, k int) float64 { return h.term(i, j, k) * float64(1+k/24-k/32) })
		}},
		{"never moves along A and B: every iteration uses the first tile, k = 0 to 7", odd, func(h *host) {
			h.sum(func(i, j, k int) float64 { return h.term(i, j, k%8) })
		}},
		{"never moves along B", odd, func(h *host) {
			h.sum(func(i, j, k int) float64 { return h.a[i*h.K+k] * h.b[k%8*h.N+j] })
		}},
		{"by beta in every iteration", odd, func(h *host) {
			h.spoil(func(i, j int, _, c float64) float64 {
				for k := range h.K {
					c = h.alpha*h.term(i, j, k) + h.beta*c
				}
				return c
			})
		}},
		{"Precision is lost", odd, func(h *host) { h.accumulate(rising(h), 11, math.RoundToEven) }},
		{"as if kept in an int", odd, func(h *host) { h.sum(func(i, j, k int) float64 { return math.Trunc(h.term(i, j, k)) }) }},
	} {
		mistake := judge(t, exact(c.size, Course(problem.Float)), c.kernel).Mistake
		if mistake == nil || !strings.Contains(mistake.Message, c.want) {
			t.Errorf("want %q, got %+v", c.want, mistake)
		}
	}
}

func TestAnUnknownCauseIsNotGuessed(t *testing.T) {
	mistake := judge(t, exact(Size{20, 20, 20}, Course(problem.Float)), func(h *host) {
		h.sum(func(i, j, k int) float64 { return h.a[i*h.K+k] * h.b[(k*7+3)%h.K*h.N+j] })
	}).Mistake
	if mistake.Fix != "" || strings.Count(mistake.Message, ". ") != 0 {
		t.Errorf("got %q with the fix %q", mistake.Message, mistake.Fix)
	}
}

func TestWholeNumbersFarFromTheSumAreNoLostPrecision(t *testing.T) {
	mistake := judge(t, exact(Cube(20), Course(problem.Float)), func(h *host) {
		h.sum(func(i, j, _ int) float64 { return float64(i - j) })
	}).Mistake
	if strings.Contains(mistake.Message, "Precision") {
		t.Error(mistake.Message)
	}
}

func TestMap(t *testing.T) {
	mistake := judge(t, exact(Size{3, 4, 5}, Course(problem.Float)), func(h *host) {
		skip(func(_, j int) bool { return j == 3 })(h)
		h.c[0], h.c[5] = math.NaN(), 1e9
	}).Mistake
	if want := []string{"n..o", ".x.o", "...o"}; !slices.Equal(mistake.Map.Rows, want) {
		t.Errorf("got %q, want %q", mistake.Map.Rows, want)
	}
}

func TestALargeResultIsSurveyedWithoutMissingItsOneWrongElement(t *testing.T) {
	mistake := judge(t, exact(Size{1500, 1500, 2}, Course(problem.Float)), func(h *host) { h.right(); h.c[701*1500+333]++ }).Mistake
	if mistake == nil || !mistake.Map.Sampled || !strings.Contains(mistake.Message, "C[701][333]") {
		t.Errorf("got %+v", mistake)
	}
}
