//go:build unix

package progress_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// A limit on the size of files stands in for a full disk.
func TestAFullDiskLosesNothing(t *testing.T) {
	s := newStore(t)
	save(t, s, "c", did("naive", "Idea"))
	before, err := os.ReadFile(s.Path)
	if err != nil {
		t.Fatal(err)
	}
	writer := exec.Command("sh", "-c", `ulimit -f 0; exec "$0"`, os.Args[0])
	writer.Env = append(os.Environ(), writerVariable+"="+s.Path)
	if said, _ := writer.CombinedOutput(); !strings.HasPrefix(string(said), "Progress will not be saved") {
		t.Errorf("%s", said)
	}
	holds(t, s.Path, string(before))
}
