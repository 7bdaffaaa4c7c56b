package gemm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"warpstep/kernels/problem"
	"warpstep/sim/finding"
)

// diagnose says where the result is wrong, and why if the values show it.
func (s *survey) diagnose() *problem.Mistake {
	m := &problem.Mistake{Finding: finding.Finding{Kind: finding.WrongResult}, Map: s.draw()}
	var sentences []string
	tell := func(r region, sentence, fix string) {
		at := r.cell(r.indices[0])
		offset := (at.row*s.Size.N + at.column) * s.Signature.Element(C).Bytes()
		sentences, m.Fix = append(sentences, sentence), cmp.Or(m.Fix, fix)
		m.Element = cmp.Or(m.Element, &finding.Element{Array: string(C), OffsetBytes: int64(offset)})
	}
	wrong, unwritten, broken := s.region(problem.Wrong), s.region(problem.Unwritten), s.region(problem.NotFinite)
	if len(wrong.indices) > 0 {
		why, slip := wrong.cause()
		m.Explained, m.Slip = why != cause{}, slip
		i := wrong.indices[0]
		example := fmt.Sprintf("C[%d][%d] is %v and should be %v.", s.cell(i).row, s.cell(i).column, s.got[i], s.want(i))
		m.Place = wrong.subject("is", "are") + " wrong: " + example
		tell(wrong, strings.TrimSpace(m.Place+" "+why.sentence), why.fix)
	}
	if len(unwritten.indices) > 0 {
		tell(unwritten, unwritten.subject("was", "were")+" never written.",
			"Check that the grid covers all of C, and that the guard and the indices let some thread store each element.")
		m.Unwritten = true
		if corner, framed := unwritten.unaffectedCorner(); framed {
			m.Written = &corner
		}
	}
	if len(broken.indices) > 0 {
		tell(broken, broken.subject("is", "are")+" NaN or infinite.",
			"Look for a sum that starts without a value, a division by zero, beta applied inside the loop, or a type too narrow for the sum.")
	}
	m.Message = cmp.Or(strings.Join(sentences, " "), "C is further from the float64 product than rounding can explain.")
	m.Place = cmp.Or(m.Place, m.Message)
	return m
}

// region is the surveyed elements that are in one state.
type region struct {
	*survey
	indices []int
}

func (s *survey) region(state problem.State) region {
	r := region{survey: s}
	for i := range s.states {
		if s.states[i] == state {
			r.indices = append(r.indices, i)
		}
	}
	return r
}

// subject names the elements, with the verb that agrees: "The last 2 rows of C were".
func (r region) subject(singular, plural string) string {
	first := r.cell(r.indices[0])
	corner, framed := r.unaffectedCorner()
	switch {
	case len(r.indices) == len(r.states):
		return "All of C " + singular
	case framed && corner.Columns == r.Size.N && corner.Rows == 1:
		return "All of C but its first row " + singular
	case framed && corner.Rows == r.Size.M && corner.Columns == 1:
		return "All of C but its first column " + singular
	case framed && 4*corner.Rows*corner.Columns <= r.Size.M*r.Size.N:
		return fmt.Sprintf("All of C but its top left %d×%d %s", corner.Rows, corner.Columns, singular)
	case framed:
		phrase, one := r.margin(corner)
		if one {
			return phrase + " of C " + singular
		}
		return phrase + " of C " + plural
	case len(r.indices) == 1 && !r.sampled():
		return fmt.Sprintf("One element, C[%d][%d], %s", first.row, first.column, singular)
	case 100*len(r.indices) >= 99*len(r.states):
		return "Nearly all of C " + singular
	case r.sampled():
		return fmt.Sprintf("%d of %d sampled elements of C%s %s", len(r.indices), len(r.states), r.where(), plural)
	}
	return fmt.Sprintf("%d of C's %d elements%s %s", len(r.indices), len(r.states), r.where(), plural)
}

// unaffectedCorner reports whether the region is exactly what lies outside a top left corner of C.
func (r region) unaffectedCorner() (corner problem.Extent, framed bool) {
	state, width := r.states[r.indices[0]], len(r.columns)
	rows, columns := 0, 0
	for rows < len(r.rows) && r.states[rows*width] != state {
		rows++
	}
	for columns < width && r.states[columns] != state {
		columns++
	}
	for i := range r.states {
		if inside := i/width < rows && i%width < columns; inside == (r.states[i] == state) {
			return problem.Extent{}, false
		}
	}
	// A sample must hold the lines on both sides of the border to know where it is.
	border := func(picked []int, count int) (int, bool) {
		return picked[count-1] + 1, count == len(picked) || picked[count] == picked[count-1]+1
	}
	if rows == 0 {
		return problem.Extent{}, false
	}
	var rowKnown, columnKnown bool
	corner.Rows, rowKnown = border(r.rows, rows)
	corner.Columns, columnKnown = border(r.columns, columns)
	return corner, rowKnown && columnKnown
}

// margin names what lies outside the corner, and says whether it is one line.
func (r region) margin(corner problem.Extent) (phrase string, one bool) {
	rows, columns := r.Size.M-corner.Rows, r.Size.N-corner.Columns
	last := func(count int, noun string) string {
		if count == 1 {
			return "last " + noun
		}
		return fmt.Sprintf("last %d %ss", count, noun)
	}
	switch {
	case columns == 0:
		return "The " + last(rows, "row"), rows == 1
	case rows == 0:
		return "The " + last(columns, "column"), columns == 1
	case rows == columns && rows > 1:
		return "The " + last(rows, "row") + " and columns", false
	}
	return "The " + last(rows, "row") + " and the " + last(columns, "column"), false
}

// where says, between commas, what the region's places have in common, if anything.
func (r region) where() string {
	if tile := r.edgeTile(); tile > 0 {
		return fmt.Sprintf(", only at the edges where a tile of %d is partial,", tile)
	}
	var rows, columns []int
	for _, i := range r.indices {
		rows, columns = append(rows, r.cell(i).row), append(columns, r.cell(i).column)
	}
	parts := slices.DeleteFunc([]string{lines("row", rows, r.rows), lines("column", columns, r.columns)}, func(s string) bool { return s == "" })
	if len(parts) == 0 {
		return ""
	}
	return ", all in " + strings.Join(parts, " and ") + ","
}

// edgeTile is the smallest usual tile whose partial copies hold the whole region, or 0.
func (r region) edgeTile() int {
	for tile := 4; tile <= min(256, r.Size.M, r.Size.N); tile *= 2 {
		inWholeTile := func(i int) bool {
			return r.cell(i).row < r.Size.M/tile*tile && r.cell(i).column < r.Size.N/tile*tile
		}
		if !slices.ContainsFunc(r.indices, inWholeTile) {
			return tile
		}
	}
	return 0
}

// lines names the rows or columns that were hit, if they make a range or repeat
// with a period, and are not all that were surveyed.
func lines(noun string, hit, surveyed []int) string {
	slices.Sort(hit)
	hit = slices.Compact(hit)
	switch {
	case len(hit) == len(surveyed):
		return ""
	case len(hit) == 1:
		return fmt.Sprintf("%s %d", noun, hit[0])
	}
	for period := 2; period <= min(256, len(surveyed)/2); period *= 2 {
		low, high := period, 0
		for _, line := range hit {
			low, high = min(low, line%period), max(high, line%period)
		}
		within := slices.DeleteFunc(slices.Clone(surveyed), func(line int) bool { return line%period < low || line%period > high })
		if !slices.Equal(within, hit) {
			continue
		}
		if low == high {
			return fmt.Sprintf("%s %d of every %d", noun, low, period)
		}
		return fmt.Sprintf("%ss %d to %d of every %d", noun, low, high, period)
	}
	if first, last := hit[0], hit[len(hit)-1]; first > 0 || last < surveyed[len(surveyed)-1] {
		return fmt.Sprintf("%ss %d to %d", noun, first, last)
	}
	return ""
}
