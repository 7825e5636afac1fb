package console

import (
	"bufio"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/base/endpoint"
	"github.com/ddgen/ddgen/internal/base/job"
	"github.com/ddgen/ddgen/internal/base/protocol"
	"github.com/ddgen/ddgen/internal/remote/agent"
	"github.com/ddgen/ddgen/internal/remote/cluster"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/ui/debugengine"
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
	s.console.out = tripwire{s.screen, cancel}
	if err := s.console.Execute(ctx, "continue"); err != nil {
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

func attaching(group *cluster.Group) func(debugengine.Options) (*debugengine.Session, error) {
	return func(options debugengine.Options) (*debugengine.Session, error) {
		return debugengine.Attach(group, options)
	}
}

// attach waits until the process has noticed that its last console is gone.
func (s *stage) attach(pid int) *cluster.Group {
	s.end()
	connect := func() (*cluster.Group, error) {
		return cluster.Connect(s.Context(), agent.Settings{}, []string{strconv.Itoa(pid)})
	}
	group, err := connect()
	for ; err != nil && strings.Contains(err.Error(), "another console"); group, err = connect() {
		time.Sleep(time.Millisecond)
	}
	group = must(group, err)(s)
	s.console = must(s.begin(attaching(group)))(s)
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
	if err := s.console.Execute(ctx, "continue"); err == nil || !strings.Contains(err.Error(), "interrupted") {
		s.Errorf("a continue that was interrupted at once gave %v", err)
	}
	contains(s, s.do("continue"), `(?m)^499500\nthe recording ends here`)
}

func testAttach(s *stage) {
	quiet := s.background()
	if _, err := must(agent.Local(nil))(s).Dial(strconv.Itoa(quiet.Process.Pid)); err == nil || !strings.Contains(err.Error(), "DDGEN_LISTEN=1") {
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
	second, err := cluster.Connect(s.Context(), agent.Settings{}, nil)
	if err == nil {
		_, err = s.begin(attaching(second))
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

func TestFlowRow(t *testing.T) {
	writer := &cluster.Socket{Process: "kv", State: endpoint.State{Endpoint: endpoint.Endpoint{Local: "a:5", Remote: "b:80"}, Written: 10}}
	reader := &cluster.Socket{Process: "kv~2", State: endpoint.State{Endpoint: endpoint.Endpoint{Local: "b:80", Remote: "a:5"}, Read: 6, Arrived: 3, Next: "a\x1bc"}}
	for want, flow := range map[string]cluster.Flow{
		`kv|kv~2|a:5 → b:80|10|6|4 bytes "a\x1bc"…`:                  {From: writer, To: reader},
		`kv|kv~2|a:5 → b:80|10|6|at least 3 bytes "a\x1bc" (unsure)`: {From: writer, To: reader, Unsure: true},
		`(other)|kv~2|a:5 → b:80|-|6|at least 3 bytes "a\x1bc"`:      {To: reader},
		`kv|(other)|a:5 → b:80|10|-|unknown`:                         {From: writer},
	} {
		if got := strings.Join(flowRow(flow), "|"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func testScript(s *stage) {
	s.live("mailbox")
	script := "\ufeff# a comment\r\n\r\n  break send gate \r\ncontinue\rprint nothing\n// another\nprint bonus\nquit\nprint bonus\n"
	if failed, err := s.console.runScript(s.Context(), "steps", strings.NewReader(script)); failed != 1 || err != nil {
		s.Errorf("%d lines failed, with error %v", failed, err)
	}
	contains(s, s.output(), `gate <- true\nddgen: steps:4: print: nothing is not among.*\n0\n$`)
	for script, want := range map[string]string{"\xff\xfep\x00 \x001\x00": "UTF-16", strings.Repeat("x", maxLine+1): "steps:1: the line is longer"} {
		if _, err := s.console.runScript(s.Context(), "steps", strings.NewReader(script)); err == nil || !strings.Contains(err.Error(), want) {
			s.Errorf("got %v, want %s", err, want)
		}
	}
}
