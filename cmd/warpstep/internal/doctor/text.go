package doctor

import (
	"io"

	"warpstep/kernels/run/page"
)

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
