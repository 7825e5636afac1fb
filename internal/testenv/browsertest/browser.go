// Package browsertest drives a headless Chromium, for tests of pages.
//
// It speaks the DevTools protocol over a pair of pipes, so the browser opens no port, and it resolves no name.
package browsertest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

// A Browser has one tab. Any failure, and any error that its page logs or throws, fails the test.
type Browser struct {
	t        testing.TB
	commands *os.File
	answers  *bufio.Reader
	session  string
	lastID   int
	loaded   bool

	// Requests holds the address of all that the page has asked for.
	Requests []string
}

// Missing skips the test for lack of something, or fails it if DDGEN_TEST_ALL is set.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("DDGEN_TEST_ALL") != "" {
		t.Fatalf("%s is missing", what)
	}
	t.Skipf("%s is missing", what)
}

func find(t testing.TB) string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil && runtime.GOOS != "windows" { // which cannot pass the pipes on
			return path
		}
	}
	Missing(t, "a chromium on PATH")
	return ""
}

// Start starts a browser that lasts until the test ends.
func Start(t testing.TB) *Browser {
	t.Helper()
	command := exec.Command(find(t), "--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-extensions", "--disable-dev-shm-usage",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir="+t.TempDir())
	if os.Geteuid() == 0 {
		command.Args = append(command.Args, "--no-sandbox") // root cannot start it otherwise
	}
	b := &Browser{t: t}
	input, commands, err := os.Pipe()
	b.check(err)
	answers, output, err := os.Pipe()
	b.check(err)
	// Wait returns only once every process of the browser has closed the log, and so has left the profile alone.
	var log bytes.Buffer
	command.ExtraFiles, command.Stderr = []*os.File{input, output}, &log
	b.check(command.Start())
	input.Close()
	output.Close()
	b.commands, b.answers = commands, bufio.NewReader(answers)
	t.Cleanup(func() {
		commands.Close() // which ends the browser
		answers.Close()
		_ = command.Wait()
		if b.session == "" {
			t.Logf("chromium wrote:\n%s", &log)
		}
	})
	var target struct{ TargetID, SessionID string }
	b.call("Target.createTarget", fields{"url": "about:blank"}, &target)
	b.call("Target.attachToTarget", fields{"targetId": target.TargetID, "flatten": true}, &target)
	b.session = target.SessionID
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		b.call(domain+".enable", nil, nil)
	}
	b.call("Emulation.setDeviceMetricsOverride", fields{"width": 1360, "height": 760, "deviceScaleFactor": 1, "mobile": false}, nil)
	return b
}

// With returns the browser after making it report to t, a subtest.
func (b *Browser) With(t testing.TB) *Browser {
	outer := b.t
	b.t = t
	t.Cleanup(func() { b.t = outer })
	return b
}

func (b *Browser) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatalf("chromium: %v", err)
	}
}

type fields = map[string]any

type message struct {
	ID             int
	Method         string
	Params, Result json.RawMessage
	Error          json.RawMessage
}

func (b *Browser) call(method string, params fields, result any) {
	b.t.Helper()
	b.lastID++
	request := fields{"id": b.lastID, "method": method}
	if params != nil {
		request["params"] = params
	}
	if b.session != "" && !strings.HasPrefix(method, "SystemInfo.") { // which is the browser's, and no tab's
		request["sessionId"] = b.session
	}
	encoded, err := json.Marshal(request)
	b.check(err)
	_, err = b.commands.Write(append(encoded, 0))
	b.check(err)
	m := b.receive()
	for m.ID != b.lastID {
		m = b.receive()
	}
	if m.Error != nil {
		b.t.Fatalf("%s: %s", method, m.Error)
	} else if result != nil {
		b.check(json.Unmarshal(m.Result, result))
	}
}

func (b *Browser) receive() (m message) {
	b.t.Helper()
	encoded, err := b.answers.ReadBytes(0)
	b.check(err)
	b.check(json.Unmarshal(encoded[:len(encoded)-1], &m))
	switch m.Method {
	case "Page.loadEventFired":
		b.loaded = true
	case "Page.javascriptDialogOpening":
		b.t.Fatalf("the page opened a dialog: %s", m.Params)
	case "Runtime.exceptionThrown":
		b.t.Errorf("the page threw %.2000s", m.Params)
	case "Log.entryAdded":
		if bytes.Contains(m.Params, []byte(`"level":"error"`)) && !bytes.Contains(m.Params, []byte(`"source":"network"`)) {
			b.t.Errorf("the page logged %.2000s", m.Params)
		}
	case "Network.requestWillBeSent":
		var sent struct{ Request struct{ URL string } }
		b.check(json.Unmarshal(m.Params, &sent))
		if !strings.HasPrefix(sent.Request.URL, "data:") {
			b.Requests = append(b.Requests, sent.Request.URL)
		}
	}
	return m
}
