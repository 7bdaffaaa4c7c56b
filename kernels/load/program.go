package load

import (
	"context"
	"regexp"

	"warpstep/kernels/compile"
	"warpstep/kernels/gemm"
	"warpstep/kernels/target"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

var mainPattern = regexp.MustCompile(`\bmain\s*\([^;{}]*\)[\w\s>-]*\{`)

// HasMain reports whether a file seems to define main. The linker has the last word.
func HasMain(path string) bool {
	source, err := readSource(path, compile.MaxSourceBytes)
	return err == nil && !IsPTX(path) && mainPattern.MatchString(source.Code())
}

var mpiPattern = regexp.MustCompile(`\bMPI_Init(_thread)?\s*\(`)

// UsesMPI reports whether a file seems to start MPI.
func UsesMPI(path string) bool {
	source, err := readSource(path, compile.MaxSourceBytes)
	return err == nil && mpiPattern.MatchString(source.Code())
}

// Program is a whole program, compiled.
type Program struct {
	*compile.Program
	Target  *target.Target // its name, sources and compiler alone
	Modules []*ptx.Module  // of each of the Units
}

// Files compiles and links a program. One that is at fault gives a *RejectedError.
func Files(ctx context.Context, compiler *compile.Compiler, req compile.ProgramRequest) (*Program, error) {
	t := &target.Target{Name: req.Files[0], Compiler: compiler.String()}
	for _, file := range req.Files {
		source, err := readSource(file, compile.MaxSourceBytes)
		if err != nil {
			return nil, err
		}
		t.Sources = append(t.Sources, source)
	}
	built, err := compiler.Program(ctx, req)
	if err != nil {
		return nil, err
	}
	if len(built.Findings) > 0 {
		return nil, rejected(t, built.Findings)
	}
	p := &Program{Program: built, Target: t}
	for _, unit := range built.Units {
		module := new(ptx.Module)
		if unit.PTX != "" {
			if module, err = ptx.Parse(ptx.MarkProvided(unit.PTX, isCourseHeader)); err != nil {
				return nil, unparsed(t, err)
			}
		}
		addSources(t, module)
		p.Modules = append(p.Modules, module)
	}
	return p, nil
}

// MarkProvided places the code of some headers at the lines that call it.
func (p *Program) MarkProvided(provided func(file string) bool) (err error) {
	for i, module := range p.Modules {
		if marked := ptx.MarkProvided(module.Text, provided); marked != module.Text && err == nil {
			p.Modules[i], err = ptx.Parse(marked)
		}
	}
	return err
}

// Line is the text at a position. Its file joins the target's sources.
func (p *Program) Line(at ptx.Position) string {
	addSource(p.Target, at.File)
	return p.Target.Line(at)
}

// ReadSourcesOf adds the files that findings point into, for a report to quote.
func (p *Program) ReadSourcesOf(findings []finding.Finding) {
	for _, f := range findings {
		addSource(p.Target, f.File)
		for _, note := range f.Related {
			addSource(p.Target, note.File)
		}
	}
}

// Arguments lists a kernel's parameters, with its structs taken apart. Pointers
// have the role gemm.Array.
func (p *Program) Arguments(kernel *ptx.Function) []gemm.Arg {
	var args []gemm.Arg
	for _, slot := range readParams(kernel, p.Target.Sources).slots {
		args = append(args, slot.Arg)
	}
	return args
}
