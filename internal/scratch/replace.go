package scratch

import (
	"errors"
	"os"
	"path/filepath"
)

// Replace makes the file at path, which only its user can read, from what write puts in a draft.
// Whether write fails or the command is killed, others see the earlier file or the whole new one.
func Replace(path string, write func(draft *os.File) error) error {
	draft, err := CreateTemp(filepath.Dir(path), ".draft-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(write(draft), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
