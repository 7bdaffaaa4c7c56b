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
	"syscall"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/gofrs/flock"
	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// self reaches this program even where its folder is closed to the helper's user.
const self = "/proc/self/exe"

// Routes lists the routes worth trying, the strongest first, or says why there is none.
func Routes() ([]Route, error) {
	abi, _ := landlock.LandlockGetABIVersion()
	switch root := os.Geteuid() == 0; {
	case !seccomp.Supported():
		return nil, errors.New("this kernel has no seccomp filters")
	case root && abi > 0: // the compiler may lie where only root can read it
		return []Route{{Landlock: true, OwnUser: true}, {Landlock: true}}, nil
	case root:
		return []Route{{OwnUser: true}}, nil
	case abi > 0:
		return []Route{{Landlock: true}}, nil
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
	if policy.Route.OwnUser {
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
