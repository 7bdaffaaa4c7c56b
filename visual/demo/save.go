package demo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	tea "charm.land/bubbletea/v2"

	"warpstep/visual/internal/canvas"
	"warpstep/visual/shell"
)

// save writes the view as a picture: on white, or if dark is 1 on a dark ground.
func (s *Screen) save(dark int) tea.Cmd {
	s.notice = nil
	frame := s.frame(s.size.X, s.size.Y)
	theme, folder, stem := []*canvas.Theme{canvas.Light(), canvas.Dark()}[dark], s.folder, "warpstep-"+s.tab().name
	return s.saving.Start(
		func(context.Context, shell.Report) (string, error) { return writeNew(folder, stem, frame.SVG(theme)) },
		func(name string, err error) tea.Cmd {
			s.notice = canvas.Line{(canvas.Good | canvas.Bold).Text("Saved " + name), canvas.Plain.Text(" in " + folder)}
			if failed, ok := errors.AsType[*fs.PathError](err); ok {
				s.notice = canvas.Line{(canvas.Bad | canvas.Bold).Textf("Not saved: %v", failed.Err), canvas.Plain.Text(", in " + folder)}
			}
			return nil
		})
}

// writeNew writes the first numbered file that does not exist, and returns its
// name. Any error is an *fs.PathError.
func writeNew(folder, stem, svg string) (string, error) {
	for number := 1; ; number++ {
		name := fmt.Sprintf("%s-%d.svg", stem, number)
		file, err := os.OpenFile(filepath.Join(folder, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err != nil {
			return "", err
		}
		_, err = file.WriteString(svg)
		if err = errors.Join(err, file.Close()); err != nil {
			return "", errors.Join(err, os.Remove(file.Name()))
		}
		return name, nil
	}
}

func (s *Screen) frame(columns, rows int) *canvas.Buffer {
	frame := new(canvas.Buffer)
	s.Draw(frame.Reset(columns, rows))
	return frame
}

// SVG makes every run that the topic wants, and draws it. It needs no terminal.
func (s *Screen) SVG(ctx context.Context) (string, error) {
	const columns, rows = 120, 39
	if err := s.runner.queue.Drain(ctx); err != nil {
		return "", err
	}
	return s.frame(columns, rows).SVG(canvas.Dark()), nil
}
