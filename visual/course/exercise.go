package course

import (
	"context"
	"errors"
	"io/fs"
	"os/exec"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"warpstep/kernels/run"
	"warpstep/kernels/target"
	"warpstep/lessons"
	"warpstep/lessons/exercise"
	"warpstep/lessons/grading/assignment"
	"warpstep/lessons/grading/grade"
	"warpstep/sim/finding"
	"warpstep/visual/internal/widget"
	"warpstep/visual/shell"
	"warpstep/visual/watch"
)

// Exercises are what the lessons' Exercise steps work with.
type Exercises struct {
	ByLesson map[string][]*assignment.Assignment
	Folder   exercise.Folder
	// Grade grades the student's own file.
	Grade func(ctx context.Context, a *assignment.Assignment, path string) (*grade.Grade, error)
	// Editor makes the command that edits a file.
	Editor func(path string) (*exec.Cmd, error)
	// Simulator opens the device for the visualizer. It is never a GPU, since the kernel may be faulty.
	Simulator func() (*run.Machine, error)
}

// task is one of a lesson's exercises.
type task struct {
	*assignment.Assignment
	exercise.State
	exists bool
	source string       // as it was last read
	code   *listing     // the same, or the starter
	grade  *grade.Grade // of that source; nil until there is one
	err    error        // why there is none
}

// exercising is the step in which the student writes a kernel, in an editor of their own.
type exercising struct {
	*lesson
	Exercises
	tasks []*task
	task  *task

	pane    scroller
	code    codePane
	art     figure
	notice  string // the answer to the last key
	grading shell.Job[*grade.Grade]
	visits  int // counts comings and goings, so that an earlier one's timer is ignored

	viewer  *watch.Screen // nil unless it covers the rest
	loading shell.Job[*target.Target]
}

// lookInterval is how often the file is read.
const lookInterval = 300 * time.Millisecond

func newExercise(l *lesson) step {
	e := &exercising{lesson: l, Exercises: l.course.options.Exercises, art: l.figure(l.Picture)}
	for _, a := range e.ByLesson[l.Name] {
		e.tasks = append(e.tasks, &task{Assignment: a})
	}
	e.task = e.tasks[0]
	return e
}

func (e *exercising) Init() tea.Cmd {
	for _, t := range e.tasks {
		e.save(t)
	}
	if t := e.task; t.code == nil {
		t.code = listFile(t.File, exercise.Starter(t.Assignment))
	}
	return e.keepLooking(e.visits)
}

func (e *exercising) pause() {
	e.visits++
	e.grading.Cancel()
	e.closeViewer()
}

func (e *exercising) origin() widget.Origin { return widget.OriginOf("") }

func (e *exercising) text() string { return e.task.Brief + e.task.Explanation }

func (e *exercising) save(t *task) {
	var err error
	if t.State, err = e.Folder.Sync(t.Name, t.State); err != nil {
		e.notice = err.Error()
	}
}

func (e *exercising) keepLooking(visit int) tea.Cmd {
	if visit != e.visits {
		return nil
	}
	return tea.Batch(e.look(), shell.After(lookInterval, func() tea.Cmd { return e.keepLooking(visit) }))
}

// look grades the file if it has changed. One that has gone may be in the middle
// of a save, so its last grade stays on show.
func (e *exercising) look() tea.Cmd {
	t := e.task
	source, err := e.Folder.Read(t.Assignment)
	if t.exists = !errors.Is(err, fs.ErrNotExist); err != nil {
		if t.exists {
			t.grade, t.source, t.err = nil, "", err
		}
		return nil
	}
	if source == t.source && (t.grade != nil || t.err != nil || e.grading.Running()) {
		return nil
	}
	t.source, t.code = source, listFile(t.File, source)
	return e.regrade()
}

func (e *exercising) regrade() tea.Cmd {
	t := e.task
	t.grade, t.err = nil, nil
	return e.grading.Start(func(ctx context.Context, _ shell.Report) (*grade.Grade, error) {
		return e.Grade(ctx, t.Assignment, e.Folder.Path(t.Assignment))
	}, func(g *grade.Grade, err error) tea.Cmd {
		if t.err, e.pane.first = err, 0; err != nil {
			return nil
		}
		if t.grade = g; !g.Full() {
			return nil
		}
		t.Passed = true
		if e.save(t); t != e.tasks[0] {
			return nil
		}
		return e.complete(lessons.Exercise, nil)
	})
}

func (e *exercising) pick(index int) tea.Cmd {
	e.pause()
	e.task, e.notice, e.pane.first = e.tasks[index%len(e.tasks)], "", 0
	return e.Init()
}

// tell shows an error, and reports whether there was one.
func (e *exercising) tell(err error) bool {
	if e.notice = ""; err != nil {
		e.notice = err.Error()
	}
	return err != nil
}

func (e *exercising) write() tea.Cmd {
	_, err := e.Folder.Start(e.task.Assignment)
	e.tell(err)
	return e.look()
}

func (e *exercising) edit() tea.Cmd {
	looked := e.write()
	editor, err := e.Editor(e.Folder.Path(e.task.Assignment))
	if !e.task.exists || e.tell(err) {
		return looked
	}
	return tea.Batch(looked, shell.Exec(editor, func(err error) tea.Cmd { e.tell(err); return e.look() }))
}

func (e *exercising) reset() tea.Cmd {
	if backup, err := e.Folder.Reset(e.task.Assignment); !e.tell(err) && backup != "" {
		e.notice = "Your work is kept as " + backup
	}
	return e.look()
}

func (e *exercising) hint() tea.Cmd {
	e.task.State.Hints++
	e.pane.first = 0
	e.save(e.task)
	return nil
}

// view opens the visualizer on the first faulty case, or else on the first case.
func (e *exercising) view() tea.Cmd {
	t, chosen := e.task, e.task.Cases[0]
	if fault := t.grade.FirstFault(); fault != nil {
		chosen = t.Cases[slices.IndexFunc(t.Cases, func(c assignment.Case) bool { return c.Name == fault.Name })]
	}
	return e.loading.Start(func(ctx context.Context, _ shell.Report) (*target.Target, error) {
		return grade.LoadKernel(ctx, e.Folder.Path(t.Assignment), t.Function(chosen.Function), chosen)
	}, func(kernel *target.Target, err error) tea.Cmd {
		simulator, openErr := e.Simulator()
		if e.tell(errors.Join(err, openErr)) {
			return nil
		}
		e.viewer = watch.New(watch.Options{
			Open: func(context.Context) (watch.Recorder, error) { return simulator, nil }, Target: kernel, Size: chosen.Size, AtFinding: true,
			Check: func(ctx context.Context) ([]finding.Finding, error) {
				r, err := run.Examine(ctx, kernel, run.Exam{Size: chosen.Size, Explain: true})
				if err != nil {
					return nil, err
				}
				return r.Findings, nil
			},
		})
		return e.viewer.Init()
	})
}

func (e *exercising) closeViewer() tea.Cmd {
	if e.loading.Cancel(); e.viewer != nil {
		e.viewer.Pause()
		e.viewer = nil
	}
	return nil
}

func (e *exercising) Keys() []shell.Key {
	if e.viewer != nil {
		return append([]shell.Key{shell.Bind("esc", "back", e.closeViewer, "esc").Explain("back to the exercise")}, e.viewer.Keys()...)
	}
	t, next := e.task, slices.Index(e.tasks, e.task)+1
	graded := t.grade != nil && t.grade.Status == grade.Graded
	passed := graded && t.grade.Full()
	return append([]shell.Key{
		e.continueKey().When(passed),
		shell.Bind("e", "edit", e.edit, "e").Explain("open the file in $EDITOR"),
		shell.Bind("w", "write the file", e.write, "w").When(!t.exists),
		shell.Bind("h", "hint", e.hint, "h").When(!passed && t.State.Hints < len(t.Assignment.Hints)),
		shell.Bind("v", "view", e.view, "v").Explain("watch your kernel, from its faulty access").When(graded && !t.RunsHostCode()),
		shell.Bind("n", "next exercise", func() tea.Cmd { return e.pick(next) }, "n").When(len(e.tasks) > 1),
		shell.Bind("r", "grade again", e.regrade, "r").Minor().When(t.exists),
		shell.Bind("R", "reset", e.reset, "R").Explain("start afresh; your file is kept as a backup").Minor().When(t.exists),
		shell.Bind("enter", "skip", e.advance, "enter").Explain("go on, and leave this for later").When(!passed),
	}, e.pane.keys()...)
}
