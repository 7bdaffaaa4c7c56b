package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"

	"warpstep/kernels/launch"
	"warpstep/kernels/run/page"
)

// How often progress is shown. Work that is over sooner shows none.
const (
	terminalInterval = 200 * time.Millisecond
	logInterval      = 5 * time.Second
)

// longLaunch is the time in the simulator beyond which --sample is offered.
const longLaunch = 30 * time.Second

// progressLine shows progress on standard error: on one line that is rewritten
// in a terminal, and otherwise as a line now and then.
type progressLine struct {
	out     io.Writer
	columns int // 0 unless it is a terminal
	quit    chan struct{}

	mutex         sync.Mutex
	latest        launch.Progress
	since, logged time.Time // when the stage began, and when a line was last added
	drawn, warned bool
}

// startProgress shows a stage, unless that is empty, until another is given.
func startProgress(stage string) *progressLine {
	p := &progressLine{out: os.Stderr, quit: make(chan struct{}), logged: time.Now()}
	p.show(launch.Progress{Stage: stage})
	if columns, _, err := term.GetSize(os.Stderr.Fd()); err == nil && columns > 1 && os.Getenv("TERM") != "dumb" {
		p.columns = columns
	}
	go func() {
		for ticks := time.Tick(terminalInterval); ; {
			select {
			case <-p.quit:
				return
			case now := <-ticks:
				p.draw(now)
			}
		}
	}()
	return p
}

// show takes a zero value to mean that the line must be gone when it returns.
func (p *progressLine) show(progress launch.Progress) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if progress.Stage != p.latest.Stage {
		p.since = time.Now()
	}
	if p.latest = progress; progress.Stage == "" {
		p.erase()
	}
}

// stop returns once the line has been erased.
func (p *progressLine) stop() {
	close(p.quit)
	p.show(launch.Progress{})
}

func (p *progressLine) erase() {
	if p.drawn {
		fmt.Fprint(p.out, "\r"+ansi.EraseLineRight)
	}
	p.drawn = false
}

func (p *progressLine) draw(now time.Time) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	elapsed := now.Sub(p.since)
	// A program may have begun a line of its own, which a short launch leaves alone.
	if p.latest.Stage == "" || !p.drawn && elapsed < terminalInterval && p.columns > 0 {
		return
	}
	if left := timeLeft(p.latest, elapsed); !p.warned && elapsed+left > longLaunch && left > 0 && strings.HasPrefix(p.latest.Stage, "simulating") {
		p.erase()
		fmt.Fprintf(p.out, "warpstep: this launch will take about %v in the simulator.\n"+
			"To check and count only a few blocks, press Ctrl-C and add --sample.\n", (elapsed + left).Round(time.Second))
		p.warned = true
	}
	switch text := describeProgress(p.latest, elapsed); {
	case p.columns > 0:
		fmt.Fprint(p.out, "\r"+ansi.EraseLineRight, ansi.Truncate(bar(p.latest)+text, p.columns-1, "…"))
		p.drawn = true
	case now.Sub(p.logged) >= logInterval:
		fmt.Fprintln(p.out, text)
		p.logged = now
	}
}

func bar(p launch.Progress) string {
	const cells = 16
	if p.Total == 0 {
		return ""
	}
	full := min(cells, cells*p.Done/p.Total)
	return strings.Repeat("█", full) + strings.Repeat("░", cells-full) + " "
}

// timeLeft is 0 until there is enough to go by.
func timeLeft(p launch.Progress, elapsed time.Duration) time.Duration {
	if p.Done == 0 || elapsed < time.Second {
		return 0
	}
	return time.Duration(float64(elapsed) * float64(p.Total-p.Done) / float64(p.Done))
}

func describeProgress(p launch.Progress, elapsed time.Duration) string {
	text := page.Safe(p.Stage) + "…"
	if p.Total == 0 {
		return text
	}
	text += fmt.Sprintf(" %d%%", 100*p.Done/p.Total)
	if left := timeLeft(p, elapsed); left > 0 {
		text += fmt.Sprintf(", about %v left", left.Round(time.Second))
	}
	return text
}
