package run

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"warpstep/kernels/problem/gemm"
	"warpstep/sim/arith"
	"warpstep/sim/finding"
)

// blameLaunch looks for a finding's cause in how the grid and the kernel fit together.
func (r *running) blameLaunch(ctx context.Context, f *finding.Finding) bool {
	first := r.job.plan[0]
	var ignored []string
	for axis, blocks := range []int{first.Grid.X, first.Grid.Y, first.Grid.Z} {
		if name := "xyz"[axis : axis+1]; blocks > 1 && !r.job.Mentions(first.Kernel, "%ctaid."+name, "%cluster") {
			ignored = append(ignored, "blockIdx."+name)
		}
	}
	// Blocks that store the same values do not race, and only leave the rest of C unwritten.
	overlaps := f.Kind == finding.Race && f.Element != nil && f.Element.Array == string(gemm.C) ||
		f.Kind == finding.WrongResult && r.outcome.Mistake.Written != nil
	if overlaps && len(ignored) > 0 {
		f.Message += " The kernel never uses " + strings.Join(ignored, " or ") + ", so different blocks do the same work."
		f.Fix = "Add each block's offset to its threads' indices: row = blockIdx.y * blockDim.y + threadIdx.y, and the same with x for the column."
		return true
	}
	return (f.Kind == finding.WrongResult || f.Kind == finding.OutOfBounds) && r.blameSwappedGrid(ctx, f) ||
		f.Kind == finding.WrongResult && r.blameShortGrid(ctx, f)
}

// tryGrid runs the problem on another grid. It gives nil unless all of C is then written.
func (r *running) tryGrid(ctx context.Context, x, y int) *gemm.Outcome {
	other := r.job
	other.plan = slices.Clone(r.job.plan)
	other.plan[0].Grid.X, other.plan[0].Grid.Y = x, y
	if outcome := r.try(ctx, other); outcome != nil && (outcome.Mistake == nil || !outcome.Mistake.Unwritten && outcome.Mistake.Map != nil) {
		return outcome
	}
	return nil
}

// blameSwappedGrid holds for a kernel that has another mistake too, if the swap is what lets it write all of C.
func (r *running) blameSwappedGrid(ctx context.Context, f *finding.Finding) bool {
	grid, unwritten := r.job.plan[0].Grid, r.outcome != nil && r.outcome.Mistake != nil && r.outcome.Mistake.Unwritten
	if grid.X == grid.Y {
		return false
	}
	outcome := r.tryGrid(ctx, grid.Y, grid.X)
	if outcome == nil || outcome.Mistake != nil && !unwritten {
		return false
	}
	then := "the kernel is right"
	if outcome.Mistake != nil {
		then = "all of C is written"
	}
	f.Message += fmt.Sprintf(" The grid's x and y are swapped: it is %d×%d blocks, and %s with %[2]d×%[1]d.", grid.X, grid.Y, then)
	f.Fix = withRemaining("Exchange the grid's first two extents. Each must cover the side of C that its blockIdx steps along.", outcome)
	return true
}

// withRemaining adds the fix for what a right grid still leaves wrong.
func withRemaining(fix string, outcome *gemm.Outcome) string {
	if outcome.Mistake == nil {
		return fix
	}
	return strings.TrimSpace(fix + " Some of C is then still wrong. " + outcome.Mistake.Fix)
}

// blameShortGrid holds if each block wrote a whole tile, and enough such blocks write all of C.
func (r *running) blameShortGrid(ctx context.Context, f *finding.Finding) bool {
	grid, written, size := r.job.plan[0].Grid, r.outcome.Mistake.Written, r.report.Size
	if written == nil {
		return false
	}
	covered := gemm.Size{M: written.Rows, N: written.Columns}
	enlarge := func(side gemm.Role, blocks int) (int, string) {
		tile := covered.Side(side) / blocks
		if covered.Side(side) == size.Side(side) || covered.Side(side)%blocks != 0 {
			return blocks, fmt.Sprint(blocks)
		}
		return arith.Ceil(size.Side(side), tile), fmt.Sprintf("ceil(%s, %d)", r.job.Scope.NameOf(side), tile)
	}
	// Either side of C may lie along x. Where both work, the likelier makes each block's tile squarer.
	skew := func(along [2]gemm.Role) float64 {
		return math.Abs(math.Log(float64(covered.Side(along[0])*grid.Y) / float64(covered.Side(along[1])*grid.X)))
	}
	ways := [][2]gemm.Role{{gemm.N, gemm.M}, {gemm.M, gemm.N}}
	slices.SortStableFunc(ways, func(a, b [2]gemm.Role) int { return cmp.Compare(skew(a), skew(b)) })
	for _, along := range ways {
		x, xText := enlarge(along[0], grid.X)
		y, yText := enlarge(along[1], grid.Y)
		if outcome := r.tryGrid(ctx, x, y); outcome != nil {
			f.Fix = withRemaining(fmt.Sprintf("The grid's %d×%d blocks cover only %d×%d of C's %d×%d elements. Round it up: grid(%s, %s).",
				grid.X, grid.Y, written.Rows, written.Columns, size.M, size.N, xText, yText), outcome)
			return true
		}
	}
	return false
}

// blameLoop recognises a load of the element of A or B that k = K would need.
func (r *running) blameLoop(f *finding.Finding) {
	// A thread that strays at its first loads is in the wrong row, not at the wrong k.
	if f.Kind != finding.OutOfBounds || f.Element == nil || f.Thread == nil || f.Thread.Step < 2 {
		return
	}
	matrix, size := gemm.Role(f.Element.Array), r.report.Size
	rows, columns := size.Shape(matrix)
	past := int(f.Element.OffsetBytes)/r.job.Signature.Element(matrix).Bytes() - rows*columns
	if matrix == gemm.A && past == 0 || matrix == gemm.B && 0 <= past && past < size.N {
		f.Fix = fmt.Sprintf("This is the element that k = %d would need, and the last k is %d. Run the loop while k < K, not k <= K.", size.K, size.K-1)
	}
}
