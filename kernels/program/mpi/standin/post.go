package standin

import (
	"errors"
	"slices"
	"sync"
)

// Any matches every sender, or every tag from 0 up.
const Any = -1

// Envelope is what a message is asked for by.
type Envelope struct{ Context, From, Tag int }

func (e Envelope) matches(l Letter) bool {
	return e.Context == l.Context && (e.From == Any || e.From == l.From) && (e.Tag == l.Tag || e.Tag == Any && l.Tag >= 0)
}

// Letter is a message.
type Letter struct {
	Envelope
	Data []byte
}

// ErrDeadlock is given to ranks that all wait for what none has sent.
var ErrDeadlock = errors.New("every rank that is left waits for a message that nobody has sent")

// Post carries messages among the ranks of one process. A sender never waits. It
// sees all the ranks, so it needs no clock to tell a deadlock.
type Post struct {
	changed sync.Cond
	boxes   [][]Letter
	waiting map[int]Envelope // by rank
	left    int
	stuck   bool
}

// NewPost has a box for each rank. Each must Leave at its end.
func NewPost(ranks int) *Post {
	return &Post{changed: sync.Cond{L: new(sync.Mutex)}, boxes: make([][]Letter, ranks), waiting: map[int]Envelope{}, left: ranks}
}

func (p *Post) change(do func()) {
	p.changed.L.Lock()
	defer p.changed.L.Unlock()
	do()
	p.changed.Broadcast()
}

// Send keeps the letter's data.
func (p *Post) Send(to int, l Letter) { p.change(func() { p.boxes[to] = append(p.boxes[to], l) }) }

// Leave says that a rank will send no more.
func (p *Post) Leave() { p.change(func() { p.left-- }) }

// Receive waits for the oldest letter that matches.
func (p *Post) Receive(rank int, wanted Envelope) (l Letter, err error) {
	p.change(func() {
		p.waiting[rank] = wanted
		defer delete(p.waiting, rank)
		for !p.stuck {
			if i := slices.IndexFunc(p.boxes[rank], wanted.matches); i >= 0 {
				l = p.boxes[rank][i]
				p.boxes[rank] = slices.Delete(p.boxes[rank], i, i+1)
				return
			}
			if p.stuck = p.deadlocked(); !p.stuck {
				p.changed.Wait()
			}
		}
		err = ErrDeadlock
	})
	return l, err
}

func (p *Post) deadlocked() bool {
	for rank, wanted := range p.waiting {
		if slices.ContainsFunc(p.boxes[rank], wanted.matches) {
			return false
		}
	}
	return len(p.waiting) == p.left
}
