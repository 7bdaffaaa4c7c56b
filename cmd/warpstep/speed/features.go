//go:build linux

package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
)

// screen is what a user types, each time followed by a text that must then appear.
type screen struct {
	name, line string
	dialogue   []string
}

const solutions = "../../../../lessons/grading/assignment/builtin/"

// These take the device as a last argument.
var (
	screens = []screen{
		{"The course's first screen", "warpstep", []string{"", "Coalesced"}},
		{"The same, on to a lesson's Watch step", "warpstep", []string{"", "Coalesced", "jj\r", "Predict", "4", "lane 0"}},
		{"", "warpstep demo banks", []string{"", "wavefront"}},
		{"", "warpstep view warp-tiled --size 100x77x53", []string{"", "lane 0"}},
		{"", "warpstep view warp-tiled --size 4000x3001x2002", []string{"", "lane 0"}},
		{"", "warpstep view " + rowPerLane + " --size 1500", []string{"", "lane 0"}},
		{"", "warpstep view program.cu -- 100", []string{"", "lane 0"}},
	}
	runs = []string{
		"warpstep run vectorized --size 100x77x53",
		"warpstep run vectorized --size 1500x1001x999",
		"warpstep run pipelined --size 1500x1001x999",
		"warpstep run mma --size 1500x1000x1000",
		"warpstep run wgmma --size 1500x1000x1000",
		"warpstep run " + rowPerLane + " --size 100x77x53",
		"warpstep run " + rowPerLane + " --size 1500x1001x999",
		"warpstep run program.cu -- 100",
		"warpstep run program.cu -- 1000",
		"warpstep run hybrid --size 700",
		"warpstep run out-of-core --size 700",
		"warpstep run nbody --bodies 3000",
		"warpstep demo lockstep --svg",
	}
)

// FOLDER is new for each run, and a CLASS is so many different submissions.
var withoutDevice = []string{
	"warpstep --check --on sim",
	"warpstep init FOLDER",
	"warpstep grade naive " + solutions + "naive/solution.cu",
	"warpstep grade pipelined " + solutions + "pipelined/solution.cu",
	"warpstep grade smem-tiled CLASS-OF-4 --out FOLDER",
	"warpstep grade smem-tiled CLASS-OF-40 --out FOLDER",
	"warpstep assignment check " + solutions + "wmma",
	"warpstep run cpu --size 500",
	"warpstep run opencl --size 300",
	"warpstep doctor",
}

var needGPU = []string{
	"warpstep run warp-tiled --size 4000x3001x2002",
	"warpstep bench warp-tiled --size 500",
	"warpstep bench warp-tiled --size 4000x3001x2002",
	"warpstep tune pipelined --embedded --size 1500x1001x999",
}

func features() { timeFeatures("Features", "sim", withoutDevice) }

func onGPU() { timeFeatures("Features on a GPU", "gpu", needGPU) }

func timeFeatures(title, device string, others []string) {
	scratch := must(os.MkdirTemp("", "speed"))
	defer os.RemoveAll(scratch)
	check(os.Setenv("XDG_CONFIG_HOME", scratch)) // where tune keeps its winners
	table(title, fmt.Sprintf("on %d cores", allCores), "seconds", "peak MB")
	for _, s := range screens {
		name := cmp.Or(s.name, quoted(s.line)+", until it shows an access")
		s.line = on(device, s.line)
		row(name, seconds(bestOf(func() measurement { return s.measure(must(os.MkdirTemp(scratch, ""))) }).seconds), "")
	}
	for i, line := range slices.Concat(runs, others) {
		name := quoted(line)
		if i < len(runs) {
			line = on(device, line)
		}
		if !strings.Contains(line, "CLASS") { // whose compiles are never cached
			measureOnce(onCores(allCores, withFolders(scratch, line)...))
		}
		m := bestOf(func() measurement { return measureOnce(onCores(allCores, withFolders(scratch, line)...)) })
		row(name, seconds(m.seconds), fmt.Sprint(m.megabytes))
	}
}

func on(device, line string) string {
	ours, theirs, _ := strings.Cut(line, " -- ")
	return strings.TrimSuffix(ours+" --on "+device+" -- "+theirs, " -- ")
}

// withFolders is a command, with its folders made.
func withFolders(scratch, line string) []string {
	words := command(line)
	for i, word := range words {
		students, isClass := strings.CutPrefix(word, "CLASS-OF-")
		if !isClass && word != "FOLDER" {
			continue
		}
		if words[i] = must(os.MkdirTemp(scratch, "")); isClass {
			writeClass(words[i], must(strconv.Atoi(students)))
		}
	}
	return words
}

func writeClass(folder string, students int) {
	solution := must(os.ReadFile(solutions + "smem-tiled/solution.cu"))
	for i := range students {
		own := fmt.Appendf(slices.Clip(solution), "// %s %d\n", folder, i)
		check(os.WriteFile(filepath.Join(folder, fmt.Sprintf("student%d.cu", i)), own, 0o600))
	}
}

// quoted shows a command without the folders of its files, or their launches.
func quoted(line string) string {
	words := strings.Fields(strings.Replace(line, rowPerLane, "row_per_lane.cu", 1))
	for i := range words {
		words[i] = filepath.Base(words[i])
	}
	return "`" + strings.Join(words, " ") + "`"
}

// measure plays the dialogue through a pseudo-terminal, as a new user whose progress goes to a folder.
func (s screen) measure(state string) measurement {
	cmd, start := onCores(allCores, command(s.line)...), time.Now()
	cmd.Env = append(cmd.Environ(), "TERM=xterm-256color", "XDG_STATE_HOME="+state)
	terminal := must(pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120}))
	defer terminal.Close()
	defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	for steps := s.dialogue; len(steps) > 0; steps = steps[2:] {
		must(terminal.WriteString(steps[0]))
		for shown, more := "", make([]byte, 1<<16); !strings.Contains(ansi.Strip(shown), steps[1]); {
			n, err := terminal.Read(more)
			if shown += string(more[:n]); err != nil {
				check(fmt.Errorf("%s never showed %q:\n%s", s.line, steps[1], ansi.Strip(shown)))
			}
		}
	}
	check(cmd.Process.Kill())
	_ = cmd.Wait() // it says that it was killed
	return measurement{seconds: elapsed(start, cmd)}
}
