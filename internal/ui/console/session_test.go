package console

import (
	"bufio"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/analysis/cuts"
	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/remote"
	"github.com/ddgen/ddgen/internal/remote/cluster"
	"github.com/ddgen/ddgen/internal/run/launch"
)

func contains(t testing.TB, text, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(text) {
		t.Errorf("want %s in:\n%s", pattern, text)
	}
}

// A tripwire calls a function when the console prints.
type tripwire struct {
	*os.File
	trip func()
}

func (w tripwire) Write(text []byte) (int, error) {
	defer w.trip()
	return w.File.Write(text)
}

// interrupt ends a continue while the program runs, which a report at the level free proves.
func (s *stage) interrupt() string {
	s.do("level free", "break send")
	ctx, cancel := context.WithCancel(s.Context())
	defer cancel()
	s.session.Out = tripwire{s.screen, cancel}
	if err := s.session.Execute(ctx, "continue"); err != nil {
		s.Fatal(err)
	}
	return s.do("delete all", "level pseudo-real-time")
}

// background starts the scene forever with no console, and returns once it counts.
func (s *stage) background(settings ...string) *exec.Cmd {
	command := exec.CommandContext(s.Context(), s.program.Path, "forever")
	command.Env = append(s.with([]string{"forever"}).Env, settings...)
	output := must(command.StdoutPipe())(s)
	if err := command.Start(); err != nil {
		s.Fatal(err)
	}
	s.Cleanup(func() { _ = command.Wait() }) // the context has killed it, unless it has ended
	must(bufio.NewReader(output).ReadString('\n'))(s)
	return command
}

// attach waits until the process has noticed that its last console is gone.
func (s *stage) attach(pid int) *cluster.Group {
	busy := func(hello protocol.Hello) bool { return hello.Busy }
	for s.end(); slices.ContainsFunc(must(remote.List())(s), busy); {
		time.Sleep(time.Millisecond)
	}
	group := must(cluster.Local([]string{strconv.Itoa(pid)}))(s)
	s.session = must(Attach(group, s.options()))(s)
	return group
}

func (s *stage) count() int {
	s.do("break recv ticks", "continue", "delete all")
	return must(strconv.Atoi(strings.TrimSpace(s.do("print count"))))(s)
}

func testInterrupt(s *stage) {
	s.live("forever")
	contains(s, s.interrupt(), `(?m)^halted\n\* main `)
	contains(s, s.do("insert stop 3", "continue"), `exited with status 3`)

	s.record("rally", "2000")
	s.open(s.run)
	ctx, cancel := context.WithCancel(s.Context())
	cancel()
	if err := s.session.Execute(ctx, "continue"); err == nil || !strings.Contains(err.Error(), "interrupted") {
		s.Errorf("a continue that was interrupted at once gave %v", err)
	}
	contains(s, s.do("continue"), `(?m)^499500\nthe recording ends here`)
}

func testAttach(s *stage) {
	quiet := s.background()
	if _, err := remote.Dial(quiet.Process.Pid); err == nil || !strings.Contains(err.Error(), "DDGEN_LISTEN=1") {
		s.Errorf("a process that was not asked to listen: %v", err)
	}

	command := s.background(job.ListenVariable + "=1")
	pid, dir := command.Process.Pid, must(launch.SocketDir())(s)
	socket := filepath.Join(dir, strconv.Itoa(pid)+protocol.SocketSuffix)
	for path, want := range map[string]fs.FileMode{dir: 0o700, socket: 0o600} {
		if got := must(os.Stat(path))(s).Mode().Perm(); got != want {
			s.Errorf("%s has mode %o, want %o", path, got, want)
		}
	}

	link := s.attach(pid)
	contains(s, s.output(), `program is halted\n\* main `)
	second, err := cluster.Local(nil)
	if err == nil {
		_, err = Attach(second, s.options())
	}
	if err == nil || !strings.Contains(err.Error(), "another console") {
		s.Errorf("a second console: %v", err)
	}
	if err := s.execute("back"); err == nil || !strings.Contains(err.Error(), "a second time") {
		s.Errorf("back in an attached program: %v", err)
	}

	// The console dies at a breakpoint. The program can come to its end only by running on.
	s.count()
	s.do("set count = 1000000")
	if got := s.count(); got != 1000001 {
		s.Errorf("count is %d after one more round", got)
	}
	s.do("insert stop 7", "break send ticks")
	link.Close()
	_ = command.Wait()
	if command.ProcessState.ExitCode() != 7 {
		s.Errorf("the program ended with %v", command.ProcessState)
	}
	if _, err := os.Stat(socket); err == nil {
		s.Error("the socket is still there")
	}
}

func testDetach(s *stage) {
	pid := s.background(job.ListenVariable + "=1").Process.Pid
	s.attach(pid)
	// Under a console it gains one for each look, so any more shows that it has run between two consoles.
	for want := s.count() + 1; ; want++ {
		s.attach(pid)
		if s.count() > want {
			break
		}
	}
}

// A snapshot's cut differs from run to run.
func testSnapshot(s *stage) {
	s.record("DDGEN_SNAPSHOT_EVERY=100", "rally", "400")
	s.open(s.run)
	contains(s, s.do("break at snapshot:2", "continue"), `breakpoint 1: at snapshot:2\n`)
	r := s.session.past
	want := must(cuts.Replayable(r.run, must(cuts.Resolve(r.run, "snapshot:2"))(s)))(s)
	for _, g := range must(s.session.query(s.Context(), protocol.Request{Op: protocol.ListGoroutines}))(s).Goroutines {
		if want := want.Count(r.goroutines[uint32(g.Number)]); g.Events != want || want == 0 {
			s.Errorf("%s has had %d events, want %d", g.ID, g.Events, want)
		}
	}
}

func testScript(s *stage) {
	s.live("mailbox")
	script := "\ufeff# a comment\r\n\r\n  break send gate \r\ncontinue\rprint nothing\n// another\nprint bonus\nquit\nprint bonus\n"
	if failed, err := s.session.Script(s.Context(), "steps", strings.NewReader(script)); failed != 1 || err != nil {
		s.Errorf("%d lines failed, with error %v", failed, err)
	}
	contains(s, s.output(), `gate <- true\nddgen: steps:4: print: nothing is not among.*\n0\n$`)
	for script, want := range map[string]string{"\xff\xfep\x00 \x001\x00": "UTF-16", strings.Repeat("x", maxLine+1): "steps:1: the line is longer"} {
		if _, err := s.session.Script(s.Context(), "steps", strings.NewReader(script)); err == nil || !strings.Contains(err.Error(), want) {
			s.Errorf("got %v, want %s", err, want)
		}
	}
}

// A replay through checkpoints must show what a whole one does, and go on like it.
func testCheckpoints(s *stage) {
	for scene, looks := range map[string][]string{
		"rally 1000": {"goroutines", "channels", "goroutine bounce", "variables", "goroutine main", "variables"},
		"ledger":     {"goroutines", "channels", "goroutine clerk", "print book", "goroutine main", "print sum"},
	} {
		s.record(strings.Fields("DDGEN_CHECKPOINT_EVERY=50 " + scene)...)
		s.open(s.run)
		for _, move := range []string{"back 9", "back 401", "back 150"} {
			s.do("goto end", move, "goroutines")
			if s.session.past.player.route == nil {
				s.Fatalf("%s: %s has replayed the whole run", scene, move)
			}
			restored := s.do(append(looks, "step 70")...)
			s.do("goto end", move, "stats")
			if s.session.past.player.route != nil {
				s.Fatalf("%s: stats has counted a part of the run", scene)
			}
			if whole := s.do(append(looks, "step 70")...); restored != whole {
				s.Errorf("%s: after %s, through checkpoints:\n%sand from the start:\n%s", scene, move, restored, whole)
			}
		}
	}
}
