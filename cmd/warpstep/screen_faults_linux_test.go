package main

import (
	"os"
	"path/filepath"
	"testing"
)

// withoutSpace makes every write to a file fail, as on a full disk.
const withoutSpace = "ulimit -f 0; "

func TestAScreenNeedsATerminal(t *testing.T) {
	for _, line := range []string{"warpstep", "warpstep demo", "warpstep view naive"} {
		ends(t, exitUnjudged, "needs a terminal")(attempt(t, t.TempDir(), line, closedPipe(t)))
		for _, lack := range []string{"exec " + line + " </dev/null", "exec " + line + " >/dev/null", "TERM=dumb exec " + line} {
			ends(t, exitUnjudged, "needs a terminal")(sit(t, terminalKind{}, t.TempDir(), lack).end())
		}
	}
}

func TestATerminalThatNeverAnswers(t *testing.T) {
	for line, first := range map[string]string{"warpstep": "runs in the simulator", "warpstep demo": "sectors moved", "warpstep view naive": "step 1 of"} {
		s := sit(t, terminalKind{mute: true}, t.TempDir(), "exec "+line).await(first).press("?", " Keys ")
		ends(t, exitOK, "")(s.press("?").quit())
	}
}

func TestATerminalThatGoesAwayLosesNoProgress(t *testing.T) {
	for _, kind := range []terminalKind{{mute: true}, {mute: true, detached: true}} {
		home := t.TempDir()
		s := sit(t, kind, home, "exec warpstep").await("[Whole course]").press(keyEnter+"2b", "enter commit").press(keyEnter, "✓ Right")
		s.press("5", "[Run]").terminal.Close()
		ends(t, exitOK, "")(s.end())
		sit(t, terminalKind{}, home, "exec warpstep").await("1 of 1 predictions right")
	}
}

func TestProgressThatCannotBeSavedIsToldOnce(t *testing.T) {
	home := t.TempDir()
	ends(t, exitOK, "")(sit(t, terminalKind{}, home, "exec warpstep").await("[Whole course]").press("s", "[Short path]").quit())

	// The disk fills during a lesson, where there is no map to say so.
	s := sit(t, terminalKind{}, home, withoutSpace+"exec warpstep").await("[Short path]").press(keyEnter+"\t", "[Predict]")
	ends(t, exitOK, "Progress will not be saved")(s.quit())
	if left, _ := filepath.Glob(filepath.Join(home, ".local/state/warpstep/*")); len(left) != 2 {
		t.Errorf("beside the progress and its lock, there should be nothing in %v", left)
	}
	sit(t, terminalKind{}, home, "exec warpstep").await("[Short path]", "next: Idea")

	// Not even root can write in /proc.
	for _, setting := range []string{"HOME=", "HOME=/proc"} {
		s := sit(t, terminalKind{}, t.TempDir(), setting+" exec warpstep").await("! Progress will not be saved")
		ends(t, exitOK, "")(s.press(keyEnter+"\t", "[Predict]").quit())
	}
}

func TestASlideThatCannotBeSavedLeavesNothing(t *testing.T) {
	for _, before := range []string{withoutSpace, "cd /proc; "} {
		home := t.TempDir()
		s := sit(t, terminalKind{}, home, before+"exec warpstep demo banks --on sim").await("wavefronts").press("x", "Not saved: ")
		ends(t, exitOK, "")(s.press("p", "no conflict").quit())
		if left, _ := os.ReadDir(home); len(left) > 0 {
			t.Errorf("it left %v", left)
		}
	}
}
