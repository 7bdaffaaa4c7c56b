package tuning

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"warpstep/kernels/builtin"
)

const folderVariable, roomVariable = "WARPSTEP_TEST_FOLDER", "WARPSTEP_TEST_LITTLE_ROOM"

var large = Winner{Card: "A/../card", Size: size.Generic(), Variant: "large", Build: &builtin.Build{PTX: strings.Repeat("ret;", 1<<16)}}

// As a writer, it saves again and again, with a line for each time, until that fails.
func TestMain(m *testing.M) {
	s := Store{os.Getenv(folderVariable)}
	if s.Folder == "" {
		os.Exit(m.Run())
	}
	var err error
	if os.Getenv(roomVariable) != "" {
		err = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 4096, Max: 4096})
	}
	for err == nil {
		err = s.Save(pipelined, large)
		fmt.Println(err)
	}
}

func writer(t *testing.T, s Store, variables ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(append(os.Environ(), folderVariable+"="+s.Folder), variables...)
	return cmd
}

func holds(t *testing.T, s Store, variant string) {
	t.Helper()
	if winners, err := s.List(); err != nil || len(winners) != 1 || winners[0].Variant != variant {
		t.Fatalf("got %d winners, and %v", len(winners), err)
	}
}

func TestAFullDiskKeepsTheOldWinner(t *testing.T) {
	s, _ := saved(t)
	said, err := writer(t, s, roomVariable+"=1").Output()
	check(t, err)
	holds(t, s, "16x128x32")
	if files, _ := os.ReadDir(s.Folder); len(files) != 1 || !strings.Contains(string(said), "file too large") {
		t.Errorf("it left %v, and said %q", files, said)
	}
}

func TestWritersAtOnceThatAreKilled(t *testing.T) {
	s, _ := saved(t)
	var writers [2]*exec.Cmd
	var lines [2]*bufio.Scanner
	for i := range writers {
		writers[i] = writer(t, s)
		out, err := writers[i].StdoutPipe()
		check(t, err)
		check(t, writers[i].Start())
		lines[i] = bufio.NewScanner(out)
	}
	for i := range 20 {
		if next := lines[i%2]; !next.Scan() || next.Text() != "<nil>" {
			t.Fatalf("a writer said %q", next.Text())
		}
		holds(t, s, large.Variant)
	}
	for _, cmd := range writers {
		check(t, cmd.Process.Kill())
		_ = cmd.Wait() // it reports the kill
		holds(t, s, large.Variant)
	}
}
