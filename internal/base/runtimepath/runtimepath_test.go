package runtimepath_test

import (
	"testing"

	"github.com/ddgen/ddgen/internal/base/runtimepath"
)

func TestMachinery(t *testing.T) {
	const module = runtimepath.Module + "/"
	for _, test := range []struct {
		name, want string
		running    bool
	}{
		{module + "rt", "rt", true},
		{module + "rt.Send[example.com/app.Job]", "rt", true},
		{module + "internal/base/race.(*Mutex).Lock", "race", true},
		{module + "internal/runtime/ops/channel.(*parking).park", "channel", true},
		{module + "internal/runtime/channel.(*parking).park", "channel", true}, // as format version 1 has it
		{"example.com/app/internal/_ddgen/internal/runtime/gate.Before", "gate", false},
		{module + "replay.(*Script).Exit", "replay", true},
		{module + "rt_test.TestSend", "", false},
		{module + "internal/runtime/gate_test.TestPass", "", false},
		{module + "clock.Vector.Compare", "", false},
		{module + "examples/bank.main", "", false},
		{"example.com/app/internal/runtime/gate.Before", "", false},
		{"internal/runtime/maps.fatal", "", false},
	} {
		if got := runtimepath.Machinery(test.name); got != test.want {
			t.Errorf("Machinery(%s) = %q, want %q", test.name, got, test.want)
		}
		if got := runtimepath.IsMachinery(test.name); got != test.running {
			t.Errorf("IsMachinery(%s) = %t", test.name, got)
		}
	}
}
