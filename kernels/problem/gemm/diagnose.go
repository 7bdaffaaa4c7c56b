package gemm

import (
	"cmp"
	"fmt"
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
		if corner, framed := unwritten.spared(); framed {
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
