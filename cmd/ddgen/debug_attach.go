package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/ddgen/ddgen/internal/console"
	"github.com/ddgen/ddgen/internal/display"
	"github.com/ddgen/ddgen/internal/remote"
	"github.com/ddgen/ddgen/internal/runtime/protocol"
)

func (d *debugging) openAttached(context.Context, func(func())) (*console.Session, error) {
	if err := cmp.Or(d.refuseBuildFlags(), d.refuse("the program runs already", "out", "stdin", "process")); err != nil {
		return nil, err
	} else if d.command.Flags().NArg() > 1 {
		return nil, errors.New("attach takes one process")
	}
	pid, err := listener(d.command.Flags().Arg(0))
	if err != nil {
		return nil, err
	}
	connection, err := remote.Dial(pid)
	if err != nil {
		return nil, err
	}
	link, err := remote.Connect(connection, remote.DefaultLease)
	if err != nil {
		return nil, fmt.Errorf("process %d: %w", pid, err)
	}
	return console.Attach(link.Hello.Program, link, d.options)
}

// listener returns the process with an id, or the only one that listens and runs the program with a name, if there is one.
func listener(name string) (pid int, err error) {
	if pid, err := strconv.Atoi(name); err == nil {
		return pid, nil
	}
	all, err := remote.List()
	if err != nil {
		return 0, err
	}
	var found []string
	for _, hello := range all {
		if name == "" || hello.Program == name {
			pid, found = hello.PID, append(found, fmt.Sprintf("%d (%s)", hello.PID, display.Clean(hello.Program)))
		}
	}
	switch len(found) {
	case 0:
		return 0, fmt.Errorf("no %s listens; start it with %s=1", cmp.Or(name, "program"), protocol.ListenVariable)
	case 1:
		return pid, nil
	}
	return 0, fmt.Errorf("say which process: %s", strings.Join(found, ", "))
}
