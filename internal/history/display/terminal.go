package display

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

// IsTerminal reports whether w is a terminal that understands escapes.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// WantsColor reports whether w is a terminal whose user has not turned color off.
func WantsColor(w io.Writer) bool { return IsTerminal(w) && os.Getenv("NO_COLOR") == "" }

const (
	eraseLine      = "\r\x1b[K"
	redrawInterval = 200 * time.Millisecond
)

// A StatusLine passes text on to a writer. On a terminal it can keep a changing line below that text.
// Its methods may be called from any goroutine.
type StatusLine struct {
	to       io.Writer
	terminal bool

	mutex   sync.Mutex
	status  func() string
	timer   *time.Timer // nil while the line is hidden
	drawn   bool
	midLine bool // the text has an unfinished line, which must not be drawn over
}

// NewStatusLine returns a hidden line.
func NewStatusLine(to io.Writer) *StatusLine { return &StatusLine{to: to, terminal: IsTerminal(to)} }

// Show has the line say what status returns, which is asked for anew several times a second, on another goroutine.
// A hidden line appears only after the delay, so that quick work shows none.
func (s *StatusLine) Show(delay time.Duration, status func() string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.status = status
	if s.terminal && s.timer == nil {
		s.timer = time.AfterFunc(delay, s.draw)
	}
}

func (s *StatusLine) draw() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.timer == nil {
		return
	}
	if !s.midLine {
		fmt.Fprint(s.to, eraseLine+s.status())
		s.drawn = true
	}
	s.timer.Reset(redrawInterval)
}

// Hide erases the line.
func (s *StatusLine) Hide() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.timer != nil {
		s.timer.Stop()
		s.timer = nil
	}
	s.erase()
}

func (s *StatusLine) erase() {
	if s.drawn {
		fmt.Fprint(s.to, eraseLine)
		s.drawn = false
	}
}

func (s *StatusLine) Write(text []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.erase()
	s.midLine = !bytes.HasSuffix(text, []byte("\n"))
	return s.to.Write(text)
}
