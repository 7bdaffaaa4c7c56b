package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// probes are what this test program does when it is the confined process.
var probes = map[string]func(){
	"socket": func() {
		_, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0) // it is never bound or connected
		fmt.Print(err)
	},
	"memory": func() {
		held := strings.Repeat("x", 200<<20)
		_, _ = os.Stdin.Read(make([]byte, 1))
		fmt.Print(held[len(held)-1:])
	},
}

func TestMain(m *testing.M) {
	if Main(); probes[os.Args[len(os.Args)-1]] != nil {
		probes[os.Args[len(os.Args)-1]]()
		return
	}
	os.Exit(m.Run())
}

// eachRoute runs a test under every mechanism that this user has: root has all three.
func eachRoute(t *testing.T, test func(*testing.T, Policy)) {
	t.Helper()
	mechanisms, err := Mechanisms()
	if err != nil {
		t.Fatal(err)
	}
	if mechanisms[0] == (Mechanism{Landlock: true, OwnUser: true}) {
		mechanisms = append(mechanisms, Mechanism{OwnUser: true})
	}
	for _, mechanism := range mechanisms {
		t.Run(mechanism.String(), func(t *testing.T) {
			test(t, Policy{Mechanism: mechanism, Scratch: folder(t), Limits: Limits{Time: 20 * time.Second, MemoryBytes: 100 << 20, Threads: 32, FileBytes: 1 << 20}})
		})
	}
}

// folder is one that another user can be given, which a test's own is not.
func folder(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "confine-") //nolint:usetesting // see above
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func run(t *testing.T, policy Policy, p Process) (string, error) {
	t.Helper()
	// The input stays open, so that a process can wait on it to be ended.
	input, held, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer input.Close()
	defer held.Close()
	var out strings.Builder
	p.Env, p.Stdin, p.Stdout, p.Stderr = []string{"PATH=/usr/bin:/bin"}, input, &out, &out
	err = Run(t.Context(), policy, p)
	return out.String(), err
}

func shell(script string) Process { return Process{Path: "/bin/sh", Args: []string{"-c", script}} }

func TestFilesAreOutOfReach(t *testing.T) {
	eachRoute(t, func(t *testing.T, policy Policy) {
		t.Helper()
		dir := folder(t)
		secret := filepath.Join(dir, "solution")
		if err := os.WriteFile(secret, []byte("the answer"), 0o644); err != nil {
			t.Fatal(err)
		}
		policy.Secrets = []string{dir, secret}
		if out, err := run(t, policy, shell("echo mine >file && cat file")); out != "mine\n" || err != nil {
			t.Fatalf("in its own folder: %q, %v", out, err)
		}
		for _, script := range []string{"cat %s", "echo >%s", "echo >%s.new", "rm %s", "chmod 777 %s", "touch %s", "ln -s %s link && cat link", "ln %s hard"} {
			if out, err := run(t, policy, shell(fmt.Sprintf(script, secret))); err == nil || strings.Contains(out, "the answer") {
				t.Errorf("%q worked: %q", script, out)
			}
		}
		if text, _ := os.ReadFile(secret); string(text) != "the answer" {
			t.Errorf("the file now holds %q", text)
		}
	})
}

func TestAReadableSecretStopsIt(t *testing.T) {
	eachRoute(t, func(t *testing.T, policy Policy) {
		t.Helper()
		dir := folder(t)
		policy.Secrets, policy.Readable = []string{dir}, []string{dir}
		for _, mode := range []os.FileMode{0o755, 0o711} {
			if policy.Mechanism == (Mechanism{Landlock: true, OwnUser: true}) && mode == 0o711 {
				continue // which of the two keeps it closed cannot be told
			}
			if err := os.Chmod(dir, mode); err != nil {
				t.Fatal(err)
			}
			if out, err := run(t, policy, shell("echo started")); err == nil || !strings.HasPrefix(out, "submissions could read "+dir) {
				t.Errorf("mode %o: %q, %v", mode, out, err)
			}
		}
	})
}

func TestCallsAreRefused(t *testing.T) {
	eachRoute(t, func(t *testing.T, policy Policy) {
		t.Helper()
		if out, _ := run(t, policy, Process{Args: []string{"socket"}}); out != unix.EPERM.Error() {
			t.Errorf("socket: %q", out)
		}
		if out, err := run(t, policy, shell("setsid true; exit $?")); err == nil || !strings.Contains(out, "not permitted") {
			t.Errorf("setsid: %q, %v", out, err)
		}
	})
}

func TestLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for limits to be reached")
	}
	eachRoute(t, func(t *testing.T, policy Policy) {
		t.Helper()
		if out, err := run(t, policy, Process{Args: []string{"memory"}}); !errors.Is(err, ErrMemory) {
			t.Errorf("memory: %q, %v", out, err)
		}
		if out, err := run(t, policy, shell("exec 3<&0; for i in $(seq 40); do cat <&3 & done; wait")); !errors.Is(err, ErrThreads) {
			t.Errorf("processes: %q, %v", out, err)
		}
		if out, err := run(t, policy, shell("printf %2000000s x >large")); err == nil {
			t.Errorf("a large file: %q", out)
		}
		policy.Limits.Time = 100 * time.Millisecond
		for _, script := range []string{"while :; do :; done", "cat"} {
			if out, err := run(t, policy, shell(script)); !errors.Is(err, ErrTime) {
				t.Errorf("%q: %q, %v", script, out, err)
			}
		}
	})
}

func TestNothingIsLeftRunning(t *testing.T) {
	eachRoute(t, func(t *testing.T, policy Policy) {
		t.Helper()
		out, err := run(t, policy, shell("(while :; do :; done) >/dev/null 2>&1 & printf $$"))
		leader, _ := strconv.Atoi(out)
		if left := session(leader).members(); err != nil || leader == 0 || len(left) > 0 {
			t.Errorf("%q, %v; left: %v", out, err, left)
		}
	})
}
