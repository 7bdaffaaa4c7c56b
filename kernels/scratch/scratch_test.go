//go:build unix

package scratch

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const victimVariable = "WARPSTEP_TEST_VICTIM"

// As the victim, it keeps a folder and a grandchild until it is killed.
func TestMain(m *testing.M) {
	if os.Getenv(victimVariable) == "" {
		os.Exit(m.Run())
	}
	dir, _, err := Folder()
	if err == nil {
		cmd := exec.CommandContext(context.Background(), "sh", "-c", "touch scrap; tail -f /dev/null & echo ready; wait")
		cmd.Dir, cmd.Stdout = dir, os.Stdout
		err = Run(cmd)
	}
	panic(err)
}

func TestNothingOutlivesAKill(t *testing.T) {
	temporary := t.TempDir()
	ours, theirs, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer ours.Close()
	victim := exec.CommandContext(t.Context(), os.Args[0])
	victim.Env = append(os.Environ(), victimVariable+"=1", "TMPDIR="+temporary)
	// All that it starts inherit the second copy, so the pipe ends with the last of them.
	victim.Stdout, victim.ExtraFiles = theirs, []*os.File{theirs}
	err = victim.Start()
	if theirs.Close(); err != nil {
		t.Fatal(err)
	}
	_ = ours.SetDeadline(time.Now().Add(time.Minute))
	if said, err := bufio.NewReader(ours).ReadString('\n'); said != "ready\n" {
		t.Fatal(said, err)
	}
	if made, _ := filepath.Glob(filepath.Join(temporary, "*", "scrap")); len(made) != 1 {
		t.Fatalf("it made %v", made)
	}
	_ = victim.Process.Signal(syscall.SIGKILL)
	_ = victim.Wait()
	if _, err := io.ReadAll(ours); err != nil {
		t.Errorf("a process lives on: %v", err)
	}
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestAMissingTemporaryFolderIsNamed(t *testing.T) {
	gone := filepath.Join(t.TempDir(), "gone")
	t.Setenv("TMPDIR", gone)
	if _, _, err := Folder(); err == nil || !strings.Contains(err.Error(), gone+": no such file or directory; make room there, or set TMPDIR") {
		t.Error(err)
	}
}
