package mpi

import (
	"slices"

	"warpstep/kernels/launch"
)

// MaxMessages is how many of each rank's are listed. Its Traffic counts them all.
const MaxMessages = 10_000

// log is what one rank sent.
type log struct {
	Messages []launch.Message
	Traffic  []launch.Link // by receiver
}

func (l *log) add(m launch.Message) {
	if len(l.Messages) < MaxMessages {
		l.Messages = append(l.Messages, m)
	}
	i, found := slices.BinarySearchFunc(l.Traffic, m.To, func(t launch.Link, to int) int { return t.To - to })
	if !found {
		l.Traffic = slices.Insert(l.Traffic, i, launch.Link{From: m.From, To: m.To})
	}
	l.Traffic[i].Messages++
	l.Traffic[i].Bytes += m.Bytes
}
