//go:build unix

package scratch

import (
	"os/exec"
	"syscall"
)

// afterUs starts a shell that runs the script if its input ends, as it does once we
// have gone. It leads a process group, which Ctrl-C does not reach.
func afterUs(script string, args ...string) (group int, dismiss func(), err error) {
	shell := exec.Command("/bin/sh", append([]string{"-c", "read -r word || " + script, "warpstep"}, args...)...)
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := shell.StdinPipe()
	if err == nil {
		err = shell.Start()
	}
	if err != nil {
		return 0, nil, err
	}
	return shell.Process.Pid, func() { _, _ = input.Write([]byte("\n")); _ = shell.Wait() }, nil
}

func removeAfterUs(path string) (dismiss func(), err error) {
	// The second try is for a file that a dying process made during the first.
	_, dismiss, err = afterUs(`rm -rf "$1" || rm -rf "$1"`, path)
	return dismiss, err
}

// Run runs a command from exec.CommandContext in a process group of its own. All
// of that is killed when the context ends, or when we do.
func Run(cmd *exec.Cmd) error {
	group, dismiss, err := afterUs("kill -KILL 0")
	if err != nil {
		return err
	}
	defer dismiss()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	cmd.Cancel = func() error { return syscall.Kill(-group, syscall.SIGKILL) }
	return cmd.Run()
}
