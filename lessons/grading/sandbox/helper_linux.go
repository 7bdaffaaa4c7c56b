package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"unsafe"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/elastic/go-seccomp-bpf/arch"
	"github.com/landlock-lsm/go-landlock/landlock"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// configVariable holds the helper's configuration, and so marks the helper.
const configVariable = "WARPSTEP_SANDBOX"

type helperConfig struct {
	Policy
	Path    string
	Threads int // that the user may have, counting those outside the session
}

// Main returns at once, unless this process is the helper.
func Main() {
	encoded, isHelper := os.LookupEnv(configVariable)
	if !isHelper {
		return
	}
	// Capabilities and the filter belong to a thread, and exec keeps only that one.
	runtime.LockOSThread()
	var o helperConfig
	err := errors.Join(json.Unmarshal([]byte(encoded), &o), os.Unsetenv(configVariable))
	for _, step := range []func() error{o.restrictFiles, dropCapabilities, o.checkSecrets, o.setLimits, installSeccompFilter} {
		if err == nil {
			err = step()
		}
	}
	if err == nil {
		err = unix.Exec(o.Path, os.Args, os.Environ())
	}
	fmt.Fprintln(os.Stderr, err)
	os.Exit(1)
}

// MakeUndumpable closes this process's memory and descriptors to the children that it starts.
func MakeUndumpable() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }

func (o *helperConfig) restrictFiles() error {
	if !o.Mechanism.Landlock {
		return nil
	}
	system := []string{"/usr", "/bin", "/lib", "/lib64", "/sys/devices/system/cpu"}
	return landlock.V9.BestEffort().Restrict(
		landlock.RODirs(append(system, o.Readable...)...).IgnoreIfMissing(),
		landlock.ROFiles(o.Path, "/etc/ld.so.cache", "/dev/urandom").IgnoreIfMissing(),
		landlock.RWFiles(os.DevNull),
		landlock.RWDirs(o.Scratch),
	)
}

// dropCapabilities makes root an ordinary owner of files. The filter's no_new_privs keeps it so.
func dropCapabilities() error {
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}

func (o *helperConfig) checkSecrets() error {
	for _, path := range o.Secrets {
		file, err := os.Open(path)
		if errors.Is(err, fs.ErrPermission) && !o.Mechanism.Landlock {
			_, err = os.Stat(path + "/.") // a folder that cannot be listed may still be entered
		}
		if file.Close(); err != nil {
			continue
		}
		if o.Mechanism.Landlock {
			return fmt.Errorf("submissions could read %s, which lies among the system's or the compiler's files: move it elsewhere", path)
		}
		return fmt.Errorf("submissions could read %s: close it to other users with chmod go-rwx", path)
	}
	return nil
}

// setLimits sets rlimits as a backstop: session.watch only polls, and stops
// if the grader is killed.
func (o *helperConfig) setLimits() error {
	const margin = 2
	for resource, ceiling := range map[int]int64{
		unix.RLIMIT_CPU:   margin*int64(o.Limits.Time.Seconds()) + 1,
		unix.RLIMIT_NPROC: int64(o.Threads + margin*margin*o.Limits.Threads),
		unix.RLIMIT_FSIZE: o.Limits.FileBytes,
		unix.RLIMIT_CORE:  0,
	} {
		var limit unix.Rlimit
		err := unix.Getrlimit(resource, &limit)
		limit.Max = min(limit.Max, uint64(ceiling))
		limit.Cur = limit.Max
		if err := errors.Join(err, unix.Setrlimit(resource, &limit)); err != nil {
			return err
		}
	}
	return nil
}

// deniedSyscalls are those that bypass Landlock, or some version of it.
var deniedSyscalls = []string{
	"socket", "io_uring_setup", // the network
	"setsid", "unshare", "setns", // leaving the session
	// Reaching other processes:
	"ptrace", "process_vm_readv", "process_vm_writev", "pidfd_getfd", "perf_event_open",
	"kill", "tkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "pidfd_send_signal",
	// Memory that is not counted, or outlives a process:
	"memfd_create", "shmget", "shmat", "msgget", "semget", "mq_open", "add_key", "keyctl", "request_key",
	// Changing a file that one owns, without opening it to write:
	"chmod", "fchmod", "fchmodat", "fchmodat2", "chown", "fchown", "lchown", "fchownat", "truncate",
	"utime", "utimes", "utimensat", "futimesat", "setxattr", "lsetxattr", "fsetxattr", "setxattrat",
	"removexattr", "lremovexattr", "fremovexattr", "removexattrat",
}

// archOffset is that of seccomp_data.arch.
const archOffset = 4

func installSeccompFilter() error {
	here, err := arch.GetInfo("")
	if err != nil {
		return err
	}
	names := slices.DeleteFunc(slices.Clone(deniedSyscalls), func(name string) bool {
		_, exists := here.SyscallNames[name]
		return !exists
	})
	policy := seccomp.Policy{DefaultAction: seccomp.ActionAllow, Syscalls: []seccomp.SyscallGroup{{Action: seccomp.ActionErrno, Names: names}}}
	native, err := policy.Assemble()
	// The policy would allow all calls of another architecture, such as 32-bit x86's.
	filter, assembleErr := bpf.Assemble(append([]bpf.Instruction{
		bpf.LoadAbsolute{Off: archOffset, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(here.ID), SkipTrue: 1},
		bpf.RetConstant{Val: unix.SECCOMP_RET_KILL_PROCESS},
	}, native...))
	if err := errors.Join(err, assembleErr, seccomp.SetNoNewPrivs()); err != nil {
		return err
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: (*unix.SockFilter)(unsafe.Pointer(&filter[0]))}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return errno
	}
	return nil
}
