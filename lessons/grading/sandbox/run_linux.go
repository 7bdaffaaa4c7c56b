package sandbox

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/gofrs/flock"
	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// self reaches this program even where its folder is closed to the helper's user.
const self = "/proc/self/exe"

// Mechanisms lists the mechanisms worth trying, the strongest first, or says why there is none.
func Mechanisms() ([]Mechanism, error) {
	abi, _ := landlock.LandlockGetABIVersion()
	switch root := os.Geteuid() == 0; {
	case !seccomp.Supported():
		return nil, errors.New("this kernel has no seccomp filters")
	case root && abi > 0: // the compiler may lie where only root can read it
		return []Mechanism{{Landlock: true, OwnUser: true}, {Landlock: true}}, nil
	case root:
		return []Mechanism{{OwnUser: true}}, nil
	case abi > 0:
		return []Mechanism{{Landlock: true}}, nil
	}
	return nil, errors.New("there is no Landlock here (it needs Linux 5.13), and only root can run a process as an unprivileged user")
}

func runSandboxed(cmd *exec.Cmd, policy Policy, runsSelf bool) error {
	o := helperConfig{Policy: policy, Path: cmd.Path, Threads: policy.Limits.Threads}
	if cmd.Path = self; runsSelf {
		o.Path = self
	}
	// The filter forbids leaving a session, so that is how its members are found.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	if policy.Mechanism.OwnUser {
		user, lease, err := leaseUser()
		if err != nil {
			return err
		}
		defer lease.Close()
		if err := chownAll(policy.Scratch, user); err != nil {
			return err
		}
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(user), Gid: uint32(user)}
	} else {
		o.Threads += threadsOf(os.Getuid())
	}
	encoded, err := json.Marshal(o)
	if err != nil {
		return err
	}
	cmd.Env = append(cmd.Env, configVariable+"="+string(encoded))
	if err := cmd.Start(); err != nil {
		return err
	}
	stop := session(cmd.Process.Pid).watch(policy.Limits)
	if err = cmd.Wait(); errors.Is(err, exec.ErrWaitDelay) { // a child that it left behind holds the pipes
		err = nil
	}
	return cmp.Or(stop(), err)
}

// No distribution gives out these user ids, and even a rootless container has them.
const firstUser, lastUser = 60600, 61100

// leaseUser finds a user whom no other run on this machine has.
func leaseUser() (int, *flock.Flock, error) {
	const locks = "/run/warpstep"
	if err := os.MkdirAll(locks, 0o700); err != nil {
		return 0, nil, err
	}
	for user := firstUser; user <= lastUser; user++ {
		lease := flock.New(filepath.Join(locks, fmt.Sprint("user-", user)))
		if locked, err := lease.TryLock(); locked || err != nil {
			return user, lease, err
		}
	}
	return 0, nil, errors.New("all of warpstep's unprivileged users are in use")
}

func chownAll(dir string, user int) error {
	return filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		return cmp.Or(err, os.Lchown(path, user, user))
	})
}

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

// exceededLimit is the limit that the session has exceeded, or nil.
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

// watch ends the session if it exceeds a limit. stop ends it in any case, and gives that limit.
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
