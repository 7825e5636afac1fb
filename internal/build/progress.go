package build

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

const eraseLine = "\r\x1b[K"

// A progress passes text to stderr. On a terminal it keeps a line below that text once a build has taken a second.
type progress struct {
	to       io.Writer
	terminal bool
	began    time.Time

	mutex   sync.Mutex
	step    string
	shown   bool
	midLine bool        // the text has an unfinished line, which must not be drawn over
	timer   *time.Timer // nil while stopped
}

func newProgress(to io.Writer) *progress {
	file, ok := to.(*os.File)
	return &progress{to: to, began: time.Now(), terminal: ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"}
}

func (p *progress) start(step string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.step = step
	if p.terminal && p.timer == nil {
		p.timer = time.AfterFunc(time.Second, p.draw)
	}
}

func (p *progress) draw() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.timer == nil {
		return
	}
	if !p.midLine {
		fmt.Fprintf(p.to, "%sddgen: %s (%d s)", eraseLine, p.step, int(time.Since(p.began).Seconds()))
		p.shown = true
	}
	p.timer.Reset(time.Second / 2)
}

func (p *progress) stop() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.timer != nil {
		p.timer.Stop()
		p.timer = nil
	}
	p.erase()
}

func (p *progress) erase() {
	if p.shown {
		fmt.Fprint(p.to, eraseLine)
		p.shown = false
	}
}

func (p *progress) Write(text []byte) (int, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.erase()
	p.midLine = !bytes.HasSuffix(text, []byte("\n"))
	return p.to.Write(text)
}

// A downloadFilter passes on go's news of downloads and keeps the rest, which a later go command will repeat.
type downloadFilter struct {
	to      io.Writer
	pending []byte
	rest    bytes.Buffer
}

func (f *downloadFilter) Write(text []byte) (int, error) {
	f.pending = append(f.pending, text...)
	for {
		line, after, whole := bytes.Cut(f.pending, []byte("\n"))
		if !whole {
			return len(text), nil
		}
		to := io.Writer(&f.rest)
		if bytes.HasPrefix(line, []byte("go: downloading ")) {
			to = f.to
		}
		fmt.Fprintf(to, "%s\n", line)
		f.pending = after
	}
}
