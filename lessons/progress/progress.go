// Package progress remembers how far a student has come in each course.
package progress

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"
)

// Course is the progress in one course. Its zero value is none.
type Course struct {
	Place   Place             `json:"place,omitzero"`
	Lessons map[string]Lesson `json:"lessons,omitempty"`
}

// Place is where the student was last.
type Place struct {
	Lesson    string    `json:"lesson"`
	ShortPath bool      `json:"short_path"`
	At        time.Time `json:"at"`
}

// Lesson is the progress in one lesson.
type Lesson struct {
	Done  []string `json:"done,omitempty"` // the steps, sorted
	Guess *Guess   `json:"guess,omitempty"`
}

// Guess is the first answer that the student committed to.
type Guess struct {
	Choice string `json:"choice"`
	Right  bool   `json:"right"`
}

// Merge is all that either has done, at the later of their places. The
// receiver's guesses stand. Neither is changed, so both can be shared freely.
func (c Course) Merge(other Course) Course {
	merged := Course{Place: c.Place, Lessons: map[string]Lesson{}}
	if !other.Place.At.Before(c.Place.At) {
		merged.Place = other.Place
	}
	maps.Copy(merged.Lessons, c.Lessons)
	for name, theirs := range other.Lessons {
		lesson := merged.Lessons[name]
		lesson.Done = slices.Compact(slices.Sorted(slices.Values(slices.Concat(lesson.Done, theirs.Done))))
		if lesson.Guess == nil {
			lesson.Guess = theirs.Guess
		}
		merged.Lessons[name] = lesson
	}
	return merged
}

// Version is that of the file's format.
const Version = 1

const (
	// maxBytes is far more than years of courses take. A larger file is damaged.
	maxBytes = 4 << 20
	// lockTimeout is how long another copy may hold the lock, which it needs for one write.
	lockTimeout = 2 * time.Second
)

// Store is a progress file, which several running copies may share.
type Store struct {
	Path string // empty when the user has no state folder
}

// Default is the store in the user's state folder.
func Default() Store {
	folder, err := os.Getenv("XDG_STATE_HOME"), error(nil)
	switch {
	case filepath.IsAbs(folder):
	case runtime.GOOS == "windows" || runtime.GOOS == "darwin":
		folder, err = os.UserConfigDir()
	default:
		folder, err = os.UserHomeDir()
		folder = filepath.Join(folder, ".local", "state")
	}
	if err != nil {
		return Store{}
	}
	return Store{filepath.Join(folder, "warpstep", "progress.json")}
}

type contents struct {
	Version int               `json:"version"`
	Courses map[string]Course `json:"courses"`
}

// SetAsideError says that a damaged file was moved. Saving goes on, in a new one.
type SetAsideError struct{ To string }

func (e *SetAsideError) Error() string {
	return "The progress file was damaged, so it was set aside as " + e.To
}

var errDamaged = errors.New("the file is damaged")

// Sync merges a course's progress into the file, and returns the result. Even
// with an error, which is fit to show, that is the most that is known.
func (s Store) Sync(ctx context.Context, id string, ours Course) (Course, error) {
	merged, err := s.sync(ctx, id, ours)
	if _, setAside := errors.AsType[*SetAsideError](err); err != nil && !setAside {
		err = fmt.Errorf("Progress will not be saved: %w", err) //nolint:staticcheck // a whole sentence, for the screen
	}
	return merged, err
}

func (s Store) sync(ctx context.Context, id string, ours Course) (Course, error) {
	if s.Path == "" {
		return ours, errors.New("there is no home folder; set HOME or XDG_STATE_HOME")
	}
	lock := flock.New(s.Path + ".lock")
	defer lock.Close()
	lockErr := s.acquire(ctx, lock)
	// A file is replaced whole, so it can be read even without the lock.
	stored, before, err := s.read()
	merged := stored.Courses[id].Merge(ours)
	var notice error
	switch {
	case lockErr != nil:
		return merged, lockErr
	case errors.Is(err, errDamaged):
		aside := s.Path + ".damaged-" + time.Now().Format("20060102-150405.000000000")
		if err := os.Rename(s.Path, aside); err != nil {
			return merged, err
		}
		notice = &SetAsideError{aside}
	case err != nil:
		return merged, err
	}
	stored.Courses[id] = merged
	after, err := json.MarshalIndent(stored, "", "  ")
	if err == nil && !bytes.Equal(before, after) {
		err = atomic.WriteFile(s.Path, bytes.NewReader(after))
	}
	if err != nil {
		return merged, err
	}
	return merged, notice
}

func (s Store) acquire(ctx context.Context, lock *flock.Flock) error {
	if err := os.MkdirAll(filepath.Dir(s.Path), 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	_, err := lock.TryLockContext(ctx, 2*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("another copy of warpstep holds %s", lock.Path())
	}
	return err
}

// read gives empty contents with any error, and for a file that is not there yet.
func (s Store) read() (stored contents, data []byte, err error) {
	empty := contents{Version, map[string]Course{}}
	file, err := os.Open(s.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return empty, nil, nil
	} else if err != nil {
		return empty, nil, err
	}
	defer file.Close()
	if data, err = io.ReadAll(io.LimitReader(file, maxBytes)); err != nil {
		return empty, nil, err
	}
	// A mistyped field fails, but leaves the version read: a newer format may have any.
	err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &stored)
	switch {
	case stored.Version > Version:
		return empty, nil, fmt.Errorf("a newer warpstep wrote %s, so it is left alone", s.Path)
	case err != nil || stored.Version != Version || stored.Courses == nil:
		return empty, nil, errDamaged
	}
	return stored, data, nil
}
