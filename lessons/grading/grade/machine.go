package grade

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"warpstep/kernels/scratch"
	"warpstep/kernels/toolchain"
	"warpstep/lessons/grading/assignment"
	"warpstep/sim/finding"
)

// ErrMachine is wrapped by a fault that any submission would meet. It stops the
// grading, and goes into nobody's grade.
var ErrMachine = errors.New("this machine cannot grade")

// roomBytes is a few times what building a host function writes.
const roomBytes = 16 << 20

// failedElsewhere reports whether building first failed at no line of the graded
// file. That is how a compiler that does not fit the system's headers fails, too.
func (v *verdict) failedElsewhere() bool {
	return slices.ContainsFunc(v.Cases, func(c Case) bool {
		return len(c.Findings) > 0 && c.Findings[0].Kind == finding.Compile && (c.Findings[0].File != v.File || c.Findings[0].Line == 0)
	})
}

// checkMachine is the control for a submission that has failed: there must be room
// on the disk, and a kernel that is known to be good must compile in the same way.
func (g *Grader) checkMachine(ctx context.Context) error {
	file, err := os.CreateTemp("", "warpstep-")
	if err == nil {
		_, err = file.Write(make([]byte, roomBytes))
		err = cmp.Or(err, file.Close(), os.Remove(file.Name()))
	}
	if err != nil {
		return noScratch(err)
	}
	const name = "empty.cu"
	if _, err := g.work(ctx, assignment.Files{name: "__global__ void empty() {}\n"}, job{File: name}); err != nil {
		return fmt.Errorf("%w: %s does not compile even an empty kernel: %w\nRun 'warpstep doctor' to see what to install", ErrMachine, g.Compiler, err)
	}
	return nil
}

func noScratch(err error) error {
	return fmt.Errorf("%w: %w", ErrMachine, scratch.Unusable(err))
}

// compileOnly is the worker's part in checkMachine.
func (j *judge) compileOnly(ctx context.Context) error {
	result, err := j.compiler.Compile(ctx, toolchain.Request{File: j.File})
	if err == nil && len(result.Findings) > 0 {
		return unjudged(result.Findings[0])
	}
	return err
}
