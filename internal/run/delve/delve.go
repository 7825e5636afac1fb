// Package delve attaches the Delve debugger to a process. It runs the user's own dlv, and
// speaks its JSON-RPC API, so that ddgen works with whichever Delve fits their Go.
package delve

import (
	"bufio"
	"context"
	"debug/elf"
	"debug/macho"
	"errors"
	"fmt"
	"go/build"
	"io"
	"net/rpc"
	"net/rpc/jsonrpc"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/scratch"
)

// errMissing is the error where there is no dlv.
var errMissing = errors.New("there is no dlv on PATH; install Delve with\n\tgo install github.com/go-delve/delve/cmd/dlv@latest")

// Find returns the path of dlv. It also looks where go install puts it.
func Find() (string, error) {
	candidates := []string{"dlv"}
	if dir := os.Getenv("GOBIN"); dir != "" {
		candidates = append(candidates, filepath.Join(dir, "dlv"))
	}
	for _, dir := range filepath.SplitList(build.Default.GOPATH) {
		candidates = append(candidates, filepath.Join(dir, "bin", "dlv"))
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", errMissing
}

// A Server is a headless Delve that holds a process stopped until a client moves it.
type Server struct {
	Address string // as dlv connect takes it

	dlv    string
	child  *launch.Child
	dir    *scratch.Dir // only the user can enter it
	client *rpc.Client
}

// errOpenPort is the error for a port where any local user could connect to it.
var errOpenPort = errors.New("only on Linux can Delve keep other users off a port, and it can run any code; " +
	"leave the port out, and Delve listens on a Unix socket that is yours alone")

// Attach starts a server on a Unix socket that only the user can reach, or on a port of 127.0.0.1 if that is not 0.
func Attach(ctx context.Context, dlv string, pid, port int) (*Server, error) {
	dir, err := socketDir()
	if err != nil {
		return nil, err
	}
	s := &Server{dlv: dlv, dir: dir}
	s.Address, err = listenAddress(runtime.GOOS, dir.Path, port)
	if err == nil {
		err = s.start(ctx, pid)
	}
	if err != nil {
		dir.Remove()
		return nil, err
	}
	return s, nil
}

const (
	unixScheme = "unix:"
	socketName = "socket"
	// maxSocketPath is the longest path of a socket that every system takes.
	maxSocketPath = 103
)

// socketDir makes a private folder whose path is short enough for a socket.
func socketDir() (*scratch.Dir, error) {
	dir, err := scratch.New("dlv")
	if err != nil || len(filepath.Join(dir.Path, socketName)) <= maxSocketPath {
		return dir, err
	}
	dir.Remove()
	return scratch.NewIn("/tmp", "dlv")
}

func listenAddress(system, dir string, port int) (string, error) {
	switch {
	case port == 0:
		return unixScheme + filepath.Join(dir, socketName), nil
	case system != "linux":
		return "", errOpenPort
	}
	return "127.0.0.1:" + strconv.Itoa(port), nil
}

func (s *Server) dial() (*rpc.Client, error) {
	if path, ok := strings.CutPrefix(s.Address, unixScheme); ok {
		return jsonrpc.Dial("unix", path)
	}
	return jsonrpc.Dial("tcp", s.Address)
}

func (s *Server) start(ctx context.Context, pid int) error {
	output, input, err := os.Pipe()
	if err != nil {
		return err
	}
	command := exec.Command(s.dlv, "attach", strconv.Itoa(pid), "--headless", "--accept-multiclient", "--api-version=2",
		"--only-same-user", "--listen="+s.Address)
	command.Stdout, command.Stderr = input, input
	s.child, err = launch.Start(command)
	input.Close()
	if err != nil {
		output.Close()
		return err
	}
	defer context.AfterFunc(ctx, s.child.Kill)()
	address, complaint := make(chan string, 1), make(chan string, 1)
	go readOutput(output, address, complaint)
	if <-address != "" {
		s.client, err = s.dial()
		if err == nil {
			_, err = s.Running()
			if err == nil { // it answers once it has attached
				return nil
			}
			s.client.Close()
		}
	}
	s.child.Kill()
	if said := <-complaint; said != "" || err == nil {
		err = errors.New(said)
	}
	return fmt.Errorf("dlv cannot attach: %w", err)
}

// readOutput passes on the address that the server announces, and at its end the start of all else that it wrote.
func readOutput(output io.ReadCloser, address, complaint chan<- string) {
	defer output.Close()
	var rest strings.Builder
	announced := false
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if found, ok := strings.CutPrefix(lines.Text(), "API server listening at: "); ok && !announced {
			announced = true
			address <- found
		} else if rest.Len() < 4<<10 {
			rest.WriteString(lines.Text() + "\n")
		}
	}
	close(address)
	complaint <- strings.TrimSpace(rest.String())
}

// Done is closed once the server has ended.
func (s *Server) Done() <-chan struct{} { return s.child.Done() }

// Terminal gives the terminal to Delve's own console until that ends. It begins in a frame of the selected goroutine.
func (s *Server) Terminal(frame int) error {
	commands := filepath.Join(s.dir.Path, "init")
	if err := os.WriteFile(commands, fmt.Appendf(nil, "frame %d\n", frame), 0o600); err != nil {
		return err
	}
	client := exec.Command(s.dlv, "connect", s.Address, "--init", commands)
	client.Stdin, client.Stdout, client.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := launch.Run(client); client.ProcessState == nil { // otherwise it has said itself what went wrong
		return err
	}
	return nil
}

// Close takes Delve's breakpoints out of the process, lets go of it, and ends the server.
func (s *Server) Close() {
	// These fail only if a client has detached already, or the process has ended.
	if running, _ := s.Running(); running {
		_ = s.command(movement{Name: "halt"})
	}
	_ = s.client.Call("RPCServer.Detach", struct{ Kill bool }{}, new(struct{}))
	s.client.Close()
	s.child.Kill()
	<-s.child.Done()
	s.dir.Remove()
}

// Stripped reports whether an executable is known to lack the DWARF that Delve needs.
func Stripped(path string) bool {
	if file, err := elf.Open(path); err == nil {
		defer file.Close()
		return len(file.Sections) > 0 && file.Section(".debug_info") == nil && file.Section(".zdebug_info") == nil
	}
	if file, err := macho.Open(path); err == nil {
		defer file.Close()
		return file.Section("__debug_info") == nil && file.Section("__zdebug_info") == nil
	}
	return false
}
