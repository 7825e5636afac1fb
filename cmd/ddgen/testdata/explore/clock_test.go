package suite

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"suite/foreign"
)

// Each TestClock test is right, and fails if only virtual time passes. They set only lower bounds, so no load can fail them.

// sleeper returns a child that sleeps, and then makes the file at path unless that is "".
func sleeper(ctx context.Context, d time.Duration, path string) *exec.Cmd {
	child := exec.CommandContext(ctx, os.Args[0], "-test.run=^TestSleeper$")
	child.Env = append(os.Environ(), "SLEEP="+d.String(), "MAKE="+path)
	return child
}

func TestSleeper(*testing.T) {
	d, _ := time.ParseDuration(os.Getenv("SLEEP"))
	time.Sleep(d)
	if path := os.Getenv("MAKE"); path != "" {
		os.WriteFile(path, nil, 0o600)
	}
}

func TestClockOfChild(t *testing.T) {
	began := time.Now()
	sleeper(context.Background(), 20*time.Millisecond, "").Run()
	if took := time.Since(began); took < 20*time.Millisecond {
		t.Error("the child took", took)
	}
}

func TestClockEndsChild(t *testing.T) {
	began := foreign.Now()
	ctx, cancel := context.WithTimeout(context.Background(), 600*time.Millisecond)
	defer cancel()
	if err := sleeper(ctx, time.Minute, "").Run(); err == nil || foreign.Now().Sub(began) < 600*time.Millisecond {
		t.Error("the child did not get its time:", err)
	}
}

func TestClockPollsForChild(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ready")
	child := sleeper(context.Background(), 1200*time.Millisecond, path)
	child.Start()
	defer child.Wait()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if _, err := os.Stat(path); err == nil {
			return
		}
	}
	t.Error("the child never got ready")
}

func TestClockOfFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	written := func() time.Time {
		os.WriteFile(path, []byte("new"), 0o600)
		info, _ := os.Stat(path)
		return info.ModTime()
	}
	first := written()
	time.Sleep(1500 * time.Millisecond)
	if age := written().Sub(first); age < 1400*time.Millisecond {
		t.Error("the file has aged by", age)
	}
}

func TestClockOfDependency(t *testing.T) {
	before := foreign.Now()
	now := time.Now()
	if after := foreign.Now(); now.Round(0).Before(before) || now.Round(0).After(after) {
		t.Error("the clocks disagree")
	}
}

func TestClockOfDeadline(t *testing.T) {
	near, far := net.Pipe()
	defer far.Close()
	for began := foreign.Now(); foreign.Now().Sub(began) < 30*time.Millisecond; {
	}
	began := foreign.Now()
	near.SetReadDeadline(time.Now().Add(20 * time.Millisecond))
	if _, err := near.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) || foreign.Now().Sub(began) < 20*time.Millisecond {
		t.Error("the read did not get its time:", err)
	}
}

// TestBugBehindClock fails in virtual time in every schedule, and by the real clock in some.
func TestBugBehindClock(t *testing.T) {
	TestClockOfDependency(t)
	if count() != 2 {
		t.Error("an update was lost")
	}
}

// It is right, but no search has the time to show that.
func TestWaitsLongForChild(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ready")
	child := sleeper(context.Background(), time.Minute, path)
	child.Start()
	defer child.Wait()
	defer child.Process.Kill()
	time.Sleep(5 * time.Minute)
	if _, err := os.Stat(path); err != nil {
		t.Error("the child never got ready")
	}
}

func TestBugAfterHour(t *testing.T) {
	began := time.Now()
	if time.Sleep(time.Hour); time.Since(began) >= time.Hour {
		t.Error("the lease has run out")
	}
}
