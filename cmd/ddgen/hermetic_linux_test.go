package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// harmlessCalls are the system calls that change nothing outside their process, whatever their arguments.
var harmlessCalls = strings.Fields(`
	access arch_prctl brk clock_gettime clock_nanosleep close dup dup2 dup3 epoll_create1 epoll_ctl epoll_pwait eventfd2 exit exit_group
	faccessat faccessat2 fcntl fstat fstatfs futex getcwd getdents64 geteuid getpid getppid getrandom getrlimit gettid getuid lseek madvise memfd_create
	mprotect munmap nanosleep newfstatat pipe2 prctl pread64 prlimit64 read readlinkat restart_syscall rseq rt_sigaction rt_sigprocmask rt_sigreturn
	sched_getaffinity sched_yield set_robust_list set_tid_address sigaltstack statfs uname`)

var (
	tracedCall = regexp.MustCompile(`^\d+ +(\w+)\((.*)`)
	// tracedPath matches a path that is an argument, or that strace has put after a descriptor.
	tracedPath = regexp.MustCompile(`^(?:AT_FDCWD<[^>]*>, )?(?:\d+<([^>]*)>|"([^"]*)")`)
)

// changesSomething judges a line of strace's. A replay may change what lies in its own folder, and may print.
func changesSomething(line, own string) bool {
	call := tracedCall.FindStringSubmatch(line)
	if call == nil {
		return false
	}
	name, arguments := call[1], call[2]
	path := ""
	if found := tracedPath.FindStringSubmatch(arguments); found != nil {
		path = found[1] + found[2]
	}
	switch {
	case slices.Contains(harmlessCalls, name), strings.HasPrefix(path, own), strings.HasPrefix(path, "/memfd:"), strings.HasPrefix(path, "anon_inode:"):
		return false
	case name == "openat":
		return !strings.Contains(arguments, "O_RDONLY") || strings.Contains(arguments, "O_CREAT") || strings.Contains(arguments, "O_TRUNC")
	case name == "write":
		return !strings.HasPrefix(arguments, "1<") && !strings.HasPrefix(arguments, "2<")
	case name == "mmap":
		return strings.Contains(arguments, "PROT_WRITE, MAP_SHARED") && !strings.Contains(arguments, own)
	case name == "clone", name == "clone3":
		return !strings.Contains(arguments, "CLONE_THREAD")
	case name == "tgkill":
		return !strings.Contains(arguments, "SIGURG") // by which Go preempts its own goroutines
	}
	return true
}

// changesOf runs ddgen under strace, and returns the names of the calls by which the program that it replays changes something.
func changesOf(b *testbed, args ...string) (names []string, lines string) {
	b.Helper()
	own, log := b.TempDir(), filepath.Join(b.TempDir(), "log")
	command := exec.CommandContext(b.Context(), "strace", append([]string{"-f", "-y", "-qq", "-o", log, "ddgen"}, args...)...)
	command.Env = b.with("TMPDIR=" + own).environment
	if output, err := command.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", command, err, output)
	}
	text, err := os.ReadFile(log)
	if err != nil {
		b.Fatal(err)
	}
	for _, line := range linesOfProgram(b, string(text)) {
		if changesSomething(line, own) {
			names, lines = append(names, tracedCall.FindStringSubmatch(line)[1]), lines+line
		}
	}
	return names, lines
}

// linesOfProgram returns the lines of the stored program and all its threads and descendants, after the one that executes it.
func linesOfProgram(b *testbed, log string) (lines []string) {
	started := regexp.MustCompile(`^(\d+) +(?:<\.\.\. )?(?:clone3?|v?fork)\b.* = (\d+)`)
	first := regexp.MustCompile(`(?m)^(\d+) +execve\("[^"]*\.program".*\n`).FindStringSubmatchIndex(log)
	if first == nil {
		b.Fatalf("strace saw no program:\n%s", log)
	}
	ours, rest := map[string]bool{log[first[2]:first[3]]: true}, log[first[1]:]
	for count := 0; count != len(ours); { // a thread's first line may come before the one that names it
		count = len(ours)
		for line := range strings.Lines(rest) {
			if child := started.FindStringSubmatch(line); child != nil && ours[child[1]] {
				ours[child[2]] = true
			}
		}
	}
	for line := range strings.Lines(rest) {
		if id, _, _ := strings.Cut(line, " "); ours[id] {
			lines = append(lines, line)
		}
	}
	return lines
}

func TestAReplayMakesNoCallThatChangesAnything(t *testing.T) {
	if exec.Command("strace", "-o", os.DevNull, "true").Run() != nil {
		t.Skip("strace is missing, or may not trace")
	}
	t.Parallel()
	b, run := newTestbed(t), filepath.Join(t.TempDir(), "run")
	recording := exec.CommandContext(t.Context(), buildWithNet(t, "./testdata/replay/world"),
		strings.Fields("files folders appenders copies watch mapped children killed pipes raise sockets passing")...)
	recording.Dir, recording.Env = t.TempDir(), b.with("DDGEN_OUT="+run).environment
	if output, err := recording.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if _, lines := changesOf(b, "replay", run); lines != "" {
		t.Errorf("the replay changed something:\n%s", lines)
	}

	// The same judge finds what a live replay does.
	recording = exec.CommandContext(t.Context(), recording.Path, "files", "raise", "children")
	recording.Dir, recording.Env = t.TempDir(), b.with("DDGEN_OUT="+run+"-live").environment
	if output, err := recording.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	names, lines := changesOf(b, "replay", "--live", run+"-live")
	for _, want := range []string{"mkdirat", "openat", "write", "renameat", "kill", "execve"} {
		if !slices.Contains(names, want) {
			t.Errorf("a live replay shows no %s:\n%s", want, lines)
		}
	}
}

func TestAServiceIsDebuggedWithoutItsFiles(t *testing.T) {
	t.Parallel()
	const customers, orders = 8, 25
	b, files := newTestbed(t), t.TempDir()
	config := filepath.Join(files, "config.json")
	if err := os.WriteFile(config, fmt.Appendf(nil, `{"workers": 3, "ledger": %q}`, filepath.Join(files, "ledger")), 0o600); err != nil {
		t.Fatal(err)
	}
	run := filepath.Join(t.TempDir(), "run")
	service := b.with("DDGEN_OUT="+run).start(buildWithNet(t, "../../examples/service"), "-config", config)
	service.until("msg=listening")
	_, address := service.until("127.0.0.1:")
	logged := make(chan string)
	go func() { // it logs each order, and must not wait for room to
		var text strings.Builder
		for service.output.Scan() {
			text.WriteString(service.output.Text() + "\n")
		}
		logged <- text.String()
	}()
	var load sync.WaitGroup
	for range customers {
		load.Go(func() {
			client := &http.Client{Transport: &http.Transport{}}
			defer client.CloseIdleConnections()
			for range orders {
				response, err := client.Post("http://"+address+"/orders", "application/json", strings.NewReader(`{"item": "tea", "amount": 3}`))
				if err != nil {
					t.Error(err)
					return
				}
				response.Body.Close()
			}
		})
	}
	load.Wait()
	if err := service.command.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	log := <-logged
	if err := service.command.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, log)
	}
	if err := os.RemoveAll(files); err != nil {
		t.Fatal(err)
	}

	b.expect(log, fmt.Sprintf("msg=stopped orders=%d amount=%d$", customers*orders, 3*customers*orders))
	if replayed := b.run(0, "replay", run); !strings.HasSuffix(replayed, log) {
		t.Errorf("the replay logs\n%s\nand the recording\n%s", replayed, log)
	}
	b.expect(b.run(0, "find", "sum >= 150", run), "definitely")
	script := filepath.Join(t.TempDir(), "script")
	if err := os.WriteFile(script, []byte("break recv jobs if count == 20\ncontinue\nprint sum\ndelete 1\nbreak recv jobs if count == 10\nback breakpoint\nprint sum\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	b.expect(b.run(0, "debug", "--script", script, run), `^60$[\s\S]*^30$`)
	if _, err := os.Stat(files); err == nil {
		t.Errorf("%s is there again", files)
	}
}
