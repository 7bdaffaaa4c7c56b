package hetero

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"warpstep/kernels/hetero/pipeline"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/run/page"
	"warpstep/sim/finding"
)

const untimed = "Without a GPU, nothing here is timed. "

// writeText writes a run's verdict and, if it was right, a body and the notes. The body returns how the run was verified.
func (s Setting) writeText(w io.Writer, title string, body func(*textPage) string) error {
	details := []string{"", strings.ToUpper(string(s.Precision))}
	if s.Padding > 0 {
		details = append(details, "rows padded by "+finding.Count(s.Padding))
	}
	if s.Device != "" {
		details = append(details, s.Device)
	}
	var p textPage
	if s.Wrong() {
		p.Line(page.Bad.Of("WRONG  "), page.Bold.Of(title), page.Plain.Of(strings.Join(details, " · ")))
		p.Prose(page.Span{}, s.Mistake)
		return p.Flush(w)
	}
	p.Line(page.Good.Of("PASS  "), page.Bold.Of(title), page.Plain.Of(strings.Join(details, " · ")))
	verified := body(&p)
	p.Line()
	for _, note := range append([]string{verified}, s.Notes...) {
		p.Prose(page.Span{}, note)
	}
	return p.Flush(w)
}

func describeCPU(s Setting) string {
	return page.Count(s.Threads, "thread") + ", " + s.Vectors + " micro-kernel"
}

func describeSpeed(s Speed) string {
	return fmt.Sprintf("%s ms, %s GFLOP/s", page.Significant(s.Milliseconds), page.Significant(s.GFLOPS))
}

// WriteText writes speeds as a table for each size.
func (c *Chart) WriteText(w io.Writer) error {
	title := "cpu"
	if c.OpenCL != "" {
		title = "opencl"
	}
	return c.writeText(w, title, c.body)
}

func (c *Chart) body(p *textPage) string {
	if slices.ContainsFunc(c.Results, func(r Point) bool { return r.Family == OnCPU }) {
		p.Fact("CPU", describeCPU(c.Setting))
	}
	p.Fact("OpenBLAS", c.OpenBLAS)
	p.Fact("OpenCL", c.OpenCL)
	bySize := map[gemm.Size][]Point{}
	for _, r := range c.Results {
		bySize[r.Size] = append(bySize[r.Size], r)
	}
	for _, r := range c.Results {
		if points, due := bySize[r.Size]; due {
			p.points(points)
			delete(bySize, r.Size)
		}
	}
	return "Each was first verified against the exact product. No time includes transfers."
}

func (p *textPage) points(points []Point) {
	const cells = 16
	table := page.Columns(-9, -12, 9, 9, 7, 9)
	p.Heading(points[0].Size.String(), "measured medians")
	p.Line(page.Faint.Of(table.Row("on", "kernel", "GFLOP/s", "ms", "spread", "speed-up")))
	fastest := slices.MaxFunc(points, func(a, b Point) int { return cmp.Compare(a.GFLOPS, b.GFLOPS) })
	for _, r := range points {
		row := page.Plain.Of(table.Row(string(r.Family), r.Kernel, page.Significant(r.GFLOPS), page.Significant(r.Milliseconds),
			page.Percent(r.Spread), page.Significant(r.GFLOPS/points[0].GFLOPS)+"×", ""))
		p.Line(append([]page.Span{row}, page.Bar(cells*r.GFLOPS/fastest.GFLOPS, 0)...)...)
	}
	if i := slices.IndexFunc(points, func(r Point) bool { return r.Family == OnOpenBLAS }); i > 0 {
		p.Line(page.Plain.Of(fmt.Sprintf("  %s reaches %.2f× OpenBLAS.", points[i-1].Kernel, points[i-1].GFLOPS/points[i].GFLOPS)))
	}
}

// WriteText writes a hybrid product's rates, its prediction and its sweep.
func (r *Sharing) WriteText(w io.Writer) error {
	return r.writeText(w, "hybrid "+r.Size.String(), r.body)
}

func (r *Sharing) body(p *textPage) string {
	const verified = "The product was verified against the exact one."
	columns := func(s Split) string {
		return fmt.Sprintf("%.1f%% to the GPU (%s)", 100*s.GPUShare, page.Count(s.GPUColumns, "column"))
	}
	if r.Simulated {
		p.Fact("CPU", describeCPU(r.Setting))
		p.Fact("share", columns(r.Default)+", with "+r.Kernel)
		return untimed + verified
	}
	p.Fact("CPU", fmt.Sprintf("%s GFLOP/s: %s", page.Significant(r.CPUGFLOPS), describeCPU(r.Setting)))
	p.Fact("GPU", fmt.Sprintf("%s GFLOP/s: %s, and %s ms of transfers", page.Significant(r.GPUGFLOPS), r.Kernel, page.Significant(r.TransferMilliseconds)))
	p.Fact("Q/(Q+1)", fmt.Sprintf("%.1f%% to the GPU, if transfers were free", 100*r.RatioShare))
	p.Fact("predicted", fmt.Sprintf("%s, %.1f%% slower than the best below", columns(r.Predicted), 100*(r.Predicted.Milliseconds/r.Best.Milliseconds-1)))
	gain := r.GPUAlone.Milliseconds / r.Default.Milliseconds
	p.Fact("default", fmt.Sprintf("%s, %.2f× as fast as the GPU alone", columns(r.Default), gain))
	if gain < 1.05 {
		p.Fact("", "The CPU adds little beside this GPU and kernel.")
	}
	p.sweep(r)
	return verified + " Times include transfers, from pinned memory."
}

func (p *textPage) sweep(r *Sharing) {
	table := page.Columns(9, 8, 8, 8, 9, 8)
	p.Heading("Shares", "medians, in ms")
	p.Line(page.Faint.Of(page.Columns(9, 26, 18).Row("", "measured", "predicted")))
	p.Line(page.Faint.Of(table.Row("GPU's", "in all", "CPU", "GPU", "CPU", "GPU")))
	for _, s := range r.Sweep {
		var marks string
		if s == r.Predicted {
			marks += " predicted"
		}
		if s == r.Best {
			marks += " best"
		}
		p.Line(page.Plain.Of(table.Row(page.Percent(s.GPUShare), page.Significant(s.Milliseconds),
			page.Significant(s.Measured.CPUMilliseconds), page.Significant(s.Measured.GPUMilliseconds),
			page.Significant(s.Predicted.CPUMilliseconds), page.Significant(s.Predicted.GPUMilliseconds))), page.Good.Of(marks))
	}
}

// WriteText writes how a problem was sliced, and the pipeline's timelines.
func (r *Streaming) WriteText(w io.Writer) error {
	title, slice, verified := "out-of-core "+r.Size.String(), r.Slice.String(), "With one buffer and with two, each element was verified against the exact product."
	if r.Work == "nbody" {
		pulling := " bodies pulling on "
		if r.Slice.K == 1 {
			pulling = " body pulling on "
		}
		title, slice = "nbody "+finding.Count(r.Size.M), finding.Count(r.Slice.K)+pulling+finding.Count(r.Slice.M)
		verified = fmt.Sprintf("With one buffer and with two, the step is within %.2g of float64.", r.Error)
	}
	return r.writeText(w, title, func(p *textPage) string { return r.body(p, slice, verified) })
}

func (r *Streaming) body(p *textPage, slice, verified string) string {
	amount := func(bytes int) string { return humanize.IBytesN(uint64(bytes), 3) }
	p.Fact("slices", fmt.Sprintf("%s of %s, through %s on %s", finding.Count(r.Slices), slice, r.Kernel, page.Count(r.Devices, "device")))
	p.Fact("memory", fmt.Sprintf("%s of a budget of %s; the whole problem takes %s", amount(r.Passes[1].DeviceBytes), amount(r.BudgetBytes), amount(r.ProblemBytes)))
	p.Fact("moved", amount(r.UploadedBytes)+" to the device, "+amount(r.DownloadedBytes)+" to the host")
	if r.Simulated {
		return untimed + verified
	}
	p.overlap(r)
	for _, pass := range r.Passes {
		p.Heading(page.Count(pass.Buffers, "buffer"), describeSpeed(pass.Speed)+", after "+page.Significant(pass.SetupMilliseconds)+" ms to allocate and pin")
		p.timeline(pass, r.Devices, max(r.Passes[0].Milliseconds, r.Passes[1].Milliseconds))
	}
	return verified + " Times run from ordinary host memory and back to it. In the timelines, █ and ▒ are the two buffers."
}

func (p *textPage) overlap(r *Streaming) {
	if r.Hidden {
		p.Fact("transfers", "can be hidden: computing a slice outlasts moving it")
	} else {
		p.Fact("transfers", "cannot be hidden: the "+string(r.Bottleneck)+" stage outlasts the computing")
	}
	ours := r.Passes[1].GFLOPS
	if r.Resident.GFLOPS > 0 {
		p.Fact("resident", fmt.Sprintf("%s; two buffers reach %.0f%% of that", describeSpeed(r.Resident), 100*ours/r.Resident.GFLOPS))
	}
	for _, xt := range r.CUBLASXt {
		p.Fact("cuBLASXt", fmt.Sprintf("%s in blocks of %d; ours is %.2f× that", describeSpeed(xt.Speed), xt.Block, ours/xt.GFLOPS))
	}
}

// timeline has a row for each stage of each device, and a cell for each instant.
func (p *textPage) timeline(pass Pass, devices int, milliseconds float64) {
	const cells = page.Width - 20
	for device := range devices {
		if devices > 1 {
			p.Line(page.Faint.Of(fmt.Sprint("  device ", device)))
		}
		for _, stage := range pipeline.Stages {
			row, busy := []rune(strings.Repeat(" ", cells)), 0.0
			for _, s := range pass.Timeline {
				if s.Device != device || s.Stage != stage {
					continue
				}
				busy += s.End - s.Start
				for cell := range row {
					if at := (float64(cell) + 0.5) * milliseconds / cells; s.Start <= at && at < s.End {
						row[cell] = []rune("█▒")[s.Buffer]
					}
				}
			}
			p.Line(page.Faint.Of(page.Columns(-12).Row(string(stage))), page.Plain.Of(string(row)), page.Faint.Of(fmt.Sprintf(" %3.0f%%", 100*busy/pass.Milliseconds)))
		}
	}
}

type textPage struct{ page.Page }
