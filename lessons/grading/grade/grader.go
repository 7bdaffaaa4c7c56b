package grade

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"time"

	"warpstep/kernels/run"
	"warpstep/kernels/toolchain"
	"warpstep/lessons/grading/assignment"
	"warpstep/lessons/grading/sandbox"
)

// Options say how to grade.
type Options struct {
	// Routes are the ways to confine submissions, of which the first that works is
	// taken. With none, or the zero Route, they are not confined.
	Routes []sandbox.Route
	// Secrets are paths that submissions must not be able to read, besides the assignment's.
	Secrets  []string
	Compiler toolchain.Choice
	// GPU, unless nil, measures the speed items.
	GPU *run.Machine
}

// Grader grades submissions of one assignment. It is safe for concurrent use.
type Grader struct {
	Assignment *assignment.Assignment
	Compiler   string
	GPU        *run.Machine

	choice  toolchain.Choice
	policy  sandbox.Policy
	headers assignment.Files
	tools   []string
}

// ErrUnconfined is wrapped when no route works.
var ErrUnconfined = errors.New("other people's submissions cannot be confined here")

// New finds the compiler, and a route under which it works.
func New(ctx context.Context, a *assignment.Assignment, options Options) (*Grader, error) {
	compiler, err := options.Compiler.Find(ctx)
	if err != nil {
		return nil, err
	}
	g := &Grader{Assignment: a, Compiler: compiler.String(), GPU: options.GPU, choice: toolchain.Choice(compiler.Path), headers: a.Headers(), tools: tools(compiler)}
	g.policy = sandbox.Policy{Limits: sandbox.Limits{
		Time: time.Duration(a.Limits.Seconds) * time.Second, MemoryBytes: int64(a.Limits.MemoryMiB) << 20, Threads: mostThreads, FileBytes: mostFileBytes,
	}}
	for _, tool := range g.tools { // each is in the bin folder of its installation
		g.policy.Readable = append(g.policy.Readable, filepath.Dir(filepath.Dir(tool)))
	}
	for _, secret := range append(slices.Clone(options.Secrets), a.Dir) {
		if abs, err := filepath.Abs(secret); secret != "" && err == nil {
			g.policy.Secrets = append(g.policy.Secrets, abs)
		}
	}
	for _, g.policy.Route = range options.Routes {
		if _, err = g.inScratch(ctx, nil, sandbox.Process{Path: compiler.Path, Args: []string{"--version"}}); err == nil || errors.Is(err, ErrMachine) {
			break
		}
		err = fmt.Errorf("%w: with %v, %w", ErrUnconfined, g.policy.Route, err)
	}
	return g, err
}

// Route is what confines the submissions.
func (g *Grader) Route() sandbox.Route { return g.policy.Route }

// Grade judges a submission. What goes wrong with it is in the grade, so an error
// means that the context has ended, or wraps ErrMachine.
func (g *Grader) Grade(ctx context.Context, s Submission) (*Grade, error) {
	v, err := g.judge(ctx, s)
	if err == nil {
		err = g.measureSpeeds(ctx, &v)
	}
	grade := &v.Grade
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, ErrMachine):
		return nil, err
	case err == nil:
		grade.addUp(g.Assignment)
	default:
		grade = &Grade{File: v.File, Status: Review, Reason: err.Error(), MaxPoints: g.maxPoints(), Items: []Item{}, Cases: []Case{}}
		if errors.Is(err, errNoFile) {
			grade.Status = Rejected
		}
	}
	grade.Version, grade.Assignment, grade.Student = Version, g.Assignment.Name, s.Student
	return grade, nil
}

func (g *Grader) maxPoints() (points int) {
	for _, row := range g.Assignment.Rubric {
		if row.Check != assignment.Speed || g.GPU != nil {
			points += row.Points
		}
	}
	return points
}

func (g *Grader) judge(ctx context.Context, s Submission) (v verdict, err error) {
	files, main, err := g.read(s)
	folder, main := path.Split(main)
	if err != nil {
		return v, err
	}
	for name, text := range g.headers {
		if _, own := files[folder+name]; !own {
			files[folder+name] = text
		}
	}
	j := job{Assignment: g.Assignment, Folder: folder, File: main}
	if g.GPU != nil {
		j.Card = new(g.GPU.Properties())
	}
	v, err = g.work(ctx, files, j)
	if v.File = main; err != nil || v.failedElsewhere() {
		err = cmp.Or(g.checkMachine(ctx), err)
	}
	return v, err
}

// work has a worker do the job.
func (g *Grader) work(ctx context.Context, files assignment.Files, j job) (v verdict, err error) {
	j.Compiler = g.choice
	request, err := json.Marshal(j)
	if err != nil {
		return v, err
	}
	answer, err := g.inScratch(ctx, files, sandbox.Process{Args: []string{workerArg}, Stdin: bytes.NewReader(request)})
	if err == nil {
		err = json.Unmarshal(answer, &v)
	}
	return v, err
}
