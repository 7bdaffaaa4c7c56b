package picture

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"warpstep/kernels/hetero"
	"warpstep/lessons"
	"warpstep/lessons/study"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

var familyInks = map[hetero.Family]canvas.Style{
	hetero.OnCPU: canvas.MatrixA, hetero.OnOpenBLAS: canvas.Muted, hetero.OnOpenCL: canvas.MatrixC, hetero.OnCUDA: canvas.Good,
}

// decades is a logarithmic scale of speeds, between two powers of ten.
type decades struct{ least, most float64 }

func decadesOf(points []study.Point) decades {
	d := decades{math.Inf(1), math.Inf(-1)}
	for _, p := range points {
		power := math.Log10(p.GFLOPS)
		d = decades{min(d.least, math.Floor(power)), max(d.most, power+0.01)}
	}
	return d
}

func (d decades) share(gflops float64) float64 {
	return (math.Log10(gflops) - d.least) / (d.most - d.least)
}

func (d decades) each(label func(share float64, text string)) {
	for power := d.least; power <= d.most; power++ {
		label(d.share(math.Pow(10, power)), lessons.Number(math.Pow(10, power)))
	}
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

// rungMarks tell the curves apart without their colours.
var rungMarks = []canvas.Span{canvas.Bad.Text("×"), canvas.Plain.Text("+"), canvas.MatrixC.Text("■"), canvas.MatrixA.Text("▲"), canvas.Accent.Text("◆")}

func (s scene) drawSpeedChart(c canvas.Canvas) {
	body := s.section(c, "GFLOP/s against size")
	area, key := withKey(body)
	g, scale, curves := widget.NewGraph(area, axisLabelWidth), decadesOf(s.Study.Points), curvesOf(s.Study.Points)
	smallest, largest := float64(s.Study.Points[0].Size.M), float64(s.Size.M)
	at := func(p study.Point) widget.Spot {
		return widget.Spot{X: math.Log(float64(p.Size.M)/smallest) / math.Log(largest/smallest), Y: scale.share(p.GFLOPS)}
	}
	marks := map[string]canvas.Span{}
	for i, points := range curves {
		mark := rungMarks[i%len(rungMarks)]
		if family := points[0].Family; family != hetero.OnCPU {
			mark = familyInks[family].Text(map[hetero.Family]string{hetero.OnCUDA: "▼", hetero.OnOpenBLAS: "□"}[family])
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
	scale.each(g.LabelY)

	slices.SortStableFunc(curves, func(a, b curve) int { return cmp.Compare(b.last().GFLOPS, a.last().GFLOPS) })
	put(key, 0, 0, canvas.Muted.Textf("%*s", keyWidth, fmt.Sprint("at ", s.Size.M, "³")))
	y, step := 1, pitch(key, len(curves)+3, 2)
	for _, points := range curves {
		p, mark := points.last(), marks[points[0].Kernel]
		name := p.Kernel
		if p.Family == hetero.OnCUDA {
			name = "GPU, " + name
		}
		put(key, 0, y, (mark.Style | canvas.Bold).Text(mark.Text), mark.Style.Textf(" %-15s", name), canvas.Bold.Textf("%7s", lessons.Number(p.GFLOPS)))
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
	scale := decadesOf(points)
	scale.least -= 0.25 // so that the slowest has a bar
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
		ink, name := familyInks[p.Family], p.Kernel
		if name == "i-k-j" && s.Study.Points[0].Kernel == name {
			name = "serial i-k-j"
		}
		if name == string(p.Family) {
			name = ""
		}
		put(c, 0, y, ink.Textf("%-9s", p.Family), canvas.Plain.Text(name))
		bar := c.Sub(nameWidth, y, c.W-nameWidth-numberWidth, max(step-1, 1))
		end := widget.Bar(bar, ink, scale.share(p.GFLOPS))
		put(c, nameWidth+end+1, y, canvas.Bold.Text(lessons.Number(p.GFLOPS)))
		y += step
	}
}
