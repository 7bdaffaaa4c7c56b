package assignment

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"warpstep/kernels/problem"
	"warpstep/kernels/problem/authoring"
	"warpstep/kernels/problem/gemm"
)

const maxPoints = 1_000_000

// Check is what an item gives points for: one of these, or a Measure's name.
type Check string

// The checks that are no measure.
const (
	Correct Check = "correct"
	Clean   Check = "clean"
	Speed   Check = "speed"
)

// Item is a row of the rubric.
type Item struct {
	Name   string   `toml:"name,omitempty"`
	Points int      `toml:"points,omitempty"`
	Check  Check    `toml:"check,omitempty"`
	Cases  []string `toml:"cases,omitempty"`
	Needs  string   `toml:"needs,omitempty"`
	Advice string   `toml:"advice,omitempty"`

	// Relative makes the bounds multiples of the first solution's figure.
	Relative bool `toml:"relative,omitempty" json:",omitempty"`

	AtMost  *float64     `toml:"at_most,omitempty"`
	AtLeast *float64     `toml:"at_least,omitempty"`
	HalfAt  *float64     `toml:"half_at,omitempty"`
	Size    problem.Size `toml:"size,omitempty" json:",omitzero"` // at which Speed is measured
}

func (item *Item) validate(a *Assignment, cases, earlier []string) (err error) {
	checks := []Check{Correct, Clean, Speed}
	for _, m := range Measures {
		checks = append(checks, m.Name)
	}
	if item.Check, err = authoring.Choose("check", checks, strings.ReplaceAll(string(item.Check), "_", "-")); err != nil {
		return authoring.At("check", err)
	}
	if item.Needs != "" {
		if item.Needs, err = authoring.Choose("earlier item", earlier, item.Needs); err != nil {
			return authoring.At("needs", err)
		}
	}
	if item.Check != Speed && slices.ContainsFunc(a.Rubric[:len(earlier)], func(other Item) bool { return other.Name == item.Needs && other.Check == Speed }) {
		return authoring.Errorf("needs", "only a speed item can need another, since the rest are graded without a GPU too")
	}
	if len(item.Cases) == 0 {
		item.Cases = slices.Clone(cases)
	}
	for i, name := range item.Cases {
		if item.Cases[i], err = authoring.Choose("case", cases, name); err != nil {
			return authoring.At(authoring.Key("cases").Index(i), err)
		}
	}
	switch {
	case item.Name == "":
		return errors.New("it needs a name")
	case item.Points < 1 || item.Points > maxPoints:
		return authoring.Errorf("points", "it needs points, from 1 to %d", maxPoints)
	case (item.Check == Speed) == item.Size.IsZero():
		return authoring.Errorf("size", "a speed item needs a size, and no other takes one")
	case item.Check == Speed && a.Function(a.Case(item.Cases[0]).Function).Kind != Kernel:
		return authoring.Errorf("check", "only a kernel can be timed")
	case a.Problem() != gemm.Problem && (item.Check == Speed || item.Check.IsShare()):
		return authoring.Errorf("check", "%q is for the matrix multiply", item.Check)
	case item.Check == Speed:
		item.Size, err = a.Problem().Fit(item.Size)
	}
	return cmp.Or(authoring.At("size", err), item.checkBounds(), item.checkMultiples())
}

// boundKey is that of the bound for full points.
func (item *Item) boundKey() authoring.Key {
	if item.AtLeast != nil {
		return "at_least"
	}
	return "at_most"
}

func (item *Item) checkBounds() error {
	bound := cmp.Or(item.AtMost, item.AtLeast)
	switch {
	case item.Check == Correct || item.Check == Clean:
		if cmp.Or(bound, item.HalfAt) != nil {
			return authoring.Errorf(item.boundKey(), "%q takes no at_most, at_least or half_at", item.Check)
		}
	case bound == nil || item.AtMost != nil && item.AtLeast != nil || math.IsNaN(*bound) || math.IsInf(*bound, 0):
		return authoring.Errorf(item.boundKey(), "it needs either at_most or at_least, as a number")
	case item.HalfAt != nil && (math.IsNaN(*item.HalfAt) || item.PointsFor(*item.HalfAt) == item.Points):
		return authoring.Errorf("half_at", "half_at must be easier to meet than the bound for full points")
	}
	return nil
}

// checkMultiples requires that the solution meets its own bounds.
func (item *Item) checkMultiples() error {
	switch _, isMeasure := item.Check.Measure(); {
	case !item.Relative:
	case !isMeasure:
		return authoring.Errorf("relative", "only a measure can be relative, and %q is none", item.Check)
	case item.PointsFor(1) < item.Points || item.AtLeast != nil && min(*item.AtLeast, *cmp.Or(item.HalfAt, item.AtLeast)) <= 0:
		return authoring.Errorf(item.boundKey(), "relative bounds are multiples of the solution's figure: at_most must be 1 or more, and at_least over 0 and up to 1")
	}
	return nil
}

// DescribeBound words one of the item's bounds, as in "at most 1,000".
func (item Item) DescribeBound(bound float64) string {
	if item.AtLeast != nil {
		return "at least " + humanize.Commaf(bound)
	}
	return "at most " + humanize.Commaf(bound)
}

// Absolute is the item with the bounds that it has when the first solution's figure is this.
// They are rounded to three digits, in the submission's favour.
func (item Item) Absolute(figure float64) Item {
	if !item.Relative {
		return item
	}
	round := math.Ceil
	if item.AtLeast != nil {
		round = math.Floor
	}
	for _, bound := range []**float64{&item.AtMost, &item.AtLeast, &item.HalfAt} {
		if *bound != nil {
			*bound = new(threeDigits(**bound*figure, round))
		}
	}
	if item.Relative = false; item.HalfAt != nil && item.PointsFor(*item.HalfAt) == item.Points {
		item.HalfAt = nil // the two have met, as at a figure of 0
	}
	return item
}

func threeDigits(x float64, round func(float64) float64) float64 {
	if x == 0 || math.IsInf(x, 0) {
		return x
	}
	exponent := int(math.Floor(math.Log10(x))) - 2
	if exponent >= 0 {
		return round(x/math.Pow10(exponent)) * math.Pow10(exponent)
	}
	return round(x*math.Pow10(-exponent)) / math.Pow10(-exponent)
}

// PointsFor is the points for a figure. NaN earns none.
func (item *Item) PointsFor(figure float64) int {
	meets := func(bound *float64) bool {
		return bound != nil && (item.AtMost != nil && figure <= *bound || item.AtLeast != nil && figure >= *bound)
	}
	switch {
	case meets(cmp.Or(item.AtMost, item.AtLeast)):
		return item.Points
	case meets(item.HalfAt):
		return item.Points / 2
	}
	return 0
}
