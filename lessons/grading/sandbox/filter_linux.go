package sandbox

import (
	"errors"
	"slices"
	"unsafe"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// refusedCalls are those that get round Landlock, or some version of it.
var refusedCalls = []string{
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

func filterCalls() error {
	here, err := arch.GetInfo("")
	if err != nil {
		return err
	}
	names := slices.DeleteFunc(slices.Clone(refusedCalls), func(name string) bool {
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
