package report

import (
	"fmt"
	"io"

	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/run"
	"warpstep/kernels/run/page"
	"warpstep/kernels/run/tuning"
)

const (
	variantCells = 17
	// defaultCells is the length of the bar of the default variant.
	defaultCells = 24
)

// Tuning writes a search as it goes on.
type Tuning struct {
	W io.Writer

	first, best float64 // TFLOP/s
}

// Begin says what will be tried.
func (t *Tuning) Begin(kernel string, size problem.Size, card, candidates string) error {
	var p textPage
	p.Line(page.Bold.Of(kernel+" at "+size.String()), page.Plain.Of(" · measured on "+card))
	p.Prose(page.Span{}, candidates+" Each is verified against the exact product, then timed.")
	p.Line()
	p.Line(page.Faint.Of(page.Columns(-variantCells, 8, 7, defaultCells+1).Row("variant", "TFLOP/s", "spread", "default ╷")))
	return p.Flush(t.W)
}

// Trial writes one candidate's row.
func (t *Tuning) Trial(s launch.Speed) error {
	var p textPage
	remark := ""
	if t.first == 0 {
		t.first = s.TFLOPS
	} else if s.TFLOPS > t.best {
		remark = " best so far"
	}
	t.best = max(t.best, s.TFLOPS)
	p.trial(s, t.first, remark)
	return p.Flush(t.W)
}

func (p *textPage) trial(s launch.Speed, first float64, remark string) {
	if !s.Verified {
		p.Prose(page.Bad.Of(page.Columns(-variantCells).Row(s.Variant, "WRONG  ")), s.Mistake)
		return
	}
	row := []page.Span{page.Plain.Of(page.Columns(-variantCells, 8, 7).Row(s.Variant, page.Significant(s.TFLOPS), page.Percent(s.Spread), ""))}
	row = append(row, page.Bar(min(s.TFLOPS/first, 1.2)*defaultCells, defaultCells)...)
	p.Line(append(row, page.Plain.Of(remark))...)
}

// End writes the final and its winner.
func (t *Tuning) End(search *run.Search) error {
	var p textPage
	if len(search.Final) > 0 {
		p.Heading("The final", "timed for longer, interleaved")
	}
	first := 0.0
	for _, s := range search.Final {
		if first == 0 {
			first = s.TFLOPS
		}
		p.trial(s, first, "")
	}
	p.Line()
	if w := search.Winner; w == nil {
		p.Line(page.Bad.Of("No variant was right."))
	} else {
		p.Prose(page.Good.Of(w.Variant+" wins: "), fmt.Sprintf("%s, and %.2f× the default.", speed(*w), w.TFLOPS/first))
	}
	for _, note := range search.Notes {
		p.Prose(page.Span{}, note)
	}
	p.Line()
	return p.Flush(t.W)
}

// Winners lists what is remembered, under a title.
func Winners(w io.Writer, title string, winners []*tuning.Winner) error {
	var p textPage
	p.Line(page.Bold.Of(title))
	table := page.Columns(-11, -18, -variantCells, 8)
	for i, winner := range winners {
		if i == 0 || winner.Card != winners[i-1].Card {
			p.Heading(winner.Card, "")
			p.Line(page.Faint.Of(table.Row("kernel", "size", "variant", "TFLOP/s", " measured")))
		}
		p.Line(page.Plain.Of(table.Row(winner.Kernel, winner.Size.String(), winner.Variant, page.Significant(winner.TFLOPS), " "+winner.Date)))
	}
	return p.Flush(w)
}
