package shell

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"

	tea "charm.land/bubbletea/v2"

	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

// queued is a screen whose tasks run on goroutines of their own, as under Bubble Tea, until the test ends them.
type queued struct {
	Queue[string]
	model    *Model
	messages chan tea.Msg
	quit     context.CancelFunc

	wanted, started, committed []string
	outcome                    chan error  // ends the running task
	cancelled                  chan string // tasks that saw their context end
}

func (*queued) Init() tea.Cmd      { return nil }
func (*queued) Keys() []Key        { return nil }
func (*queued) Draw(canvas.Canvas) {}

func withQueue(t *testing.T, test func(*queued)) {
	t.Helper()
	// The bubble also fails the test if a goroutine outlives the screen.
	synctest.Test(t, func(t *testing.T) {
		ctx, quit := context.WithCancel(t.Context())
		defer quit()
		q := &queued{messages: make(chan tea.Msg, 100), quit: quit, outcome: make(chan error), cancelled: make(chan string, 100)}
		q.model = NewModel(ctx, q)
		q.Wanted = func() []string { return q.wanted }
		q.Task = func(name string) Task {
			q.started = append(q.started, name)
			return func(ctx context.Context, report Report) (commit func(), err error) {
				report(widget.Progress{Stage: name})
				select {
				case err = <-q.outcome:
				case <-ctx.Done(): // it still offers a result, which must be dropped
					q.cancelled <- name
				}
				return func() { q.committed = append(q.committed, name) }, err
			}
		}
		test(q)
	})
}

// run is the event loop. It returns when every goroutine is blocked.
func (q *queued) run(cmds ...tea.Cmd) {
	for _, cmd := range cmds {
		if cmd != nil {
			go func() { q.messages <- cmd() }()
		}
	}
	for synctest.Wait(); len(q.messages) > 0; synctest.Wait() {
		msg := <-q.messages
		if batch, ok := msg.(tea.BatchMsg); ok {
			q.run(batch...)
		} else {
			_, cmd := q.model.Update(msg)
			q.run(cmd)
		}
	}
}

func (q *queued) want(names ...string) {
	q.wanted = names
	q.run(q.Next())
}

func (q *queued) end(err error) {
	q.outcome <- err
	q.run()
}

func expect(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s %q, want %q", what, got, want)
	}
}

func TestQueueRunsEachTaskOnceInOrder(t *testing.T) {
	withQueue(t, func(q *queued) {
		var done []string
		q.Done = func(name string) tea.Cmd { done = append(done, name); return q.Next() }
		q.want("a", "b")
		q.want("a", "b", "c")
		if name, _ := q.Running(); name != "a" || q.Progress().Stage != "a" {
			t.Errorf("%q runs, at %v", name, q.Progress())
		}
		for range 3 {
			q.end(nil)
		}
		q.want("c", "a")
		expect(t, "started", q.started, "a", "b", "c")
		expect(t, "committed", q.committed, "a", "b", "c")
		expect(t, "done", done, "a", "b", "c")
		q.Forget("a")
		q.want("c", "a")
		expect(t, "started", q.started[3:], "a")
	})
}

func TestNewestRequestPreempts(t *testing.T) {
	withQueue(t, func(q *queued) {
		q.want("a", "b")
		q.want("c", "a")
		q.end(nil)
		q.want()
		expect(t, "started", q.started, "a", "c", "a")
		expect(t, "cancelled", []string{<-q.cancelled, <-q.cancelled}, "a", "a")
		expect(t, "committed", q.committed, "c")
		if _, running := q.Running(); running || q.Finished("a") {
			t.Error("a cancelled task is running or finished")
		}
	})
}

func TestFailedTaskWaitsForRetry(t *testing.T) {
	withQueue(t, func(q *queued) {
		broken := errors.New("broken")
		q.want("a", "b")
		q.end(broken)
		q.end(nil)
		if !q.Failed() || !errors.Is(q.Err("a"), broken) || q.Err("b") != nil {
			t.Errorf("a gave %v and b %v", q.Err("a"), q.Err("b"))
		}
		q.run(q.Retry())
		q.end(nil)
		expect(t, "started", q.started, "a", "b", "a")
		expect(t, "committed", q.committed, "b", "a")
	})
}

func TestNoTaskOutlivesTheScreen(t *testing.T) {
	withQueue(t, func(q *queued) {
		q.want("a", "b")
		q.quit()
		q.model.wait()
		if len(q.cancelled) != 1 {
			t.Error("the shell did not wait for the running task")
		}
		if q.run(); len(q.cancelled) != 1 {
			t.Error("a task ran after the shell had ended")
		}
	})
}

func TestDrain(t *testing.T) {
	withQueue(t, func(q *queued) {
		ctx, cancel := context.WithCancel(context.Background())
		q.wanted = []string{"a", "b", "c", "d"}
		go func() {
			q.outcome <- errors.New("broken")
			q.outcome <- nil
			synctest.Wait()
			cancel()
		}()
		if err := q.Drain(ctx); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		expect(t, "started", q.started, "a", "b", "c")
		expect(t, "committed", q.committed, "b")
	})
}
