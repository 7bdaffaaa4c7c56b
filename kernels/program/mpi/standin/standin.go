// Package standin is a small MPI for grading, where a submission may open no
// socket and so no real MPI can start. Each rank is a process with a device of its
// own, and their messages pass through ours.
package standin

import (
	"context"
	_ "embed" // for the C++ side
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/sync/errgroup"

	"warpstep/kernels/launch"
	"warpstep/kernels/program"
	"warpstep/kernels/program/mpi"
	"warpstep/kernels/run/load"
	"warpstep/sim/device"
	"warpstep/sim/finding"
)

var (
	// Header is mpi.h.
	//go:embed runtime/mpi.h
	Header string
	//go:embed runtime/messages.cpp
	messagesSource string
	//go:embed runtime/communicators.cpp
	communicatorsSource string
)

// Runtime goes into the request of a program that includes the Header.
func Runtime() string {
	return strings.Replace(Header, "#pragma once", "", 1) + messagesSource + communicatorsSource
}

// missingName is how nvcc and clang complain of a name that is spelt as MPI's are.
var missingName = regexp.MustCompile(`^(?:identifier "|(?:use of undeclared identifier|unknown type name) ')(MPI_[A-Z]\w+)`)

// MarkUnsupported makes a compiler's error an Unsupported finding, if it is about a name that real MPI may have
// and the stand-in lacks. One that the stand-in has is missing only from a file that does not include mpi.h.
func MarkUnsupported(findings []finding.Finding) {
	for i, f := range findings {
		if m := missingName.FindStringSubmatch(f.Message); m != nil && !regexp.MustCompile(`\b`+m[1]+`\b`).MatchString(Header) {
			findings[i].Kind, findings[i].Message = finding.Unsupported, fmt.Sprintf("warpstep's stand-in for MPI does not have %s.", m[1])
		}
	}
}

// Rank is how to run one of them.
type Rank struct {
	Device device.Device
	program.Options
}

// Run runs the program once for each rank of one world.
func Run(ctx context.Context, p *load.Program, ranks []Rank) ([]*launch.Report, error) {
	router, reports := NewRouter(len(ranks)), make([]*launch.Report, len(ranks))
	states := make([]rank, len(ranks))
	var group errgroup.Group
	for i, own := range ranks {
		group.Go(func() (err error) {
			defer router.Leave()
			ctx, stop := context.WithCancelCause(ctx)
			defer stop(nil)
			states[i] = rank{number: i, ranks: len(ranks), router: router, stop: stop}
			own.Extension.Calls = states[i].calls()
			reports[i], err = program.Run(ctx, p, own.Device, own.Options)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	failed := false
	for i, r := range reports {
		r.Findings = append(r.Findings, states[i].misuse...)
		failed = failed || len(r.Findings) > 0
	}
	for i, r := range reports {
		if !failed { // ranks that wait for one that has failed are not at fault
			r.Findings = states[i].deadlock
		}
		p.ReadSourcesOf(r.Findings)
	}
	return reports, nil
}

type rank struct {
	number, ranks    int
	router           *Router
	stop             context.CancelCauseFunc
	misuse, deadlock []finding.Finding
}

// calls answers those of runtime/messages.cpp.
func (r *rank) calls() map[string]func(program.Call) uint64 {
	return map[string]func(program.Call) uint64{
		"mpiRank": func(program.Call) uint64 { return uint64(r.number) },
		"mpiSize": func(program.Call) uint64 { return uint64(r.ranks) },
		"mpiSend": r.send, "mpiReceive": r.receive, "mpiError": r.refuse,
	}
}

func (r *rank) send(c program.Call) uint64 {
	if to := c.Int(0); to >= 0 && to < r.ranks { // a program may have damaged its communicator
		r.router.Send(to, Message{Envelope{From: c.Int(1), Context: c.Int(2), Tag: c.Int(3)}, c.Read(4)})
	}
	return 0
}

// receive answers with the message's length.
func (r *rank) receive(c program.Call) uint64 {
	m, err := r.router.Receive(r.number, Envelope{From: c.Int(0), Context: c.Int(1), Tag: c.Int(2)})
	if errors.Is(err, ErrDeadlock) {
		r.deadlock = []finding.Finding{{Kind: finding.Limit, Position: c.Position(), Message: fmt.Sprintf("Deadlock: %v.", err), Fix: mpi.DeadlockFix}}
		r.stop(program.ErrStopped)
		return 0
	}
	c.Write(3, m.Data[:max(0, min(len(m.Data), c.Int(4)))])
	c.Write(5, binary.NativeEndian.AppendUint32(binary.NativeEndian.AppendUint32(nil, uint32(m.From)), uint32(m.Tag)))
	return uint64(len(m.Data))
}

func (r *rank) refuse(c program.Call) uint64 {
	r.misuse = []finding.Finding{{Kind: finding.API, Position: c.Position(), Message: fmt.Sprintf("An MPI call ended the run: %s.", c.Read(0))}}
	return 0
}
