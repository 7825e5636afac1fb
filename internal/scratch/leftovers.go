package scratch

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// listName is the file of a folder that names temporary files elsewhere. A zero byte ends each path.
const listName = ".elsewhere"

// own holds what [Finish] removes.
var own struct {
	sync.Mutex
	list *Dir // names the process's temporary files; nil until there is one
	dirs []*Dir
}

// UntilFinish is [NewIn] for a folder that the command needs to its end.
func UntilFinish(parent, purpose string) (path string, err error) {
	dir, err := NewIn(parent, purpose)
	if err != nil {
		return "", err
	}
	own.Lock()
	defer own.Unlock()
	own.dirs = append(own.dirs, dir)
	return dir.Path, nil
}

// CreateTemp is [os.CreateTemp] for a file that a later command removes if this one is killed.
// The caller still removes the file, or renames it to keep it.
func CreateTemp(dir, pattern string) (*os.File, error) {
	file, err := os.CreateTemp(dir, pattern)
	if err == nil {
		Track(file.Name())
	}
	return file, err
}

// Track has the file at path removed by [Finish], or by a later command if this one is killed.
// No other file may ever take that name. A failure only leaves the file behind, so it is not reported.
func Track(path string) {
	path, err := filepath.Abs(path)
	if err != nil {
		return
	}
	own.Lock()
	defer own.Unlock()
	if own.list == nil {
		own.list, err = New("files")
		if err != nil {
			return
		}
	}
	file, err := os.OpenFile(filepath.Join(own.list.Path, listName), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		_, _ = file.WriteString(path + "\x00")
		file.Close()
	}
}

// Finish removes the tracked files that are left, and the folders of [UntilFinish]. A command calls it last.
func Finish() {
	own.Lock()
	defer own.Unlock()
	if own.list != nil {
		removeListed(own.list.Path)
		own.list.Remove()
	}
	for _, dir := range own.dirs {
		dir.Remove()
	}
	own.list, own.dirs = nil, nil
}

func removeListed(dir string) {
	text, _ := os.ReadFile(filepath.Join(dir, listName)) // most folders have none
	paths := strings.Split(string(text), "\x00")
	for _, path := range paths[:len(paths)-1] { // what follows the last zero was cut short
		_ = os.Remove(path)
	}
}
