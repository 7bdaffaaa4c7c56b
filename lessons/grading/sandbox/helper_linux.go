package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"

	"github.com/landlock-lsm/go-landlock/landlock"
	"golang.org/x/sys/unix"
)

// ordersVariable holds the helper's orders, and so marks the helper.
const ordersVariable = "WARPSTEP_CONFINE"

type orders struct {
	Policy
	Path    string
	Threads int // that the user may have, counting those outside the session
}

// Main returns at once, unless this process is the helper.
func Main() {
	encoded, isHelper := os.LookupEnv(ordersVariable)
	if !isHelper {
		return
	}
	// Capabilities and the filter belong to a thread, and exec keeps only that one.
	runtime.LockOSThread()
	var o orders
	err := errors.Join(json.Unmarshal([]byte(encoded), &o), os.Unsetenv(ordersVariable))
	for _, step := range []func() error{o.restrictFiles, dropCapabilities, o.checkSecrets, o.setLimits, filterCalls} {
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

// Shield closes this process's memory and descriptors to the children that it starts.
func Shield() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }

func (o *orders) restrictFiles() error {
	if !o.Route.Landlock {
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

func (o *orders) checkSecrets() error {
	for _, path := range o.Secrets {
		file, err := os.Open(path)
		if errors.Is(err, fs.ErrPermission) && !o.Route.Landlock {
			_, err = os.Stat(path + "/.") // a folder that cannot be listed may still be entered
		}
		if file.Close(); err != nil {
			continue
		}
		if o.Route.Landlock {
			return fmt.Errorf("submissions could read %s, which lies among the system's or the compiler's files: move it elsewhere", path)
		}
		return fmt.Errorf("submissions could read %s: close it to other users with chmod go-rwx", path)
	}
	return nil
}

// setLimits backs up the watch on the session, which looks only now and then,
// and ends with the grader.
func (o *orders) setLimits() error {
	const margin = 2
	for resource, most := range map[int]int64{
		unix.RLIMIT_CPU:   margin*int64(o.Limits.Time.Seconds()) + 1,
		unix.RLIMIT_NPROC: int64(o.Threads + margin*margin*o.Limits.Threads),
		unix.RLIMIT_FSIZE: o.Limits.FileBytes,
		unix.RLIMIT_CORE:  0,
	} {
		var limit unix.Rlimit
		err := unix.Getrlimit(resource, &limit)
		limit.Max = min(limit.Max, uint64(most))
		limit.Cur = limit.Max
		if err := errors.Join(err, unix.Setrlimit(resource, &limit)); err != nil {
			return err
		}
	}
	return nil
}
