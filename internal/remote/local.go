package remote

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/run/launch"
)

// List returns the greetings of this user's processes that listen on this machine, by process id.
// It halts none, and removes the sockets of those that have ended. Of one that does not answer, it gives only the PID.
func List() ([]protocol.Hello, error) {
	dir, err := launch.SocketDir()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var found []protocol.Hello
	for _, entry := range entries {
		pid, ok := listener(entry)
		if !ok {
			continue
		}
		connection, err := Dial(pid)
		if err != nil {
			continue
		}
		var hello protocol.Hello
		if err := cmp.Or(connection.SetDeadline(time.Now().Add(2*time.Second)), protocol.Read(connection, &hello)); err == nil {
			found = append(found, hello)
		} else if errors.Is(err, os.ErrDeadlineExceeded) {
			found = append(found, protocol.Hello{PID: pid})
		}
		connection.Close()
	}
	slices.SortFunc(found, func(a, b protocol.Hello) int { return cmp.Compare(a.PID, b.PID) })
	return found, nil
}

// listener returns the process whose socket an entry of the sockets' folder is.
func listener(entry fs.DirEntry) (pid int, ok bool) {
	name, isSocket := strings.CutSuffix(entry.Name(), protocol.SocketSuffix)
	pid, err := strconv.Atoi(name)
	return pid, isSocket && err == nil && entry.Type() == fs.ModeSocket
}

// SweepSockets removes the sockets of processes that have ended. It disturbs no process that runs.
func SweepSockets() {
	entries, _ := os.ReadDir(launch.Settings().Sockets) // most users have none
	for _, entry := range entries {
		if pid, ok := listener(entry); ok && hasEnded(pid) {
			// The id may be of another namespace, so it takes a refused connection, on which Dial removes the socket.
			if connection, err := Dial(pid); err == nil {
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

// Dial connects to the control point of a process on this machine. Nothing has been read from the connection.
func Dial(pid int) (net.Conn, error) {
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
