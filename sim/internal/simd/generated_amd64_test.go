package simd

import (
	"bytes"
	"os"
	"os/exec"
	"regexp"
	"testing"
)

// What the operations compute is tested through the simulator, against its slow path.

func TestAssemblyIsCurrentAndOnlyAVX2(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the generator")
	}
	committed, err := os.ReadFile("avx2_amd64.s")
	if err != nil {
		t.Fatal(err)
	}
	fresh, err := exec.CommandContext(t.Context(), "go", "run", "./asmgen").Output()
	if err != nil {
		t.Fatal(err)
	}
	// The first line quotes the generator's command.
	if !bytes.Equal(committed[bytes.IndexByte(committed, '\n'):], fresh[bytes.IndexByte(fresh, '\n'):]) {
		t.Error("the assembly is stale: run go generate")
	}
	// When avo runs short of registers it takes those that only AVX-512 has.
	if register := regexp.MustCompile(`\b([XY](1[6-9]|[23]\d)|Z\d+)\b`).Find(fresh); register != nil {
		t.Errorf("the assembly uses %s", register)
	}
}
