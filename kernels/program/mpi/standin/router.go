package standin

import (
	"errors"
	"slices"
	"sync"
)

// Any matches every sender, or every tag from 0 up.
const Any = -1

// Envelope is what a receive selects a message by.
type Envelope struct{ Context, From, Tag int }

func (e Envelope) matches(m Message) bool {
	return e.Context == m.Context && (e.From == Any || e.From == m.From) && (e.Tag == m.Tag || e.Tag == Any && m.Tag >= 0)
}

// Message is data that one rank sends to another.
type Message struct {
	Envelope
	Data []byte
}

// ErrDeadlock is given to ranks that all wait for what none has sent.
var ErrDeadlock = errors.New("every rank that is left waits for a message that nobody has sent")

// Router carries messages among the ranks of one process. A sender never waits. It
// sees all the ranks, so it needs no clock to tell a deadlock.
type Router struct {
	changed      sync.Cond
	queues       [][]Message
	waiting      map[int]Envelope // by rank
	running      int
	isDeadlocked bool
}

// NewRouter has a queue for each rank. Each must Leave at its end.
func NewRouter(ranks int) *Router {
	return &Router{changed: sync.Cond{L: new(sync.Mutex)}, queues: make([][]Message, ranks), waiting: map[int]Envelope{}, running: ranks}
}

func (r *Router) change(do func()) {
	r.changed.L.Lock()
	defer r.changed.L.Unlock()
	do()
	r.changed.Broadcast()
}

// Send keeps the message's data.
func (r *Router) Send(to int, m Message) { r.change(func() { r.queues[to] = append(r.queues[to], m) }) }

// Leave says that a rank will send no more.
func (r *Router) Leave() { r.change(func() { r.running-- }) }

// Receive waits for the oldest message that matches.
func (r *Router) Receive(rank int, wanted Envelope) (m Message, err error) {
	r.change(func() {
		r.waiting[rank] = wanted
		defer delete(r.waiting, rank)
		for !r.isDeadlocked {
			if i := slices.IndexFunc(r.queues[rank], wanted.matches); i >= 0 {
				m = r.queues[rank][i]
				r.queues[rank] = slices.Delete(r.queues[rank], i, i+1)
				return
			}
			if r.isDeadlocked = r.deadlocked(); !r.isDeadlocked {
				r.changed.Wait()
			}
		}
		err = ErrDeadlock
	})
	return m, err
}

func (r *Router) deadlocked() bool {
	for rank, wanted := range r.waiting {
		if slices.ContainsFunc(r.queues[rank], wanted.matches) {
			return false
		}
	}
	return len(r.waiting) == r.running
}
