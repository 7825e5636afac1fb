// Package delve attaches the Delve debugger to a process. It runs the user's own dlv, and
// speaks its JSON-RPC API, so that ddgen works with whichever Delve fits their Go.
package delve

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"go/build"
	"io"
	"net/rpc"
	"net/rpc/jsonrpc"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/launch"
)

// ErrMissing is the error where there is no dlv.
var ErrMissing = errors.New("there is no dlv on PATH; install Delve with\n\tgo install github.com/go-delve/delve/cmd/dlv@latest")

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
	return "", ErrMissing
}

// A Server is a headless Delve that holds a process stopped until a client moves it.
type Server struct {
	Address string // on loopback. Delve turns away other users

	dlv    string
	child  *launch.Child
	client *rpc.Client
}

// Attach starts a server on a port, or on any free one if that is 0.
func Attach(ctx context.Context, dlv string, pid, port int) (*Server, error) {
	output, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	command := exec.Command(dlv, "attach", strconv.Itoa(pid), "--headless", "--accept-multiclient", "--api-version=2",
		"--listen=127.0.0.1:"+strconv.Itoa(port))
	command.Stdout, command.Stderr = input, input
	s := &Server{dlv: dlv}
	s.child, err = launch.Start(command)
	if input.Close(); err != nil {
		output.Close()
		return nil, err
	}
	defer context.AfterFunc(ctx, s.child.Kill)()
	address, complaint := make(chan string, 1), make(chan string, 1)
	go readOutput(output, address, complaint)
	if s.Address = <-address; s.Address != "" {
		if s.client, err = jsonrpc.Dial("tcp", s.Address); err == nil {
			if _, err = s.Running(); err == nil { // it answers once it has attached
				return s, nil
			}
			s.client.Close()
		}
	}
	s.child.Kill()
	if said := <-complaint; said != "" || err == nil {
		err = errors.New(said)
	}
	return nil, fmt.Errorf("dlv cannot attach: %w", err)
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

// Terminal returns the command for Delve's own console, which begins with the commands in a file.
func (s *Server) Terminal(commands string) *exec.Cmd {
	return exec.Command(s.dlv, "connect", s.Address, "--init", commands)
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
}
