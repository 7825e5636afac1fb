package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/run/rerun"
	"github.com/ddgen/ddgen/internal/testenv/buildtest"
	"github.com/ddgen/ddgen/internal/testenv/historytest"
	"github.com/ddgen/ddgen/internal/ui/debugengine"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func TestMain(m *testing.M) { buildtest.Main(m) }

func buildProgram(t testing.TB) launch.Program {
	return buildtest.Program(t, filepath.Join("testdata", "program"), "withdraw")
}

// A stage runs sessions whose output and whose programs' output go, in order, to one file.
type stage struct {
	testing.TB
	program launch.Program
	screen  *os.File
	unread  *os.File
	console *Console
	run     string // that was recorded last
	made    string // the first run that the session makes
}

func newStage(t testing.TB, program launch.Program) *stage {
	path := filepath.Join(t.TempDir(), "screen")
	s := &stage{TB: t, program: program, screen: must(os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600))(t), unread: must(os.Open(path))(t)}
	t.Cleanup(func() {
		s.end()
		s.screen.Close()
		s.unread.Close()
	})
	return s
}

func (s *stage) end() {
	if s.console != nil {
		s.console.Close()
		s.console = nil
	}
}

func (s *stage) streams() launch.Streams { return launch.Streams{Out: s.screen, Err: s.screen} }

// begin returns a console on the session that start begins.
func (s *stage) begin(start func(debugengine.Options) (*debugengine.Session, error)) (*Console, error) {
	s.made = filepath.Join(s.TempDir(), "MADE")
	return New(s.screen, s.screen, debugengine.Options{
		Program: s.streams(), Destination: launch.Destination{Out: s.made},
		Model: must(model.Read(filepath.Join("testdata", "pipeline.model")))(s),
	}, start)
}

func (s *stage) with(args []string) launch.Program {
	program := s.program
	for program.Env = append([]string(nil), program.Env...); strings.Contains(args[0], "="); args = args[1:] {
		program.Env = append(program.Env, args[0])
	}
	program.Args = args
	return program
}

func (s *stage) live(args ...string) {
	s.end()
	s.console = must(s.begin(func(options debugengine.Options) (*debugengine.Session, error) {
		return debugengine.Launch(s.Context(), s.with(args), options)
	}))(s)
}

func (s *stage) record(args ...string) {
	s.run = s.TempDir()
	must(launch.Record(s.with(args), s.run, launch.Streams{}))(s)
}

func (s *stage) open(dir string) {
	s.end()
	run := must(history.Open(dir))(s)
	s.console = must(s.begin(func(options debugengine.Options) (*debugengine.Session, error) {
		return debugengine.Open(run, run.Processes[0], options)
	}))(s)
}

func (s *stage) replay(dir string) {
	s.end()
	run := historytest.Open(s, dir)
	exit := must(rerun.Replay(run, run.Processes[0], rerun.Options{Streams: s.streams(), Note: func(string, ...any) {}}))(s)
	fmt.Fprintln(s.screen, "the replay", debugengine.DescribeExit(exit))
}

// execute interrupts a command that hangs, so that the test shows where.
func (s *stage) execute(line string) error {
	ctx, cancel := context.WithTimeout(s.Context(), time.Minute)
	defer cancel()
	return s.console.Execute(ctx, line)
}

// do executes lines that must succeed, and returns what has been printed since the last call.
func (s *stage) do(lines ...string) string {
	s.Helper()
	for _, line := range lines {
		if err := s.execute(line); err != nil {
			s.Fatalf("%v\n%s", err, s.output())
		}
	}
	return s.output()
}

var volatile = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`/\S+/MADE`), "MADE"},
	{regexp.MustCompile(`\d{8}-\d{6}\S*\d`), "STORED"},
	{regexp.MustCompile(`pipe\.go:\d+`), "pipe.go:LINE"},
	{regexp.MustCompile(`gone \d+ events further`), "gone N events further"},
	{regexp.MustCompile(`(?m)  [\d.]+ ?[nµm]?s$`), "  TIME"},
}

func (s *stage) output() string {
	text := string(must(io.ReadAll(s.unread))(s))
	for _, v := range volatile {
		text = v.pattern.ReplaceAllString(text, v.with)
	}
	return text
}

// perform carries out a line of a transcript.
func (s *stage) perform(line string) {
	if command, ok := strings.CutPrefix(line, "> "); ok {
		if err := s.execute(command); errors.Is(err, errQuit) {
			s.end()
		} else if err != nil {
			fmt.Fprintln(s.screen, "error:", err)
		}
		return
	}
	switch words := strings.Fields(line); words[1] {
	case "live":
		s.live(words[2:]...)
	case "recorded":
		s.record(words[2:]...)
		s.open(s.run)
	case "reopen":
		s.open(s.made)
	case "replay":
		s.replay(map[string]string{"original": s.run, "made": s.made}[words[2]])
	case "wait":
		time.Sleep(must(time.ParseDuration(words[2]))(s))
	case "complete":
		_, completions := s.console.complete(must(unquote(line))(s))
		fmt.Fprintln(s.screen, strings.Join(completions, " "))
	default:
		s.Fatalf("%q is no line of a transcript", line)
	}
}

func unquote(line string) (text string, err error) {
	_, err = fmt.Sscanf(line, "$ complete %q", &text)
	return text, err
}

// TestSessions builds the program once for all that needs it.
func TestSessions(t *testing.T) {
	program := buildProgram(t)
	t.Run("transcripts", func(t *testing.T) { testTranscripts(t, program) })
	for name, test := range map[string]func(*stage){
		"interrupt": testInterrupt, "attach": testAttach, "detach": testDetach, "script": testScript,
	} {
		t.Run(name, func(t *testing.T) { test(newStage(t, program)) })
	}
}

// testTranscripts holds sessions against testdata/*.txt, which -update rewrites. A line of one is
//
//	> COMMAND                    the console's
//	$ live [VARIABLE=VALUE] ARGS starts the program in a new session
//	$ recorded …                 records it, and opens that in a new session
//	$ reopen                     opens the first run that the session has made
//	$ replay original|made       replays the recording, or that run, with no console
//	$ wait DURATION
//	$ complete "TEXT"
//
// or a comment, or empty, or else output.
func testTranscripts(t *testing.T, program launch.Program) {
	used := map[string]bool{"delve": true, "processes": true, "connections": true, "deadlocks": true} // the tests of cmd/ddgen have those
	for _, path := range must(filepath.Glob(filepath.Join("testdata", "*.txt")))(t) {
		transcript := string(must(os.ReadFile(path))(t))
		for _, match := range regexp.MustCompile(`(?m)^> (\S+)`).FindAllStringSubmatch(transcript, -1) {
			used[match[1]] = true
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			s := newStage(t, program)
			var got strings.Builder
			for line := range strings.Lines(transcript) {
				if strings.HasPrefix(line, "> ") || strings.HasPrefix(line, "$ ") {
					s.perform(strings.TrimSuffix(line, "\n"))
					output := strings.ReplaceAll(s.output(), "\n\n", "\n")
					if line == "> continue\n" { // a halt may find a goroutine on either side of the gate
						output = strings.NewReplacer("waiting to send", "about to send", "waiting to receive", "about to receive").Replace(output)
					}
					got.WriteString(line + output)
				} else if line == "\n" || line[0] == '#' {
					got.WriteString(line)
				}
			}
			historytest.Golden(t, filepath.Base(path), got.String())
		})
	}
	for _, name := range commandNames() {
		if !used[name] {
			t.Errorf("no transcript has the command %s", name)
		}
	}
}
