package main

import (
	"context"
	"fmt"
	"io"

	"warpstep/kernels/run/page"
	"warpstep/lessons"
	"warpstep/lessons/capstone"
	"warpstep/lessons/study"
	"warpstep/visual/course"
)

// checkLesson makes a lesson's runs, and names what ran.
func checkLesson(ctx context.Context, m lessons.Machine, lesson *lessons.Lesson) (facts *lessons.Facts, ran string, err error) {
	if lesson.Study == "" {
		facts, err = lesson.Count(ctx, m)
		return facts, lesson.Kernel.Name, err
	}
	progress := startProgress()
	defer progress.stop()
	facts, err = lesson.RunStudy(ctx, study.Run, study.Options{Card: m.Properties(), MPI: capstone.OnMPI, Progress: progress.show})
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", lesson.Name, err)
	}
	return facts, fmt.Sprintf("%s (%s)", lesson.Study, course.StudyOrigin(facts.Study)), nil
}

func describeStudy(w io.Writer, r *study.Result) {
	for _, line := range append([]string{r.Verified}, r.Notes...) {
		if line != "" {
			fmt.Fprintln(w, "  ", page.Safe(line))
		}
	}
}
