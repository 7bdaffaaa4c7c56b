package picture

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"warpstep/kernels/hetero"
	"warpstep/lessons"
	"warpstep/lessons/study"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

// StudyOrigin says briefly what a study's figures are of, for the title bar.
func StudyOrigin(r *study.Result) widget.Origin {
	switch {
	case r.Exchange != nil:
		ranks, _, _ := strings.Cut(r.Exchange.Origin, ",")
		return widget.Origin{Label: ranks}
	case r.Where != "":
		return widget.OriginOf(r.Where)
	}
	return widget.Origin{Label: widget.ShortCard(r.Recording.Device) + " · recorded"}
}

// plotOrigin labels a study's own times, or else the recorded ones. A cluster has neither.
func plotOrigin(r *study.Result) widget.Origin {
	switch {
	case r.Exchange != nil:
		return widget.Origin{Label: r.Exchange.Origin}
	case r.Where != "":
		return widget.Origin{Label: "measured on this machine", Measured: true}
	}
	return recordedOrigin(r)
}

func recordedOrigin(r *study.Result) widget.Origin {
	return widget.Origin{Label: "recorded: " + widget.ShortCard(r.Recording.Device) + ", " + r.Recording.Date}
}

// section heads a plot, and says where its figures come from.
func (s scene) section(c canvas.Canvas, title string) canvas.Canvas {
	return widget.Section(c, title, plotOrigin(s.Study).Span())
}

func milliseconds(ms float64) string { return lessons.Number(ms) + " ms" }

// pitch is the rows that each of so many things can have, up to a limit.
func pitch(c canvas.Canvas, count, most int) int { return min(max(c.H/count, 1), most) }

// The room for what explains a graph, and for the labels of its left axis.
const (
	keyWidth       = 24
	axisLabelWidth = 6
)

// withKey finds room for a graph and its key: side by side, or the key below if the graph would be too narrow for its height.
func withKey(c canvas.Canvas) (area, key canvas.Canvas) {
	const keyRows = 10
	if c.W-keyWidth < 2*c.H && c.H > keyRows+MinHeight {
		area, key = c.SplitBottom(keyRows, 1)
		return area, key.From(axisLabelWidth+2, 0)
	}
	return c.SplitLeft(c.W-keyWidth-2, 2)
}

var familyColours = map[hetero.Family]canvas.Style{
	hetero.OnCPU: canvas.MatrixA, hetero.OnOpenBLAS: canvas.Muted, hetero.OnOpenCL: canvas.MatrixC, hetero.OnCUDA: canvas.Good,
}

// scaleOf starts at a power of ten, and ends just past the highest speed.
func scaleOf(points []study.Point) widget.LogScale {
	scale := widget.LogScale{From: math.Inf(1)}
	for _, p := range points {
		power := math.Log10(p.GFLOPS)
		scale = widget.LogScale{From: min(scale.From, math.Pow(10, math.Floor(power))), To: max(scale.To, math.Pow(10, power+0.01))}
	}
	return scale
}

// curve is one kernel at each size.
type curve []study.Point

func (c curve) last() study.Point { return c[len(c)-1] }

func curvesOf(points []study.Point) (curves []curve) {
	for _, p := range points {
		i := slices.IndexFunc(curves, func(c curve) bool { return c[0].Family == p.Family && c[0].Kernel == p.Kernel })
		if i < 0 {
			i, curves = len(curves), append(curves, nil)
		}
		curves[i] = append(curves[i], p)
	}
	return curves
}

// curveMarks tell the curves apart without their colours.
var curveMarks = []canvas.Span{canvas.Bad.Text("×"), canvas.Plain.Text("+"), canvas.MatrixC.Text("■"), canvas.MatrixA.Text("▲"), canvas.Accent.Text("◆")}

func (s scene) drawSpeedChart(c canvas.Canvas) {
	body := s.section(c, "GFLOP/s against size")
	area, key := withKey(body)
	g, scale, curves := widget.NewGraph(area, axisLabelWidth), scaleOf(s.Study.Points), curvesOf(s.Study.Points)
	sizes := widget.LogScale{From: float64(s.Study.Points[0].Size.M), To: float64(s.Size.M)}
	at := func(p study.Point) widget.Point {
		return widget.Point{X: sizes.Share(float64(p.Size.M)), Y: scale.Share(p.GFLOPS)}
	}
	marks := map[string]canvas.Span{}
	for i, points := range curves {
		mark := curveMarks[i%len(curveMarks)]
		if family := points[0].Family; family != hetero.OnCPU {
			mark = familyColours[family].Text(map[hetero.Family]string{hetero.OnCUDA: "▼", hetero.OnOpenBLAS: "□"}[family])
		}
		if points[0].Recorded {
			mark.Style = canvas.Warn
		}
		for j := range points[1:] {
			g.Line(mark.Style, at(points[j]), at(points[j+1]))
		}
		marks[points[0].Kernel] = mark
	}
	for _, p := range s.Study.Points {
		g.MarkApart(marks[p.Kernel].Style|canvas.Bold, marks[p.Kernel].Text, at(p))
		g.LabelX(at(p).X, fmt.Sprint(p.Size.M, "³"))
	}
	scale.Decades(g.LabelY)

	slices.SortStableFunc(curves, func(a, b curve) int { return cmp.Compare(b.last().GFLOPS, a.last().GFLOPS) })
	put(key, 0, 0, canvas.Muted.Textf("%*s", keyWidth, fmt.Sprint("at ", s.Size.M, "³")))
	y, step := 1, pitch(key, len(curves)+3, 2)
	for _, points := range curves {
		p, mark := points.last(), marks[points[0].Kernel]
		name := p.Kernel
		if p.Family == hetero.OnCUDA {
			name = "GPU, " + name
		}
		put(key, 0, y, widget.Table{-1, -16, 7}.Row((mark.Style|canvas.Bold).Text(mark.Text), mark.Style.Text(" "+name), canvas.Bold.Text(lessons.Number(p.GFLOPS)))...)
		if p.Recorded {
			put(key, 2, y+1, canvas.Warn.Text("recorded: "+widget.ShortCard(s.Study.Recording.Device)+","))
			put(key, 2, y+2, canvas.Warn.Text(s.Study.Recording.Date))
			y += 2
		}
		y += step
	}
}

// drawSpeedBars has this machine's speeds, and under their own heading the recorded ones.
func (s scene) drawSpeedBars(c canvas.Canvas) {
	const nameWidth, numberWidth = 22, 8
	points := s.Study.Largest()
	scale := scaleOf(points)
	scale.From /= math.Pow(10, 0.25) // so that the slowest has a bar
	step, y := pitch(c.From(0, 2), len(points), 3), 0
	for i, p := range points {
		if i == 0 || p.Recorded != points[i-1].Recorded {
			origin := plotOrigin(s.Study)
			if p.Recorded {
				origin = recordedOrigin(s.Study)
			}
			widget.Section(c.Row(y), fmt.Sprint("GFLOP/s at ", p.Size.M, "³, log scale"), origin.Span())
			y++
		}
		colour, name := familyColours[p.Family], p.Kernel
		if name == "i-k-j" && s.Study.Points[0].Kernel == name {
			name = "serial i-k-j"
		}
		if name == string(p.Family) {
			name = ""
		}
		put(c, 0, y, widget.Table{-9, 0}.Row(colour.Text(string(p.Family)), canvas.Plain.Text(name))...)
		bar := c.Sub(nameWidth, y, c.W-nameWidth-numberWidth, max(step-1, 1))
		end := widget.Bar(bar, colour, scale.Share(p.GFLOPS))
		put(c, nameWidth+end+1, y, canvas.Bold.Text(lessons.Number(p.GFLOPS)))
		y += step
	}
}
