//go:build unix

package toolchain

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// fakeCompiler puts a script in nvcc's place.
func fakeCompiler(t *testing.T, version, body string) {
	t.Helper()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "nvcc"), "#!/bin/sh\n[ $1 != --version ] || exec echo '"+version+"'\n"+body)
	t.Setenv(ChoiceVariable, filepath.Join(dir, "nvcc"))
}

func TestFindChecksTheVersion(t *testing.T) {
	for says, want := range map[string]string{
		"Cuda compilation tools, release 13.0, V13.0.88": "nvcc 13.0.88",
		"Cuda compilation tools, release 11.8, V11.8.89": "",
		"something else":                             "",
		"Debian clang version 14.0.6":                "",
		"Apple clang version 17.0.0":                 "",
		"clang version 19.1.7, without the back end": "",
	} {
		fakeCompiler(t, says, "")
		c, err := Choice("").Find(t.Context())
		if want == "" && !errors.Is(err, ErrNoCompiler) || want != "" && (err != nil || c.String() != want) {
			t.Errorf("%s: got %v, %v", says, c, err)
		}
	}
}

// hanging is a compiler whose child makes a temporary file, and then holds the
// returned pipe open for as long as it lives.
func hanging(t *testing.T) (c *Compiler, pipe string) {
	t.Helper()
	t.Chdir(t.TempDir())
	write(t, "k.cu", fill)
	pipe = filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	fakeCompiler(t, "release 12.4, V12.4.0", `touch "$TMPDIR/scrap"; tail -f /dev/null >'`+pipe+"' &\nwait\n")
	c, err := Choice("").Find(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	c.CacheDir = ""
	return c, pipe
}

func TestCancellingLeavesNothing(t *testing.T) {
	c, pipe := hanging(t)
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := make(chan error)
	go func() {
		_, err := c.Compile(ctx, Request{File: "k.cu"})
		done <- err
	}()

	child, err := os.Open(pipe) // returns once the child runs
	if err != nil {
		t.Fatal(err)
	}
	defer child.Close()
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	_ = child.SetDeadline(time.Now().Add(time.Minute))
	if _, err := io.ReadAll(child); err != nil {
		t.Errorf("the child lives on: %v", err)
	}
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestTimeLimit(t *testing.T) {
	c, _ := hanging(t)
	c.TimeLimit = 20 * time.Millisecond
	if _, err := c.Compile(t.Context(), Request{File: "k.cu"}); !errors.Is(err, errTimeLimit) {
		t.Errorf("got %v", err)
	}
}

func TestEnvironmentErrorsAreNoFindings(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs many processes")
	}
	t.Chdir(t.TempDir())
	write(t, "k.cu", fill)
	for _, c := range []struct{ script, says string }{
		{"kill -SEGV $$", "not over a mistake in your code (signal: segmentation fault"},
		{"yes chatter", "printing more than 1 MiB):\nchatter"},
		{"tr '\\0' x </dev/zero", "printing more than 1 MiB):\nxxx"},
		{"exit 0", "no such file"},
		{"echo 'k.cu:9:1: fatal error: error writing to /tmp/cc.s: No space left on device'; exit 1", "set TMPDIR"},
		{"echo 'k.cu(3): catastrophic error: out of memory'; exit 1", "out of memory"},
	} {
		fakeCompiler(t, "release 12.4, V12.4.0", c.script)
		compiler, err := Choice("").Find(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		compiler.CacheDir = t.TempDir()
		result, err := compiler.Compile(t.Context(), Request{File: "k.cu"})
		if err == nil || !strings.Contains(err.Error(), c.says) || len(err.Error()) > 5000 {
			t.Errorf("%s: got %+v, %.300v", c.script, result, err)
		}
		if kept, _ := os.ReadDir(compiler.CacheDir); len(kept) > 0 {
			t.Errorf("%s: it was cached", c.script)
		}
	}
}

func TestEndlessErrorsAreStillFindings(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs many processes")
	}
	t.Chdir(t.TempDir())
	write(t, "k.cu", fill)
	fakeCompiler(t, "release 12.4, V12.4.0", `yes 'k.cu(1): error: expected a ";"'`)
	c, err := Choice("").Find(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if result, err := c.Compile(t.Context(), Request{File: "k.cu"}); err != nil || len(result.Findings) != maxFindings {
		t.Errorf("got %+v, %v", result, err)
	}
}

// A limit on the size of its files fails a compiler's writes as a full disk does, and needs no privileges.
func TestACompilerThatCannotWrite(t *testing.T) {
	eachFamily(t, func(t *testing.T, c *Compiler) {
		t.Helper()
		write(t, "main.cu", "int large[1 << 20] = {1};\nint main() { return large[1]; }\n")
		installed := c.Path
		c.Path = filepath.Join(t.TempDir(), "limited")
		for _, blocks := range []int{20, 6000} { // of 512 bytes: too few for most files, and for the object alone
			write(t, c.Path, fmt.Sprintf("#!/bin/sh\ntrap '' XFSZ; ulimit -f %d; exec '%s' \"$@\"\n", blocks, installed))
			if p, err := c.Program(t.Context(), ProgramRequest{Files: []string{"main.cu"}}); err == nil || !strings.Contains(err.Error(), "could not write its files") {
				t.Errorf("%d blocks: got %+v, %v", blocks, p, err)
			}
		}
	})
}
