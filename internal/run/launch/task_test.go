package launch

import (
	"slices"
	"testing"

	"github.com/ddgen/ddgen/internal/base/job"
)

func TestTaskCommand(t *testing.T) {
	for _, c := range []struct {
		program Program
		path    string
		args    []string
	}{
		{Program{Path: "/kept", Args: []string{"a"}}, "/kept", []string{"/kept", "a"}},
		{Program{Path: "/kept", Name: "server", Args: []string{"a"}}, "/kept", []string{"server", "a"}},
		{Program{Path: "/kept", Exec: []string{"/wrapper", "-v"}}, "/wrapper", []string{"/wrapper", "-v", "/kept"}},
	} {
		c.program.Env = []string{"DDGEN_OUT=/users"}
		task := Task{Program: c.program, Job: job.Job{Out: "/run"}}
		command := task.command()
		if command.Path != c.path || !slices.Equal(command.Args, c.args) || !slices.Equal(command.Env, []string{"DDGEN_OUT=/users", "DDGEN_OUT=/run"}) {
			t.Errorf("%+v starts %s with %q and %q", c.program, command.Path, command.Args, command.Env)
		}
	}
}
