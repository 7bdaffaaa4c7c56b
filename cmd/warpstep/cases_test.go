package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"warpstep/kernels/toolchain"
)

// A case is a CUDA file in testdata/cases that ends with what warpstep must say of it:
//
//	//: run FILE --size 20    a command, which the lines after it are about
//	//: exit 1                its status; 0 unless given
//	//: says line @read       a pattern that its output must match, with its white space collapsed
//	//: never Guard           one that it must not
//	//: fix a[i] => a[i - 1]  the suggested fix. With all of them applied, the command must exit with 0
//
// In a pattern, @read stands for the number of the line that ends in "// @read".
type commandCase struct {
	args        []string
	status      int
	says, never []*regexp.Regexp
	fixes       [][2]string
}

func parseCase(t *testing.T, text string) (source string, commands []*commandCase) {
	t.Helper()
	source, directives, found := strings.Cut(text, "\n//: ")
	if !found {
		t.Fatal("the case has no //: lines")
	}
	var marks []string
	for i, line := range strings.Split(source, "\n") {
		if _, mark, ok := strings.Cut(line, "// @"); ok {
			marks = append(marks, "@"+mark, strconv.Itoa(i+1))
		}
	}
	for directive := range strings.SplitSeq(directives, "\n//: ") {
		verb, rest, _ := strings.Cut(strings.TrimSpace(directive), " ")
		if verb == "run" || verb == "grade" {
			commands = append(commands, &commandCase{args: strings.Fields(directive)})
			continue
		}
		c := commands[len(commands)-1]
		switch verb {
		case "exit":
			var err error
			if c.status, err = strconv.Atoi(rest); err != nil {
				t.Fatal(err)
			}
		case "says":
			c.says = append(c.says, regexp.MustCompile(strings.NewReplacer(marks...).Replace(rest)))
		case "never":
			c.never = append(c.never, regexp.MustCompile(strings.NewReplacer(marks...).Replace(rest)))
		case "fix":
			old, fixed, _ := strings.Cut(rest, " =>")
			c.fixes = append(c.fixes, [2]string{old, fixed})
		default:
			t.Fatalf("unknown directive %q", directive)
		}
	}
	return source, commands
}

// run saves the source under a name, and runs the command on it in the simulator.
func (c *commandCase) run(t *testing.T, name, source string, env []string) (status int, output string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "warpstep")
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), env...)
	for _, arg := range c.args {
		cmd.Args = append(cmd.Args, strings.ReplaceAll(arg, "FILE", name))
	}
	if err := os.WriteFile(filepath.Join(cmd.Dir, name), []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	printed, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	return cmd.ProcessState.ExitCode(), strings.Join(strings.Fields(string(printed)), " ")
}

func (c *commandCase) check(t *testing.T, name, source string, env []string) {
	t.Helper()
	status, output := c.run(t, name, source, env)
	if status != c.status {
		t.Errorf("%v: exit status %d, want %d", c.args, status, c.status)
	}
	for _, pattern := range c.says {
		if !pattern.MatchString(output) {
			t.Errorf("%v does not say %q", c.args, pattern)
		}
	}
	for _, pattern := range c.never {
		if pattern.MatchString(output) {
			t.Errorf("%v says %q", c.args, pattern)
		}
	}
	if t.Failed() {
		t.Fatal(output)
	}
	if len(c.fixes) == 0 {
		return
	}
	for _, fix := range c.fixes {
		if !strings.Contains(source, fix[0]) {
			t.Fatalf("there is no %q to fix", fix[0])
		}
		source = strings.ReplaceAll(source, fix[0], fix[1])
	}
	if status, output = c.run(t, name, source, env); status != 0 {
		t.Errorf("%v: exit status %d after the fix: %s", c.args, status, output)
	}
}

// eachCompiler runs a test with the environment that chooses nvcc, and then clang.
func eachCompiler(t *testing.T, test func(t *testing.T, env []string)) {
	t.Helper()
	slow(t)
	cache := t.TempDir()
	for _, name := range []string{"nvcc", "clang"} {
		t.Setenv("WARPSTEP_COMPILER", name)
		_, err := toolchain.Choice("").Find(t.Context())
		t.Run(name, func(t *testing.T) {
			if err != nil {
				t.Skip(err)
			}
			test(t, []string{"CUDA_VISIBLE_DEVICES=-1", "XDG_CACHE_HOME=" + cache})
		})
	}
}

func TestCases(t *testing.T) {
	files, err := filepath.Glob("testdata/cases/*/*.cu")
	if err != nil || len(files) == 0 {
		t.Fatal("no cases", err)
	}
	eachCompiler(t, func(t *testing.T, env []string) { //nolint:thelper // it is the test
		for _, file := range files {
			t.Run(strings.TrimSuffix(filepath.Base(file), ".cu"), func(t *testing.T) {
				t.Parallel()
				text, err := os.ReadFile(file)
				if err != nil {
					t.Fatal(err)
				}
				source, commands := parseCase(t, string(text))
				for _, c := range commands {
					c.check(t, filepath.Base(file), source, env)
				}
			})
		}
	})
}
