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
	"warpstep/visual/internal/panel"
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

// drawLoopOrder follows the inner loop through a small B, whose rows are two cache lines each.
func (s scene) drawLoopOrder(c canvas.Canvas) {
	const rows, lineFloats, linesPerRow = 8, 16, 2
	reads := (s.position(rows)+3)%rows + 1
	c = caption(c, canvas.Muted.Textf("The inner loop after %s of B. ", panel.Plural(reads, "read")),
		canvas.MatrixB.Text("█"), canvas.Muted.Text(" used  "), canvas.Bad.Text("░"), canvas.Muted.Text(" fetched with it"))
	for side, part := range c.Columns(2, 3) {
		order, lines := "i-j-k: down a column", reads
		if side == 1 {
			order, lines = "i-k-j: along a row", 1
		}
		body := widget.Section(part, order)
		wide, tall := max((body.W-1)/(linesPerRow*lineFloats), 1), pitch(body.From(0, 2), rows, 2)
		for row := range rows {
			for line := range linesPerRow {
				cells := body.Sub(line*(lineFloats*wide+1), row*tall, lineFloats*wide, 1)
				if cells.Fill(canvas.Faint, "·"); line == 0 && row < lines {
					cells.Fill(canvas.Bad, "░")
					cells.Sub(0, 0, reads/lines*wide, 1).Fill(canvas.MatrixB, "█")
				}
			}
		}
		put(body, 0, rows*tall+2-tall, canvas.Bold.Text(panel.Plural(lines, "cache line")), canvas.Muted.Textf(", %d of %d floats used", reads, lines*lineFloats))
	}
}

// drawCPUVersions sets each CPU version's optimization beside the GPU's counterpart.
func (scene) drawCPUVersions(c canvas.Canvas) {
	drawTable(c, [3]canvas.Style{canvas.Bold, cpuColour, gpuColour}, [][3]string{
		{"version", "on the CPU", "as on the GPU"},
		{"i-k-j", "whole 64-byte cache lines", "whole 32-byte sectors"},
		{"blocked", "a block of B in the L2 cache", "tiles in shared memory"},
		{"vector", "a small tile of C in registers", "a thread's register tile"},
		{"threads", "a tile of C for each core", "a block for each SM"},
	})
}

// drawTable spreads three columns over the room. The first row heads them.
func drawTable(c canvas.Canvas, colours [3]canvas.Style, table [][3]string) {
	widths, step := [3]int{}, pitch(c.From(0, 2), len(table)-1, 2)
	for _, row := range table {
		for i, cell := range row {
			widths[i] = max(widths[i], canvas.Width(cell))
		}
	}
	gap, x := min(max((c.W-widths[0]-widths[1]-widths[2])/2, 2), 8), 0
	c.Row(1).Fill(canvas.Faint, "─")
	for i, head := range table[0] {
		put(c, x, 0, canvas.Bold.Text(head))
		for y, row := range table[1:] {
			put(c, x, 2+y*step, colours[i].Text(row[i]))
		}
		x += widths[i] + gap
	}
}

func drawNames(c canvas.Canvas, names [][3]string) {
	drawTable(c, [3]canvas.Style{canvas.Muted, gpuColour, canvas.MatrixC}, append([][3]string{{"", "CUDA", "OpenCL"}}, names...))
}

func (scene) drawKernelNames(c canvas.Canvas) {
	drawNames(c, [][3]string{
		{"runs the kernel", "thread", "work-item"},
		{"cooperates", "block", "work-group"},
		{"all of them", "grid", "NDRange"},
		{"in step", "warp", "sub-group"},
		{"a kernel", "__global__", "__kernel"},
		{"fast memory", "__shared__", "__local"},
		{"local index", "threadIdx.x", "get_local_id(0)"},
		{"global index", "blockIdx.x*blockDim.x+threadIdx.x", "get_global_id(0)"},
		{"barrier", "__syncthreads()", "barrier(flags)"},
	})
}

func (scene) drawHostNames(c canvas.Canvas) {
	drawNames(c, [][3]string{
		{"choose a device", "cudaSetDevice", "clGetDeviceIDs, clCreateContext"},
		{"compile", "nvcc, beforehand", "clBuildProgram, as it runs"},
		{"order the work", "a stream", "a command queue"},
		{"allocate", "cudaMalloc", "clCreateBuffer"},
		{"upload", "cudaMemcpy", "clEnqueueWriteBuffer"},
		{"pass arguments", "kernel(A, B, C)", "clSetKernelArg, for each"},
		{"launch", "<<<grid, block>>>", "clEnqueueNDRangeKernel"},
		{"download", "cudaMemcpy", "clEnqueueReadBuffer"},
		{"wait", "cudaStreamSynchronize", "clFinish"},
	})
}

// drawEvents shows which instants each interface can time.
func (scene) drawEvents(c canvas.Canvas) {
	bands := rows(c.Sub(0, 0, c.W, 20), 2)
	for i, title := range []string{"CUDA: you record an event before, and one after", "OpenCL: the launch gives one event, with four times"} {
		body := widget.Section(bands[i], title).From(0, 1)
		start, end, thick := body.W*2/5, body.W*4/5, 1+2*min(c.H/18, 1)
		body.Sub(0, thick/2, body.W, 1).Fill(canvas.Faint, "─")
		fillBox(body.Sub(start, 0, end-start, thick), canvas.Accent, "the kernel runs")
		instants := map[int]string{start: "start", end - 1: "stop"}
		call := canvas.Good.Text("cudaEventElapsedTime(&ms, start, stop)")
		if i == 1 {
			instants = map[int]string{0: "QUEUED", start / 2: "SUBMIT", start: "START", end - 1: "END"}
			call = canvas.MatrixC.Text("clGetEventProfilingInfo: END − START, in ns")
		}
		for x, name := range instants {
			put(body, x, thick, call.Style.Text("▲ "), canvas.Bold.Text(name))
		}
		put(body, start, thick+1, call)
	}
}
