package grade

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"warpstep/kernels/scratch"
	"warpstep/kernels/toolchain"
	"warpstep/lessons/grading/assignment"
	"warpstep/lessons/grading/sandbox"
)

// Limits on a worker, beside the assignment's.
const (
	mostThreads     = 256
	mostCores       = 8
	mostFileBytes   = 2 * toolchain.MaxPTXBytes
	mostAnswerBytes = 4 * toolchain.MaxPTXBytes
	mostErrorBytes  = 1000
)

// sourceFolder holds the submission, within the scratch folder.
const sourceFolder = "source"

// nvccSettings are the variables that nvcc takes flags and its host compiler from. No
// others that a compiler reads reach a confined one.
func nvccSettings() []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(os.Environ())), func(setting string) bool {
		return !strings.HasPrefix(setting, "NVCC_")
	})
}

// tools are the compiler, and what PATH or nvcc's settings may make its host compiler.
func tools(compiler *toolchain.Compiler) (paths []string) {
	for _, name := range append([]string{compiler.Path, "gcc"}, strings.Fields(strings.ReplaceAll(strings.Join(nvccSettings(), " "), "=", " "))...) {
		if path, err := exec.LookPath(name); err == nil {
			if path, err = filepath.EvalSymlinks(path); err == nil {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// Toolchain changes with whatever on this machine decides what a submission compiles to.
func (g *Grader) Toolchain() string {
	parts := append(nvccSettings(), g.Compiler)
	for _, path := range g.tools {
		if info, err := os.Stat(path); err == nil { // an upgrade keeps the path, and a cluster's nodes differ in their files' times
			parts = append(parts, fmt.Sprint(path, " ", info.Size()))
		}
	}
	return fmt.Sprintf("%q", parts)
}

// inScratch runs a process in a new folder that holds the files, and gives its output.
func (g *Grader) inScratch(ctx context.Context, files assignment.Files, p sandbox.Process) ([]byte, error) {
	outer, remove, err := scratch.Folder()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrMachine, err)
	}
	defer remove()
	// No other submission's user can list the way in.
	policy := g.policy
	policy.Scratch = filepath.Join(outer, rand.Text())
	unplaced := func(text string) error {
		return errors.New(strings.TrimSpace(strings.ReplaceAll(text, policy.Scratch, "")))
	}
	if err := errors.Join(os.Chmod(outer, 0o711), os.Mkdir(policy.Scratch, 0o700)); err != nil {
		return nil, noScratch(err)
	}
	if err := files.Write(filepath.Join(policy.Scratch, sourceFolder)); err != nil {
		return nil, unplaced(err.Error()) // a name of the submission's may be to blame
	}
	answer, complaint := &scratch.LimitedBuffer{Limit: mostAnswerBytes}, &scratch.LimitedBuffer{Limit: mostErrorBytes}
	p.Env, p.Stdout, p.Stderr = environment(policy), answer, complaint
	err = sandbox.Run(ctx, policy, p)
	if _, exited := errors.AsType[*exec.ExitError](err); exited && len(complaint.Bytes) > 0 {
		err = unplaced(string(complaint.Bytes))
	}
	return bytes.ReplaceAll(answer.Bytes, []byte(policy.Scratch), nil), err
}

// environment keeps tokens and the like from a confined process. Whatever it
// caches stays in its own folder, where it cannot reach another submission.
func environment(policy sandbox.Policy) []string {
	env := slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return policy.Route != sandbox.Route{} && !slices.ContainsFunc([]string{"PATH=", "NVCC_", "WARPSTEP_"}, func(kept string) bool { return strings.HasPrefix(setting, kept) })
	})
	for _, name := range []string{"HOME", "TMPDIR", "XDG_CACHE_HOME", "LocalAppData"} {
		env = append(env, name+"="+policy.Scratch)
	}
	return append(env, fmt.Sprint("GOMAXPROCS=", min(runtime.GOMAXPROCS(0), mostCores)), "OMP_NUM_THREADS=4")
}
