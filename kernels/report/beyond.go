package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"warpstep/kernels/beyond"
	"warpstep/kernels/gemm"
	"warpstep/sim/finding"
)

const untimed = "The simulator has no clock, so nothing here is timed. "

// open starts the report of a run that goes beyond one kernel, and says whether it was right.
func (p *page) open(title string, s beyond.Setting) bool {
	details := []string{"", strings.ToUpper(string(s.Precision))}
	if s.Padding > 0 {
		details = append(details, "rows padded by "+finding.Count(s.Padding))
	}
	if s.Device != "" {
		details = append(details, s.Device)
	}
	if s.Wrong() {
		p.line(span{bad, "WRONG  "}, span{bold, title}, span{plain, strings.Join(details, " · ")})
		p.prose(span{}, s.Mistake)
		return false
	}
	p.line(span{good, "PASS  "}, span{bold, title}, span{plain, strings.Join(details, " · ")})
	return true
}

func (p *page) close(w io.Writer, s beyond.Setting, verified string) error {
	p.line()
	for _, note := range append([]string{verified}, s.Notes...) {
		p.prose(span{}, note)
	}
	return p.flush(w)
}

func describeCPU(s beyond.Setting) string {
	return count(s.Threads, "thread") + ", " + s.Vectors + " micro-kernel"
}

func describeSpeed(s beyond.Speed) string {
	return fmt.Sprintf("%s ms, %s GFLOP/s", significant(s.Milliseconds), significant(s.GFLOPS))
}

// Chart writes speeds as a table for each size.
func Chart(w io.Writer, c *beyond.Chart) error {
	var p page
	title := "cpu"
	if c.OpenCL != "" {
		title = "opencl"
	}
	if !p.open(title, c.Setting) {
		return p.flush(w)
	}
	if slices.ContainsFunc(c.Results, func(r beyond.Point) bool { return r.Family == beyond.OnCPU }) {
		p.fact("CPU", describeCPU(c.Setting))
	}
	p.fact("OpenBLAS", c.OpenBLAS)
	p.fact("OpenCL", c.OpenCL)
	bySize := map[gemm.Size][]beyond.Point{}
	for _, r := range c.Results {
		bySize[r.Size] = append(bySize[r.Size], r)
	}
	for _, r := range c.Results {
		if points, due := bySize[r.Size]; due {
			p.points(points)
			delete(bySize, r.Size)
		}
	}
	return p.close(w, c.Setting, "Each was first verified against the exact product. No time includes transfers.")
}

func (p *page) points(points []beyond.Point) {
	const columns, cells = "  %-9s %-12s %9s %9s %7s %9s", 16
	p.heading(points[0].Size.String(), "measured medians")
	p.line(span{faint, fmt.Sprintf(columns, "on", "kernel", "GFLOP/s", "ms", "spread", "speed-up")})
	fastest := slices.MaxFunc(points, func(a, b beyond.Point) int { return cmp.Compare(a.GFLOPS, b.GFLOPS) })
	for _, r := range points {
		row := span{plain, fmt.Sprintf(columns+" ", r.Family, r.Kernel, significant(r.GFLOPS), significant(r.Milliseconds),
			percent(r.Spread), significant(r.GFLOPS/points[0].GFLOPS)+"×")}
		p.line(append([]span{row}, bar(cells*r.GFLOPS/fastest.GFLOPS, 0)...)...)
	}
	if i := slices.IndexFunc(points, func(r beyond.Point) bool { return r.Family == beyond.OnOpenBLAS }); i > 0 {
		p.line(span{plain, fmt.Sprintf("  %s reaches %.2f× OpenBLAS.", points[i-1].Kernel, points[i-1].GFLOPS/points[i].GFLOPS)})
	}
}

// Sharing writes a hybrid product's rates, its prediction and its sweep.
func Sharing(w io.Writer, r *beyond.Sharing) error {
	var p page
	if !p.open("hybrid "+r.Size.String(), r.Setting) {
		return p.flush(w)
	}
	const verified = "The product was verified against the exact one."
	columns := func(s beyond.Split) string {
		return fmt.Sprintf("%.1f%% to the GPU (%s)", 100*s.GPUShare, count(s.GPUColumns, "column"))
	}
	if r.Simulated {
		p.fact("CPU", describeCPU(r.Setting))
		p.fact("share", columns(r.Default)+", with "+r.Kernel)
		return p.close(w, r.Setting, untimed+verified)
	}
	p.fact("CPU", fmt.Sprintf("%s GFLOP/s: %s", significant(r.CPUGFLOPS), describeCPU(r.Setting)))
	p.fact("GPU", fmt.Sprintf("%s GFLOP/s: %s, and %s ms of transfers", significant(r.GPUGFLOPS), r.Kernel, significant(r.TransferMilliseconds)))
	p.fact("Q/(Q+1)", fmt.Sprintf("%.1f%% to the GPU, if transfers were free", 100*r.RatioShare))
	p.fact("predicted", fmt.Sprintf("%s, %.1f%% slower than the best below", columns(r.Predicted), 100*(r.Predicted.Milliseconds/r.Best.Milliseconds-1)))
	gain := r.GPUAlone.Milliseconds / r.Default.Milliseconds
	p.fact("default", fmt.Sprintf("%s, %.2f× as fast as the GPU alone", columns(r.Default), gain))
	if gain < 1.05 {
		p.fact("", "The CPU adds little beside this GPU and kernel.")
	}
	p.sweep(r)
	return p.close(w, r.Setting, verified+" Times include transfers, from pinned memory.")
}

func (p *page) sweep(r *beyond.Sharing) {
	const columns = "  %9s %8s %8s %8s %9s %8s"
	p.heading("Shares", "medians, in ms")
	p.line(span{faint, fmt.Sprintf("  %9s %26s %18s", "", "measured", "predicted")})
	p.line(span{faint, fmt.Sprintf(columns, "GPU's", "in all", "CPU", "GPU", "CPU", "GPU")})
	for _, s := range r.Sweep {
		var marks string
		if s == r.Predicted {
			marks += " predicted"
		}
		if s == r.Best {
			marks += " best"
		}
		p.line(span{plain, fmt.Sprintf(columns, percent(s.GPUShare), significant(s.Milliseconds),
			significant(s.Measured.CPUMilliseconds), significant(s.Measured.GPUMilliseconds),
			significant(s.Predicted.CPUMilliseconds), significant(s.Predicted.GPUMilliseconds))}, span{good, marks})
	}
}
