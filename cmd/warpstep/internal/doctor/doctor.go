// Package doctor finds out what warpstep can do on this computer, and what to
// install so that it can do more.
package doctor

import (
	"context"
	"io"
	"slices"
	"sync"

	"warpstep/kernels/run/page"
	"warpstep/kernels/toolchain"
)

// Check is one thing that was looked for or tried.
type Check struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
}

// Remedy is something missing that can be added.
type Remedy struct {
	Why     string `json:"why"`
	Command string `json:"command,omitempty"` // empty where no one command does it
}

// Report is all that was found.
type Report struct {
	System   string   `json:"system"`
	Parts    []Check  `json:"parts"`
	Uses     []Check  `json:"uses"`
	Remedies []Remedy `json:"remedies"`
}

// Examine looks at the GPU and tries the compilers and OpenCL, side by side.
func Examine(ctx context.Context, system System, compiler toolchain.Choice) *Report {
	var card cardState
	var nvcc, clang, openCL Check
	var tried compilerProbe
	var group sync.WaitGroup
	group.Go(func() { card = examineCard(ctx) })
	group.Go(func() { nvcc = findCompiler(ctx, toolchain.NVCC) })
	group.Go(func() { clang = findCompiler(ctx, toolchain.Clang) })
	group.Go(func() { tried = tryCompiler(ctx, compiler) })
	group.Go(func() { openCL = tryOpenCL(ctx) })
	group.Wait()

	builtins := []Check{{"The course and built-in kernels", true, "they need nothing installed"}}
	return &Report{
		System:   system.Name,
		Parts:    append(card.checks(), nvcc, clang),
		Uses:     slices.Concat(builtins, tried.uses(system), card.uses(system), []Check{openCL}),
		Remedies: system.remedies(card, tried),
	}
}

func findCompiler(ctx context.Context, family toolchain.Family) Check {
	c, err := family.Find(ctx)
	if err != nil {
		return Check{Name: string(family), Detail: err.Error()}
	}
	return Check{string(family), true, c.Version + ", at " + c.Path}
}

// WriteText writes what is installed, what works with it, and what to add.
func (r *Report) WriteText(w io.Writer) error {
	var p page.Page
	p.Line(page.Bold.Of("warpstep doctor"), page.Faint.Of("  "+r.System))
	writeChecks(&p, "Installed", r.Parts)
	writeChecks(&p, "What works", r.Uses)
	if len(r.Remedies) > 0 {
		p.Heading("What to add", "")
	}
	for _, remedy := range r.Remedies {
		p.Prose(page.Plain.Of("  "), remedy.Why)
		if remedy.Command != "" { // never wrapped, so that it can be copied
			p.Line(page.Bold.Of("      " + remedy.Command))
		}
	}
	return p.Flush(w)
}

func writeChecks(p *page.Page, title string, checks []Check) {
	p.Heading(title, "")
	widest := 0
	for _, check := range checks {
		widest = max(widest, len(check.Name))
	}
	for _, check := range checks {
		style, mark := page.Wary, "✗"
		if check.OK {
			style, mark = page.Good, "✓"
		}
		p.Prose(style.Of(page.Columns(1, -widest-2).Row(mark, check.Name)), check.Detail)
	}
}
