package load

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/kernels/toolchain"
	"warpstep/sim/card"
	"warpstep/sim/device"
)

func eachCompiler(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	for _, name := range []string{"nvcc", "clang"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(toolchain.ChoiceVariable, name)
			if _, err := toolchain.Choice("").Find(t.Context()); err != nil {
				t.Skip(err)
			}
			test(t)
		})
	}
}

func save(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "k.cu")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// threads is the block's size at 10×20×30, or why there is none.
func threads(t *testing.T, req Request) string {
	t.Helper()
	req.Lenient = true
	plan, err := load(t, req).Plan(gemm.Size{M: 10, N: 20, K: 30}.Generic(), card.H100().Properties)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(plan[0].Block.X)
}

func TestConstantsAreTheCompilers(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow")
	}
	eachCompiler(t, func(t *testing.T) { //nolint:thelper // it is the test
		for kernel := range strings.FieldsSeq(`conditional_2 redefined_3 enumerator_5 inNamespace_13 function_8 calledWithSize_37 local_9
			liveComment_12 below_14 hidden_15 byMacro_16 byMacro_18 ownLetter_29 field_21 inHeader_11`) {
			if got := threads(t, Request{Path: "testdata/constants.cu", Kernel: kernel}); !strings.HasSuffix(kernel, "_"+got) {
				t.Errorf("%s: got %s", kernel, got)
			}
		}
		for want, req := range map[string]Request{
			"10": {Kernel: "instance<Pixel, 6>"},
			"11": {Kernel: "instance<double, 2>"},
			"24": {Kernel: "local_9", Geometry: target.Geometry{Block: "FOUR * small::WIDTH"}},
			"in the launch, runtime is not an integer constant at the kernel": {Kernel: "notConstant"},
		} {
			if req.Path = "testdata/constants.cu"; threads(t, req) != want {
				t.Errorf("%s: got %s, want %s", req.Kernel, threads(t, req), want)
			}
		}
	})
}

func TestSharedArraysHaveTheCompilersShapes(t *testing.T) {
	want := []device.Buffer{
		{Name: "As", Bytes: 2112, ElementBytes: 8, Outer: "[2][11]", Columns: 12},
		{Name: "flat", Bytes: 64, ElementBytes: 8},
		{Name: "Bs", Bytes: 256, ElementBytes: 8, Outer: "[4]", Columns: 8},
		{Name: "counts", Bytes: 24, ElementBytes: 4, Outer: "[2]", Columns: 3},
		{Name: "twice", Bytes: 64, ElementBytes: 4, Outer: "[8]", Columns: 2},
		{Name: "stage", Bytes: 132, ElementBytes: 4, Outer: "[11]", Columns: 3},
	}
	eachCompiler(t, func(t *testing.T) { //nolint:thelper // it is the test
		loaded := load(t, Request{Path: "testdata/constants.cu", Kernel: "inHeader_11"})
		if diff := cmp.Diff(want, loaded.SharedArrays); diff != "" || strings.Contains(loaded.PTX.Text, answerPrefix) || strings.Contains(loaded.PTX.Text, ".entry "+callPrefix) {
			t.Errorf("%s\n%s", diff, loaded.PTX.Text)
		}
	})
}

func TestAQuestionIsNeverTheFilesMistake(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow")
	}
	eachCompiler(t, func(t *testing.T) { //nolint:thelper // it is the test
		path := save(t, "// launch: grid(1) block(TILE)\n__global__ void k(float *x) { x[0] = 1; }")
		if got := threads(t, Request{Path: path}); !strings.HasPrefix(got, "in the launch, ") || !strings.Contains(got, "TILE") {
			t.Errorf("got %s", got)
		}
		_, err := try(t, Request{Path: save(t, "// launch: grid(1) block(T)\n#define T 1\n__global__ void k(float *x) {\n  x[0] = y;\n}")})
		if rejected, ok := errors.AsType[*RejectedError](err); !ok || len(rejected.Findings) != 1 || rejected.Findings[0].Line != 4 {
			t.Errorf("got %v", err)
		}
	})
}

func TestMainIsFoundAmongTheTokens(t *testing.T) {
	for text, want := range map[string]bool{
		`auto s = "data/*.bin"; int main() {}`:            true,
		"auto main(int, char *[]) /* ; */ -> int try {}":  true,
		`auto s = "int main() {}"; // int main() {}`:      false,
		"int main(); auto s = R\"(\nint main() {}\n)\"; ": false,
	} {
		if HasMain(save(t, text)) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}
