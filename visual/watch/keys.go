package watch

import (
	tea "charm.land/bubbletea/v2"

	"warpstep/sim/arith"
	"warpstep/visual/shell"
)

// page is the steps of a leap.
const page = 32

// Keys leaves tab, the digits and g to whoever embeds the screen, and esc too
// unless a recording is awaited.
func (s *Screen) Keys() []shell.Key {
	keys := []shell.Key{
		shell.Bind("esc", "cancel", s.cancel, "esc").Explain("stop recording").When(s.waiting()),
		shell.Bind("enter", "try again", s.queue.Retry, "enter").When(s.failed() && (s.main.ready() || len(s.findings) == 0)),
	}
	if !s.main.ready() {
		return keys
	}
	play := "play"
	if s.playing {
		play = "pause"
	}
	playKey := shell.Bind("space", play, s.togglePlay, "space").Explain("play, pause")
	keys = append(keys, shell.Pair("f/F", "finding", s.findingBy, "F", "f").Explain("next, previous finding").When(len(s.findings) > 0))
	if s.inStages() {
		return append(keys, s.stagesKeys(playKey)...)
	}
	reading := s.view == Code || s.view == Findings
	return append(keys,
		shell.Pair("←/→", "step", s.stepBy, "left", "right").Explain("step back, forward"),
		shell.Pair("↑/↓", "scroll", s.scrollBy, "up", "down").When(reading),
		playKey,
		shell.Pair("v", "view", s.viewBy, "V", "v").Explain("next view; V previous"),
		shell.Bind("c", "compare", s.toggleCompare, "c").Explain("beside the kernel before").When(s.before != nil),
		shell.Pair("z", "zoom", s.zoomBy, "Z", "z").Explain("zoom out; Z in"),
		shell.Pair("w", "warp", s.warpBy, "W", "w", "up", "down").Explain("next warp; W previous"),
		shell.Pair("l", "lane", s.laneBy, "L", "l").Explain("next lane; L previous"),
		shell.Pair("b", "block", s.blockBy, "B", "b").Explain("next block; B previous"),
		shell.Pair("[/]", "grid row", func(delta int) tea.Cmd { return s.blockBy(delta * s.main.grid().X) }, "[", "]").
			Explain("a row of blocks up, down").Minor(),
		shell.Pair("n", "barrier", s.barrierBy, "N", "n").Explain("next barrier; N previous"),
		shell.Pair("s", "line", s.lineBy, "S", "s").Explain("next line; S previous"),
		shell.Bind("x", "worst", s.jumpToWorst, "x").Explain("the most wasteful access"),
		shell.Pair("-/+", "speed", s.speedBy, "-", "+", "_", "=").Explain("play slower, faster"),
		shell.Pair("pgup/dn", "leap", func(delta int) tea.Cmd { return s.stepBy(delta * page) }, "pgup", "pgdown").
			Explain("32 steps back, forward").Minor(),
		shell.Pair("home/end", "ends", func(delta int) tea.Cmd { return s.stepTo(delta * pastTheEnd) }, "home", "end").
			Explain("first, last step").Minor(),
	)
}

func (s *Screen) scrollBy(delta int) tea.Cmd {
	s.scroll += delta
	return nil
}

func (s *Screen) zoomBy(delta int) tea.Cmd {
	s.zoom = zoom(arith.Wrap(int(s.zoom)+delta, len(zoomNames)))
	s.notice = "The matrices show " + zoomNames[s.zoom] + "."
	return nil
}
