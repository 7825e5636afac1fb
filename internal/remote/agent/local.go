package agent

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/ddgen/ddgen/internal/remote"
	"github.com/ddgen/ddgen/logging/trace"
)

// local is this machine.
type local struct {
	runs []string

	mutex sync.Mutex
	seen  map[string]bool // the traces of processes that have listened, which may have ended since
}

// Local returns the machine that has this user's listening processes. It offers their
// traces, and those in the given run folders, which need not exist yet.
func Local(runs []string) (Machine, error) {
	m := &local{seen: map[string]bool{}}
	for _, run := range runs {
		dir, err := filepath.Abs(run)
		if err != nil {
			return nil, err
		}
		if info, err := os.Stat(dir); err == nil && !info.IsDir() {
			return nil, fmt.Errorf("%s is not a run folder", run)
		}
		m.runs = append(m.runs, dir)
	}
	return m, nil
}

func (m *local) Processes() ([]Process, error) {
	greetings, err := remote.List()
	if err != nil {
		return nil, err
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	processes := make([]Process, len(greetings))
	for i, hello := range greetings {
		processes[i] = Process{ID: strconv.Itoa(hello.PID), Program: hello.Program, PID: hello.PID}
		if hello.Trace != "" {
			m.seen[hello.Trace] = true
		}
	}
	return processes, nil
}

func (m *local) Dial(id string) (io.ReadWriteCloser, error) {
	pid, err := strconv.Atoi(id)
	if err != nil {
		return nil, err
	}
	return remote.Dial(pid)
}

func (m *local) Traces() ([]string, error) {
	if _, err := m.Processes(); err != nil {
		return nil, err
	}
	m.mutex.Lock()
	paths := slices.Sorted(maps.Keys(m.seen))
	m.mutex.Unlock()
	for _, run := range m.runs {
		more, err := trace.List(run)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		paths = append(paths, more...)
	}
	// A process may spell its folder in another way than the user did, and the store prunes itself.
	var traces []string
	for _, path := range paths {
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
			traces = append(traces, filepath.Join(dir, filepath.Base(path)))
		}
	}
	slices.Sort(traces)
	return slices.Compact(traces), nil
}
