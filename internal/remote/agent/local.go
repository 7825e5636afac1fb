package agent

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/run/launch"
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

// Processes halts none, and removes the sockets of those that have ended. One that does not answer has no Program.
func (m *local) Processes() (processes []Process, _ error) {
	dir, err := launch.SocketDir()
	if err != nil {
		return nil, err
	}
	pids, err := listeners(dir)
	for _, pid := range pids {
		connection, err := dialProcess(pid)
		if err != nil {
			continue
		}
		hello := protocol.Hello{PID: pid}
		err = cmp.Or(connection.SetDeadline(time.Now().Add(2*time.Second)), protocol.Read(connection, &hello))
		connection.Close()
		if err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
			processes = append(processes, Process{ID: strconv.Itoa(hello.PID), Program: hello.Program, PID: hello.PID})
		}
		if hello.Trace != "" {
			m.mutex.Lock()
			m.seen[hello.Trace] = true
			m.mutex.Unlock()
		}
	}
	return processes, err
}

func (m *local) Dial(id string) (io.ReadWriteCloser, error) {
	pid, err := strconv.Atoi(id)
	if err != nil {
		return nil, err
	}
	return dialProcess(pid)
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

// listeners returns the ids of the processes that have a socket in dir, sorted.
func listeners(dir string) (pids []int, _ error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		name, isSocket := strings.CutSuffix(entry.Name(), protocol.SocketSuffix)
		if pid, err := strconv.Atoi(name); isSocket && err == nil && entry.Type() == fs.ModeSocket {
			pids = append(pids, pid)
		}
	}
	slices.Sort(pids)
	return pids, err
}

// SweepSockets removes the sockets of processes that have ended. It disturbs no process that runs.
func SweepSockets() {
	pids, _ := listeners(launch.Settings().Sockets) // most users have none
	for _, pid := range pids {
		if hasEnded(pid) {
			// The id may be of another namespace, so it takes a refused connection, on which dialProcess removes the socket.
			if connection, err := dialProcess(pid); err == nil {
				connection.Close()
			}
		}
	}
}

func hasEnded(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return true
	}
	defer process.Release() //nolint:errcheck // It only frees a handle.
	return errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// dialProcess connects to the debugger in a process on this machine. Nothing has been read from the connection.
func dialProcess(pid int) (net.Conn, error) {
	dir, err := launch.SocketDir()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, strconv.Itoa(pid)+protocol.SocketSuffix)
	connection, err := net.Dial("unix", path)
	if errors.Is(err, syscall.ECONNREFUSED) {
		_ = os.Remove(path) // it is only litter
	} else if !errors.Is(err, fs.ErrNotExist) {
		return connection, err
	}
	return nil, fmt.Errorf("process %d does not listen; start it with %s=1", pid, job.ListenVariable)
}
