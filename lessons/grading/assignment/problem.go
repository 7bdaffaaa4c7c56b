package assignment

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"

	"warpstep/kernels/builtin"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/authoring"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/program/reference"
	"warpstep/kernels/toolchain"
)

// Problem is what the functions must solve.
func (a *Assignment) Problem() *problem.Problem { return cmp.Or(a.problem, gemm.Problem) }

// Problem is the assignment's.
func (f Function) Problem() *problem.Problem { return cmp.Or(f.problem, gemm.Problem) }

// DefaultFunction is what an assignment with no [[function]] asks for.
func DefaultFunction(p *problem.Problem) (Function, error) {
	f := Function{problem: p}
	_, err := f.validate()
	return f, err
}

func (a *Assignment) setProblem(p *problem.Problem) {
	a.problem = p
	for i := range a.Functions {
		a.Functions[i].problem = p
	}
}

// findProblem takes the name for a built-in problem's, or else for a folder within the assignment's.
func (a *Assignment) findProblem(dir string) error {
	p, err := builtin.Problem(cmp.Or(a.ProblemName, gemm.Problem.Name))
	switch folder := cleanPath(a.ProblemName); {
	case p == gemm.Problem:
		a.ProblemName = "" // so that a handout reads in earlier releases too
	case err == nil:
		a.ProblemName = p.Name
	case !reference.IsFolder(filepath.Join(dir, folder)):
		return fmt.Errorf("%w; or name a folder that holds a %s", err, problem.SettingsFile)
	case !fs.ValidPath(folder):
		return fmt.Errorf("the problem %s must lie within the assignment's folder, so that it is kept secret and packaged with it", folder)
	default:
		if a.Own, err = reference.Open(filepath.Join(dir, folder), ""); err != nil {
			return err
		}
		p, a.ProblemName = a.Own.Problem, folder
	}
	a.setProblem(p)
	return nil
}

// maxOwnElements lets a worker hold every case's arrays well within its usual memory.
const maxOwnElements = 1 << 23

// readProblem adds the files of an own problem.
func (a *Assignment) readProblem() error {
	if a.Own == nil {
		return nil
	}
	var sizes []problem.Size
	total := 0
	for _, c := range a.Cases {
		elements, _ := a.Own.CountElements(c.Size) // our own limit is lower
		sizes, total = append(sizes, c.Size), total+elements
	}
	if total > maxOwnElements {
		return authoring.Errorf("case", "the cases' arrays have %d elements in all, and the limit for a problem of your own is %d", total, maxOwnElements)
	}
	files, err := a.Own.Files(sizes)
	for name, text := range files {
		a.Files[path.Join(a.ProblemName, name)] = text
	}
	return err
}

// CaseSeed decides the inputs of the case at an index.
func (a *Assignment) CaseSeed(index int) uint64 { return uint64(a.Seed) + uint64(index) }

// Answered is an own problem with its cases worked out. A worker gets this, and never the reference.
type Answered struct {
	Settings authoring.File
	Name     string
	Answers  []*reference.Answer
}

// Answer runs an own problem's reference on every case. It gives nil for a built-in problem.
func (a *Assignment) Answer(ctx context.Context, compiler toolchain.Choice) (*Answered, error) {
	if a.Own == nil {
		return nil, nil
	}
	a.Own.Compiler = compiler
	all := &Answered{Settings: a.Own.Settings.File, Name: a.Own.Name}
	for i, c := range a.Cases {
		answer, err := a.Own.Answer(ctx, c.Size, a.CaseSeed(i))
		if err != nil {
			return nil, err
		}
		all.Answers = append(all.Answers, answer)
	}
	return all, nil
}

// Restore gives an assignment its problem again, after it has been through JSON.
func (a *Assignment) Restore(own *Answered) (err error) {
	var p *problem.Problem
	switch {
	case own != nil:
		p, err = reference.Answered(own.Settings, own.Name, own.Answers)
	case a.Program != nil:
		p = programProblem
	default:
		p, err = builtin.Problem(cmp.Or(a.ProblemName, gemm.Problem.Name))
	}
	a.setProblem(p)
	return err
}
