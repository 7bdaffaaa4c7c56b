package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize"

	"warpstep/kernels/launch"
	"warpstep/kernels/run/page"
	"warpstep/sim/advice"
	"warpstep/sim/finding"
	"warpstep/sim/prediction"
	"warpstep/sim/ptx"
)

// PredictedCard names the card that a time is for, and says if its figures were never compared with measurements.
func PredictedCard(p *prediction.Prediction) string {
	if !p.Validated {
		return strings.ToUpper(p.Card) + " (not validated)"
	}
	return strings.ToUpper(p.Card)
}

// Caches gives the hit rates and the traffic that is left for DRAM.
func Caches(p *prediction.Prediction) (text string) {
	for level, rate := range []*float64{p.L1HitRate, p.L2HitRate} {
		if rate != nil {
			text += fmt.Sprintf("L%d hit rate %s, ", level+1, page.Percent(*rate))
		}
	}
	return text + "DRAM traffic " + humanize.IBytes(uint64(max(0, p.DRAMBytes)))
}

// Saving says what a piece of a launch's advice would gain. It is empty where that was not predicted.
func Saving(l *launch.Launch, a advice.Advice) string {
	p := l.Predicted
	if p == nil || a.SavedMilliseconds == 0 && (p.Savings == nil || a.Unit == "") {
		return ""
	}
	if share := a.SavedMilliseconds / p.Milliseconds; share >= 0.01 {
		return fmt.Sprintf("Predicted saving: %s, %.0f%% of the time.", page.Milliseconds(a.SavedMilliseconds), 100*share)
	}
	return "Predicted saving: under 1% at this size."
}

// So many of the busiest units and of the slowest lines are shown, down to a least share. The JSON has them all.
const (
	maxShares  = 3
	leastShare = 0.02
)

// prediction explains a launch's time, or says why it has none.
func (p *runPage) prediction(l *launch.Launch) {
	t := l.Predicted
	if t == nil {
		if l.Unpredicted != "" {
			p.Heading("No predicted time", "")
			p.Fact("reason", l.Unpredicted)
		}
		return
	}
	p.Heading("Predicted time  "+page.Milliseconds(t.Milliseconds), "on "+PredictedCard(t))
	p.Fact("bottleneck", t.Bottleneck)
	const barCells = 20
	label := "of peak"
	for i, u := range t.Units {
		if i == 0 || i < maxShares && u.Fraction >= leastShare {
			row := page.Table{Gap: " ", Widths: []int{-22, 6}}.Row(string(u.Unit), page.Percent(u.Fraction), "")
			p.Line(append([]page.Span{page.Faint.Of(page.Columns(-12).Row(label)), page.Plain.Of(row)}, page.Bar(u.Fraction*barCells, barCells)...)...)
			label = ""
		}
	}
	p.Fact("caches", Caches(t))
	if t.RegistersEstimated {
		p.Fact("registers", fmt.Sprintf("estimated at %d a thread", t.Registers))
	}
	label = "by line"
	for i, line := range t.Lines {
		if i < maxShares && line.Fraction >= leastShare {
			at := fmt.Sprint(line.Line)
			if p.place(line.Position) != p.place(ptx.Position{File: p.Target.Sources[0].Name, Line: line.Line}) {
				at = p.place(line.Position)
			}
			row := fmt.Sprintf("%6s %4s │ %s", page.Percent(line.Fraction), at, strings.TrimSpace(p.Target.Line(line.Position)))
			p.Line(page.Faint.Of(page.Columns(-12).Row(label)), page.Plain.Of(ansi.Truncate(page.Safe(row), page.Width-14, "…")))
			label = ""
		}
	}
}

// forecast shows, of each kernel, its first launch at the size that was only predicted.
func (p *runPage) forecast() {
	var shown []string
	for i := range p.Forecast.Launches {
		if l := &p.Forecast.Launches[i]; len(shown) < maxKernels && !slices.Contains(shown, l.Kernel) {
			shown = append(shown, l.Kernel)
			p.Line()
			p.Line(page.Bold.Of(fmt.Sprintf("── %s at %v", l.Kernel, p.Forecast.Size)), page.Faint.Of("  not checked"))
			p.Fact("geometry", geometry(l))
			p.prediction(l)
			p.advice(l)
		}
	}
}

// predictedTotal adds up the times of those launches that have one. It is empty if none has.
func predictedTotal(launches []launch.Launch) string {
	timed := slices.DeleteFunc(slices.Clone(launches), func(l launch.Launch) bool { return l.Predicted == nil })
	total, known := launch.PredictedMilliseconds(timed)
	if !known {
		return ""
	}
	text := page.Milliseconds(total) + " on " + PredictedCard(timed[0].Predicted)
	switch {
	case len(timed) < len(launches):
		return fmt.Sprintf("%s, for only %s of the %s launches", text, finding.Count(len(timed)), finding.Count(len(launches)))
	case len(timed) > 1:
		return fmt.Sprintf("%s, the sum of %s launches", text, finding.Count(len(timed)))
	}
	return text
}

// times sets what was predicted under what was measured.
func (p *runPage) times() {
	if p.Speed != nil {
		p.Fact("speed", speed(*p.Speed)+", measured on "+p.Card)
	}
	p.Fact("predicted", predictedTotal(p.Launches))
	if f := p.Forecast; f != nil {
		p.Fact("predicted", fmt.Sprintf("at %v: %s", f.Size, cmp.Or(predictedTotal(f.Launches), "no time")))
	}
}
