package scratch

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// listName is the file of a folder that names temporary files elsewhere. A zero byte ends each path.
const listName = ".elsewhere"

// list is the folder in which this process lists its temporary files. It is made when first needed.
var list struct {
	sync.Mutex
	dir *Dir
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
	list.Lock()
	defer list.Unlock()
	if list.dir == nil {
		list.dir, err = New("files")
		if err != nil {
			return
		}
	}
	file, err := os.OpenFile(filepath.Join(list.dir.Path, listName), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		_, _ = file.WriteString(path + "\x00")
		file.Close()
	}
}

// Finish removes the tracked files that are left, and their list. A command calls it last.
func Finish() {
	list.Lock()
	defer list.Unlock()
	if list.dir != nil {
		removeListed(list.dir.Path)
		list.dir.Remove()
		list.dir = nil
	}
}

func removeListed(dir string) {
	text, _ := os.ReadFile(filepath.Join(dir, listName)) // most folders have none
	paths := strings.Split(string(text), "\x00")
	for _, path := range paths[:len(paths)-1] { // what follows the last zero was cut short
		_ = os.Remove(path)
	}
}
