package mpi

import (
	"slices"

	"warpstep/sim/ptx"
)

// Message is data that a rank handed to MPI for another. A collective call makes one
// for each rank that the data is meant for, by whatever route MPI takes it there.
type Message struct {
	From  int `json:"from"` // ranks are those of MPI_COMM_WORLD
	To    int `json:"to"`
	Bytes int `json:"bytes"`
	// Order numbers the sender's calls that send or wait, from 1. Hosts share no clock.
	Order int    `json:"order"`
	Call  string `json:"call"`
	ptx.Position
}

// Traffic adds up all the messages from one rank to another.
type Traffic struct {
	From     int `json:"from"`
	To       int `json:"to"`
	Messages int `json:"messages"`
	Bytes    int `json:"bytes"`
}

// MaxMessages is how many of each rank's are listed. Its Traffic counts them all.
const MaxMessages = 10_000

// log is what one rank sent.
type log struct {
	Messages []Message
	Traffic  []Traffic // by receiver
}

func (l *log) add(m Message) {
	if len(l.Messages) < MaxMessages {
		l.Messages = append(l.Messages, m)
	}
	i, found := slices.BinarySearchFunc(l.Traffic, m.To, func(t Traffic, to int) int { return t.To - to })
	if !found {
		l.Traffic = slices.Insert(l.Traffic, i, Traffic{From: m.From, To: m.To})
	}
	l.Traffic[i].Messages++
	l.Traffic[i].Bytes += m.Bytes
}
