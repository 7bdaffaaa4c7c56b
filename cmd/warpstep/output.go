package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/term"
	"github.com/natefinch/atomic"
	"github.com/spf13/cobra"

	"warpstep/kernels/launch"
	"warpstep/kernels/run/load"
	"warpstep/kernels/run/report"
	"warpstep/visual/shell"
)

// output is where a command's results go: as text to standard output, and as
// JSON to a file, or to standard output instead of the text.
type output struct{ jsonPath string }

func (o *output) register(cmd *cobra.Command) {
	cmd.Flags().Func("json", "also write the results as JSON to `FILE`; - writes only JSON, to standard output", func(path string) error {
		o.jsonPath = path
		return checkOutput(path, ".json")
	})
}

func (o *output) write(results any, text func(io.Writer) error) error {
	return o.writeTo(stdout, results, text)
}

// writeTo is write with the text going elsewhere. The text is shown even if the file fails.
func (o *output) writeTo(terminal io.Writer, results any, text func(io.Writer) error) error {
	var saved error
	if o.jsonPath == "-" {
		return writeJSON(stdout, results)
	} else if o.jsonPath != "" {
		var data bytes.Buffer
		if err := writeJSON(&data, results); err != nil {
			return err
		}
		saved = writeFile(o.jsonPath, data.Bytes())
	}
	return errors.Join(saved, text(colorprofile.NewWriter(terminal, os.Environ())))
}

func (o *output) writeReport(terminal io.Writer, r *launch.Report) error {
	return o.writeTo(terminal, r, func(w io.Writer) error { return report.Run(w, r) })
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// checkOutput catches a bad path now, and not after a long run.
func checkOutput(path, extension string) error {
	switch info, err := os.Stat(path); {
	case path == "":
		return fmt.Errorf("name a %s file, or - for standard output", extension)
	case load.IsSource(path):
		return fmt.Errorf("that would overwrite a source file; name a %s file, or - for standard output", extension)
	case err == nil && info.IsDir():
		return errors.New("that is a folder")
	case err == nil || path == "-":
		return nil
	}
	trial, err := os.CreateTemp(filepath.Dir(path), "")
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("no file can be made in %s: %w", filepath.Dir(path), failed.Err)
	}
	return errors.Join(err, trial.Close(), os.Remove(trial.Name()))
}

// writeFile writes to a path that the user has named, which may be a link, a pipe or a
// device. A file keeps its old contents until the new ones are whole.
func writeFile(path string, data []byte) error {
	if err := replace(path, data); err != nil {
		return fmt.Errorf("%s was not written: %w", path, err)
	}
	return nil
}

func replace(path string, data []byte) error {
	info, absent := os.Stat(path)
	if absent == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, data, 0)
	}
	// Opening it as a shell would honours the umask, and a file that is read-only.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	target, err := filepath.EvalSymlinks(path)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if err = atomic.WriteFile(target, bytes.NewReader(data)); err != nil && absent != nil {
		return errors.Join(err, os.Remove(target))
	}
	return err
}

// stdout is where every command prints its results.
var stdout = &checkedOutput{File: os.Stdout}

// session is this process's terminal, in which every screen runs.
func session() shell.Session {
	return shell.Session{Input: os.Stdin, Output: os.Stdout, Environ: os.Environ()}
}

// checkedOutput keeps the first failure of a write for main to report, and drops all
// that follows. So a command finishes its work whatever becomes of its reader.
type checkedOutput struct {
	term.File
	err error
}

func (o *checkedOutput) Write(p []byte) (int, error) {
	if o.err == nil {
		_, o.err = o.File.Write(p)
	}
	return len(p), nil
}
