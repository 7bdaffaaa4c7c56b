package lessons

import (
	"context"
	"errors"

	"warpstep/kernels/hetero/cpu"
	"warpstep/kernels/hetero/hybrid"
	"warpstep/kernels/hetero/opencl"
	"warpstep/kernels/hetero/pipeline"
	"warpstep/kernels/problem/authoring"
	"warpstep/lessons/panels"
	"warpstep/lessons/study"
)

// The studies' pictures. docs/own-course.md says what each shows.
const (
	LoopOrder    Picture = "loop-order"
	CPUVersions  Picture = "rungs"
	SpeedBars    Picture = "speed-bars"
	SpeedChart   Picture = "speed-chart"
	Columns      Picture = "columns"
	Sides        Picture = "sides"
	Crossing     Picture = "crossing"
	FastCrossing Picture = "fast-crossing"
	Shares       Picture = "shares"
	Slices       Picture = "slices"
	Buffers      Picture = "buffers"
	Schedule     Picture = "schedule"
	Timeline     Picture = "timeline"
	SliceSteps   Picture = "slice-steps"
	Levels       Picture = "levels"
	Blocks       Picture = "blocks"
	Panels       Picture = "panels"
	Messages     Picture = "messages"
	KernelNames  Picture = "kernel-names"
	HostNames    Picture = "host-names"
	Events       Picture = "events"
)

// StudyContent is what the lesson of a study has to show.
type StudyContent struct {
	File, Source string // for Code
	Command      string // that makes the same run
	// Diagrams need no run. The first stands for the lesson on the map.
	Diagrams []Picture
	// Plots are drawn from the run. Run shows the first, and Watch steps through the last.
	Plots []Picture
}

// StudyContents has each study's.
var StudyContents = map[study.Kind]StudyContent{
	study.CPU:       {"cpu/versions.go", cpu.Source, "bench cpu", []Picture{LoopOrder, CPUVersions}, []Picture{SpeedChart, SpeedBars}},
	study.Hybrid:    {"hybrid/hybrid.go", hybrid.Source, "bench hybrid", []Picture{Columns, Sides}, []Picture{Crossing, FastCrossing, Shares}},
	study.OutOfCore: {"pipeline/flow.go", pipeline.Source, "bench out-of-core", []Picture{Slices, Buffers, Schedule}, []Picture{Timeline, SliceSteps}},
	study.Cluster:   {"panels/rank.go", panels.Source, "run --ranks 6 main.cu", []Picture{Levels}, []Picture{Messages, Blocks, Panels}},
	study.OpenCL:    {"gemm.cl", opencl.Source, "bench opencl", []Picture{KernelNames, HostNames, Events}, []Picture{SpeedBars}},
}

// StudyRunner runs a study, as study.Run does.
type StudyRunner func(context.Context, study.Kind, study.Options) (*study.Result, error)

// RunStudy makes the run of a lesson that has a study.
func (l *Lesson) RunStudy(ctx context.Context, runStudy StudyRunner, o study.Options) (*Facts, error) {
	result, err := runStudy(ctx, l.Study, o)
	if err != nil {
		return nil, err
	}
	return &Facts{Card: o.Card, Size: result.Size(), Study: result}, nil
}

// readStudy reads the settings of a lesson with a study, whose Kernel is then only a source to show.
func (r *reader) readStudy(s settings) (err error) {
	l := r.lesson
	if l.Study, err = authoring.Choose("study", study.Kinds, s.Study); err != nil {
		return err
	}
	if s.Kernel != "" || s.Before != "" || s.View != "" || s.Size.M != 0 {
		return errors.New("a study chooses its own kernel, before, size and view, so leave those out")
	}
	content := StudyContents[l.Study]
	l.Kernel, l.Picture = newKernel(content.File, content.Source), content.Plots[0]
	return nil
}

func (r *reader) readGain(formula string) (err error) {
	if r.lesson.Study == "" {
		return errors.New("only a study has this setting; a kernel's gain is its speed over that of `before`")
	}
	r.lesson.Outcome.Gain, err = parseFigure(formula, r.lesson)
	return err
}

// Cover is the lesson's picture on the map, where a study is not run.
func (l *Lesson) Cover() Picture {
	if l.Study != "" {
		return StudyContents[l.Study].Diagrams[0]
	}
	return l.Picture
}

func resolveStudyName(name string, kind study.Kind) (evaluator, error) {
	value, err := lookUp("figure", kind.Figures(), name)
	return func(f *Facts) float64 { return value(f.Study) }, err
}
