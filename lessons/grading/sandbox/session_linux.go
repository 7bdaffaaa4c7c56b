package sandbox

import (
	"strconv"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// session is a confined process and all that it has started. The kernel's own
// limits hold for each process alone, so their sum is watched from outside.
type session int

const watchInterval = 100 * time.Millisecond

// members leaves out those that have ended.
func (s session) members() (stats []procfs.ProcStat) {
	all, _ := procfs.AllProcs() // the helper was started through /proc
	for _, p := range all {
		if id, _ := unix.Getsid(p.PID); id != int(s) {
			continue
		}
		if stat, err := p.Stat(); err == nil && (stat.State != "Z" || stat.NumThreads > 1) {
			stats = append(stats, stat)
		}
	}
	return stats
}

// exceededLimit is the limit that the session has passed, or nil.
func (s session) exceededLimit(limits Limits) error {
	var seconds float64
	var bytes int64
	var threads int
	for _, stat := range s.members() {
		reaped := procfs.ProcStat{UTime: uint(stat.CUTime), STime: uint(stat.CSTime)}
		seconds += stat.CPUTime() + reaped.CPUTime()
		bytes += int64(stat.ResidentMemory())
		threads += stat.NumThreads
	}
	switch {
	case threads > limits.Threads:
		return ErrThreads
	case bytes > limits.MemoryBytes:
		return ErrMemory
	case seconds > limits.Time.Seconds():
		return ErrTime
	}
	return nil
}

func (s session) kill() {
	for members := s.members(); len(members) > 0; members = s.members() {
		for _, stat := range members {
			_ = unix.Kill(stat.PID, unix.SIGKILL) // it may have just ended
		}
		time.Sleep(time.Millisecond)
	}
}

// watch ends the session if it passes a limit. stop ends it in any case, and gives that limit.
func (s session) watch(limits Limits) (stop func() error) {
	quit, ended := make(chan struct{}), make(chan error)
	go func() {
		var exceeded error
		for ticks, running := time.Tick(watchInterval), true; running && exceeded == nil; {
			select {
			case <-quit:
				running = false
			case <-ticks:
				exceeded = s.exceededLimit(limits)
			}
		}
		s.kill()
		ended <- exceeded
	}()
	return func() error {
		close(quit)
		return <-ended
	}
}

// threadsOf counts a user's threads, as RLIMIT_NPROC does.
func threadsOf(user int) (threads int) {
	all, _ := procfs.AllProcs()
	for _, p := range all {
		var dir unix.Stat_t
		if unix.Stat(procfs.DefaultMountPoint+"/"+strconv.Itoa(p.PID), &dir) != nil || int(dir.Uid) != user {
			continue
		}
		if stat, err := p.Stat(); err == nil {
			threads += stat.NumThreads
		}
	}
	return threads
}
