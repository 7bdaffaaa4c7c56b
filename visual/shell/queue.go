package shell

import (
	"context"
	"maps"

	tea "charm.land/bubbletea/v2"

	"warpstep/visual/internal/widget"
)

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
