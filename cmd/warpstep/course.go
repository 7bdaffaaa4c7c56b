package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"warpstep/kernels/run"
	"warpstep/kernels/run/page"
	"warpstep/lessons"
	"warpstep/lessons/capstone"
	"warpstep/lessons/exercise"
	courseprogress "warpstep/lessons/progress"
	"warpstep/lessons/study"
	"warpstep/sim/card"
	"warpstep/visual/course"
	"warpstep/visual/shell"
)

// openCourseFrom makes the course the root command's own action.
func openCourseFrom(root *cobra.Command) {
	var (
		on    run.On
		dir   string
		check bool
	)
	registerOn(root, &on)
	root.Flags().StringVar(&dir, "course", "", "open the course in `DIR` instead of the built-in one")
	root.Flags().BoolVar(&check, "check", false, "run each lesson and print its answer, with no screen")
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		content, err := lessons.Builtin()
		if cmd.Flags().Changed("course") {
			content, err = lessons.Load(dir)
		}
		switch {
		case err != nil:
			return err
		case check:
			return checkCourse(cmd.Context(), stdout, content, on)
		}
		exercises := course.Exercises{
			Folder: exercise.Find(), Grade: gradeOwn, Editor: exercise.Editor,
			Simulator: func() (*run.Machine, error) { return run.Open(run.Sim) },
		}
		if !cmd.Flags().Changed("course") {
			if exercises.ByLesson, err = exercise.Attach(content); err != nil {
				return err
			}
		}
		return showCourse(cmd.Context(), content, exercises, on)
	}
}

func showCourse(ctx context.Context, content *lessons.Course, exercises course.Exercises, on run.On) error {
	if err := session().Check(); err != nil {
		return err
	}
	open := sync.OnceValues(func() (*run.Machine, error) { return run.Open(on) })
	// Only a GPU that was insisted on is waited for, as its absence is an error.
	if on == run.GPU {
		if _, err := open(); err != nil {
			return err
		}
	}
	screen := course.New(ctx, course.Options{
		Course: content, Recorded: run.Recorded(), Store: courseprogress.Default(), Exercises: exercises,
		RunStudy: study.Run, MPI: capstone.OnMPI, SimulatedCard: card.H100(),
		Open: func() (lessons.Machine, error) { return open() },
	})
	err := shell.Run(ctx, session(), screen)
	if notice := screen.Close(context.WithoutCancel(ctx)); notice != nil {
		fmt.Fprintln(os.Stderr, "warpstep:", page.Safe(notice.Error()))
	}
	if m, openErr := open(); openErr == nil {
		err = errors.Join(err, m.Close())
	}
	return err
}

// checkCourse finds the mistakes that only compiling and running can, before a class does.
func checkCourse(ctx context.Context, w io.Writer, content *lessons.Course, on run.On) (err error) {
	m, err := run.Open(on)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, m.Close()) }()
	fmt.Fprintln(w, page.Safe(content.Title))
	for i, lesson := range content.Lessons {
		facts, ran, err := checkLesson(ctx, m, lesson)
		if err != nil {
			return err
		}
		line := fmt.Sprintf("%2d %s: %s at %v", i+1, lesson.Title, ran, facts.Size)
		if p := lesson.Prediction; len(p.Choices) > 0 {
			nearest := p.Nearest(facts)
			if nearest < 0 {
				return fmt.Errorf("%s: the run gives its answer no value", lesson.Name)
			}
			line += fmt.Sprintf(" gives %s, so the answer is “%s”", p.Figure.Text(facts), lessons.Text(p.Choices[nearest].Text, facts))
		}
		fmt.Fprintln(w, page.Safe(line))
		if facts.Study != nil {
			describeStudy(w, facts.Study)
		}
	}
	return nil
}
