package picture

import (
	"strings"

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
	if c.W-keyWidth < 2*c.H && c.H > keyRows+LeastHeight {
		area, key = c.SplitBottom(keyRows, 1)
		return area, key.From(axisLabelWidth+2, 0)
	}
	return c.SplitLeft(c.W-keyWidth-2, 2)
}
