package shell

import (
	"context"
	"maps"
	"os/exec"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"

	"warpstep/visual/internal/widget"
)

// The messages by which commands reach back to the shell. They carry functions,
// so a screen needs no routing to reach one that is embedded in it.
type (
	// apply runs on the UI goroutine.
	apply func() tea.Cmd
	// background runs on its own, until it is done or the shell ends.
	background func(context.Context) tea.Msg
	// foreground is a program that takes over the terminal.
	foreground struct {
		cmd  *exec.Cmd
		then func(error) tea.Cmd
	}
	// timer is an apply that waits.
	timer struct {
		delay time.Duration
		then  apply
	}
)

// Ticker calls a function again and again on the UI goroutine. Its zero value is stopped.
type Ticker struct {
	run *bool // nil when stopped; a timer from an earlier start holds another
}

// Start replaces any earlier start. The function may call Stop, and the interval may change as it goes.
func (t *Ticker) Start(interval func() time.Duration, tick func() tea.Cmd) tea.Cmd {
	t.run = new(bool)
	return t.wait(t.run, interval, tick)
}

func (t *Ticker) wait(run *bool, interval func() time.Duration, tick func() tea.Cmd) tea.Cmd {
	if t.run != run {
		return nil
	}
	next := timer{interval(), func() tea.Cmd {
		if t.run != run {
			return nil
		}
		return tea.Batch(tick(), t.wait(run, interval, tick))
	}}
	return func() tea.Msg { return next }
}

// Stop drops the call that is waiting.
func (t *Ticker) Stop() { t.run = nil }

// Running reports whether a call is waiting.
func (t *Ticker) Running() bool { return t.run != nil }

// Exec suspends the screen, runs a program in its terminal, and then calls a function on the UI goroutine.
func Exec(cmd *exec.Cmd, then func(error) tea.Cmd) tea.Cmd {
	return func() tea.Msg { return foreground{cmd, then} }
}

// Job runs one piece of slow work at a time, off the UI goroutine. Its zero
// value is idle.
type Job[T any] struct {
	run *attempt
}

// Report tells how far work has come. Any goroutine may call it, however often.
type Report func(widget.Progress)

type attempt struct {
	ctx     context.Context //nolint:containedctx // it spans the commands of one attempt
	cancel  context.CancelFunc
	changed chan struct{}

	mutex    sync.Mutex
	progress widget.Progress
	drawn    time.Time
}

// Start cancels any earlier work and begins this. Unless this is cancelled
// too, done gets the result on the UI goroutine.
func (j *Job[T]) Start(work func(context.Context, Report) (T, error), done func(T, error) tea.Cmd) tea.Cmd {
	j.Cancel()
	run := &attempt{changed: make(chan struct{}, 1)}
	run.ctx, run.cancel = context.WithCancel(context.Background())
	j.run = run
	perform := background(func(shell context.Context) tea.Msg {
		defer context.AfterFunc(shell, run.cancel)()
		defer run.cancel() // which also ends listen
		if shell.Err() != nil {
			return nil
		}
		result, err := work(run.ctx, run.report)
		return apply(func() tea.Cmd {
			if j.run != run {
				return nil
			}
			j.run = nil
			return done(result, err)
		})
	})
	return tea.Batch(func() tea.Msg { return perform }, run.listen)
}

// Cancel stops the work, if there is any, and forgets it.
func (j *Job[T]) Cancel() {
	if j.run != nil {
		j.run.cancel()
		j.run = nil
	}
}

// Running reports whether a result is awaited.
func (j *Job[T]) Running() bool { return j.run != nil }

// Progress is the running work's last report.
func (j *Job[T]) Progress() widget.Progress {
	if j.run == nil {
		return widget.Progress{}
	}
	j.run.mutex.Lock()
	defer j.run.mutex.Unlock()
	return j.run.progress
}

// report asks for a frame when the stage changes, and otherwise only now and then.
func (a *attempt) report(progress widget.Progress) {
	const interval = 50 * time.Millisecond
	a.mutex.Lock()
	defer a.mutex.Unlock()
	due := progress.Stage != a.progress.Stage || time.Since(a.drawn) >= interval
	a.progress = progress
	if due && len(a.changed) == 0 {
		a.drawn = time.Now()
		a.changed <- struct{}{}
	}
}

func (a *attempt) listen() tea.Msg {
	select {
	case <-a.changed:
		return apply(func() tea.Cmd { return a.listen })
	case <-a.ctx.Done():
		return nil
	}
}

// Task is background work. It runs off the UI goroutine, so it must not change the
// screen. It returns a function that does, which is called there if the task succeeds.
type Task func(context.Context, Report) (commit func(), err error)

// Queue runs a screen's tasks one at a time, since a device runs one kernel at a time.
// It holds no backlog: it asks the screen what is wanted now, so a task that has
// scrolled out of view is never run, and a more urgent one preempts the running one.
// Its methods are for the UI goroutine.
type Queue[Key comparable] struct {
	// Wanted lists the tasks whose results the screen would show, the most urgent first.
	Wanted func() []Key
	// Task makes the work for a key, just before it starts.
	Task func(Key) Task
	// Done, if set, is called after each task that was not cancelled, whether or not it failed.
	Done func(Key) tea.Cmd

	job      Job[func()]
	running  Key
	finished map[Key]error
}

// Next starts the most urgent unfinished task in place of any other, and goes on
// until none is left. Call it whenever Wanted may have changed.
func (q *Queue[Key]) Next() tea.Cmd {
	key, found := q.first()
	switch {
	case !found:
		q.job.Cancel()
		return nil
	case q.job.Running() && q.running == key:
		return nil
	}
	q.running = key
	return q.job.Start(q.Task(key), func(commit func(), err error) tea.Cmd {
		if q.Finish(key, err); err == nil {
			commit()
		}
		if q.Done != nil {
			return tea.Batch(q.Done(key), q.Next())
		}
		return q.Next()
	})
}

func (q *Queue[Key]) first() (first Key, found bool) {
	for _, key := range q.Wanted() {
		if !q.Finished(key) {
			return key, true
		}
	}
	return first, false
}

// Drain runs every wanted task on the caller's goroutine, for a screen that is drawn
// without a terminal. It does not call Done.
func (q *Queue[Key]) Drain(ctx context.Context) error {
	for key, found := q.first(); found; key, found = q.first() {
		commit, err := q.Task(key)(ctx, func(widget.Progress) {})
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if q.Finish(key, err); err == nil {
			commit()
		}
	}
	return nil
}

// Cancel stops the running task. It stays unfinished, so Next starts it again if it is still wanted.
func (q *Queue[Key]) Cancel() { q.job.Cancel() }

// Running gives the key of the running task, if there is one.
func (q *Queue[Key]) Running() (key Key, ok bool) {
	if !q.job.Running() {
		return key, false
	}
	return q.running, true
}

// Progress is the running task's last report.
func (q *Queue[Key]) Progress() widget.Progress { return q.job.Progress() }

// Finish records a task's outcome, so that it is not run until Forget or Retry.
func (q *Queue[Key]) Finish(key Key, err error) {
	if q.finished == nil {
		q.finished = map[Key]error{}
	}
	q.finished[key] = err
}

// Finished reports whether a task has succeeded or failed.
func (q *Queue[Key]) Finished(key Key) bool {
	_, finished := q.finished[key]
	return finished
}

// Err is why a task failed, or nil.
func (q *Queue[Key]) Err(key Key) error { return q.finished[key] }

// Failed reports whether any task has failed.
func (q *Queue[Key]) Failed() bool {
	for _, err := range q.finished {
		if err != nil {
			return true
		}
	}
	return false
}

// Forget lets a finished task run again.
func (q *Queue[Key]) Forget(key Key) { delete(q.finished, key) }

// Retry forgets every failure, and calls Next.
func (q *Queue[Key]) Retry() tea.Cmd {
	maps.DeleteFunc(q.finished, func(_ Key, err error) bool { return err != nil })
	return q.Next()
}
