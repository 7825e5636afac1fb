package rt_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ddgen/ddgen/internal/base/race"
	"github.com/ddgen/ddgen/internal/testenv/longtest"
)

// A mutation replaces a piece of the runtime with code in which BROKEN is true if it is the one chosen.
type mutation struct{ name, file, old, new, test, complaint string }

// noAssembly breaks nothing. It tells goroutines apart as other processors and the purego tag do.
var noAssembly = mutation{name: "no assembly", file: "goroutine/current.go", old: "if getg() == nil {", new: "if BROKEN || getg() == nil {"}

var mutations = []mutation{
	{"stamp names another send", "ops/channel/exchange.go", "s.stamps.Push(stamp{r.Order,", "order := r.Order; if BROKEN { order-- }; s.stamps.Push(stamp{order,",
		"TestRandomPrograms", "pairing:"},
	{"peers meet natively", "ops/channel/exchange.go", "else if w != nil && s.closedAt == 0 {", "else if !BROKEN && w != nil && s.closedAt == 0 {",
		"TestRandomPrograms", "doubt without"},
	{"senders stay armed", "ops/channel/exchange.go", "if s.manyArmed {", "if !BROKEN && s.manyArmed {",
		"TestRandomPrograms", "doubt without"},
	{"sender keeps its clock", "ops/channel/exchange.go", "sender.g.Follow(r.Latest())", "if !BROKEN { sender.g.Follow(r.Latest()) }",
		"TestRandomPrograms", "clock:"},
	{"color flows one way", "ops/channel/exchange.go", "r.Color = max(r.Color, receiver.g.Color)", "if !BROKEN { r.Color = max(r.Color, receiver.g.Color) }",
		"TestRandomPrograms", "color:"},
	{"color leaks between cases", "ops/channel/wait.go", "w.parking, w.record, w.site,", "if BROKEN { s := &c.record.Color; *s = max(*s, p.g.Color) }; w.parking, w.record, w.site,",
		"TestRandomPrograms", "color:"},
	{"piggyback is dropped", "ops/channel/exchange.go", "gate.Installed.Piggyback.Received(g, c.value, sent.extra)", "if BROKEN { sent.extra = nil }; gate.Installed.Piggyback.Received(g, c.value, sent.extra)",
		"TestRandomPrograms", "extra:"},
	{"next sender is not armed", "ops/channel/wait.go", "first.arm()", "if !BROKEN { first.arm() }",
		"TestForeignReceiverGetsDisarmedSendersInOrder", "want [0 1 2 3 4 5]"},
	{"fingerprints are not compared", "ops/channel/exchange.go", "s.shared || sent.fingerprint !=", "s.shared || !BROKEN && sent.fingerprint !=",
		"TestForeignSwapIsNoticed", "trusted"},
}

// buildMutant builds these tests with all the mutations.
func buildMutant(t *testing.T) string {
	dir := t.TempDir()
	sources := map[string]string{}
	for _, name := range []string{"ops/channel", "goroutine"} {
		sources[name+"/broken_"+filepath.Base(name)+".go"] = "package " + filepath.Base(name) + `; import "os"; var broken = os.Getenv("BROKEN")`
	}
	original, err := filepath.Abs("../internal/runtime")
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range append(mutations, noAssembly) {
		if sources[m.file] == "" {
			source, err := os.ReadFile(filepath.Join(original, m.file))
			if err != nil {
				t.Fatal(err)
			}
			sources[m.file] = string(source)
		}
		if strings.Count(sources[m.file], m.old) != 1 {
			t.Fatalf("%s no longer has exactly one %q; update the mutation", m.file, m.old)
		}
		sources[m.file] = strings.Replace(sources[m.file], m.old, strings.ReplaceAll(m.new, "BROKEN", `(broken == "`+m.name+`")`), 1)
	}
	replace := map[string]string{}
	for name := range sources {
		replace[filepath.Join(original, name)] = filepath.Join(dir, filepath.Base(name))
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": replace})
	sources["overlay.json"] = string(overlay)
	for name, source := range sources {
		if err := os.WriteFile(filepath.Join(dir, filepath.Base(name)), []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	binary := filepath.Join(dir, "mutant.exe")
	if output, err := exec.Command("go", "test", "-c", "-vet=off", "-overlay", filepath.Join(dir, "overlay.json"), "-o", binary).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return binary
}

func TestBrokenProtocolsAreCaught(t *testing.T) {
	if race.Enabled {
		t.Skip("it builds a test binary of its own, without the race detector")
	}
	longtest.Require(t)
	binary := buildMutant(t)
	run := func(t *testing.T, test, broken, programs string) (string, error) {
		cmd, _ := command(t, binary, test, "BROKEN="+broken, "PROGRAMS="+programs)
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	t.Run(noAssembly.name, func(t *testing.T) {
		for _, test := range []string{"TestRandomPrograms", "TestRandomProgramsWithUninstrumentedParts", "TestForeignSwapIsNoticed", "TestSynctest"} {
			if output, err := run(t, test, noAssembly.name, "8"); err != nil || !strings.Contains(output, "--- PASS: "+test) {
				t.Errorf("%v\n%s", err, output)
			}
		}
	})
	for _, m := range mutations {
		t.Run(m.name, func(t *testing.T) {
			if output, err := run(t, m.test, m.name, "24"); err == nil || !strings.Contains(output, m.complaint) {
				t.Errorf("%s did not fail with %q: %v\n%s", m.test, m.complaint, err, output)
			}
		})
	}
}
