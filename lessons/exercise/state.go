package exercise

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"

	"warpstep/lessons"
)

const (
	stateFile    = ".warpstep-exercises.json"
	stateVersion = 1
)

// State is how far a student has come with an exercise.
type State struct {
	Hints  int  `json:"hints,omitempty"` // that have been shown
	Passed bool `json:"passed,omitempty"`
}

type states struct {
	Version   int              `json:"version"`
	Exercises map[string]State `json:"exercises,omitempty"`
}

// Sync merges an exercise's state into the folder's, and gives the result, which
// even with an error is the most that is known. A folder without exercises stays so.
func (f Folder) Sync(name string, ours State) (State, error) {
	path, stored := filepath.Join(string(f), stateFile), states{Exercises: map[string]State{}}
	text, err := lessons.ReadText(os.DirFS(string(f)), string(f), stateFile)
	if errors.Is(err, fs.ErrNotExist) {
		return ours, nil
	}
	if err != nil {
		return ours, err
	}
	switch err := json.Unmarshal([]byte(text), &stored); {
	case stored.Version > stateVersion:
		return ours, fmt.Errorf("a newer warpstep wrote %s, so hints and passes are not saved", path)
	case err != nil || stored.Version != stateVersion || stored.Exercises == nil:
		return ours, fmt.Errorf("%s is damaged, so hints and passes are not saved: delete it and run 'warpstep init', which keeps your work", path)
	}
	before := stored.Exercises[name]
	merged := State{max(ours.Hints, before.Hints), ours.Passed || before.Passed}
	if merged == before {
		return merged, nil
	}
	stored.Exercises[name] = merged
	data, err := json.MarshalIndent(stored, "", "  ")
	if err == nil {
		err = atomic.WriteFile(path, bytes.NewReader(data))
	}
	return merged, err
}
