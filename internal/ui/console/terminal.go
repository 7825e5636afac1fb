package console

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/peterh/liner"
	"golang.org/x/term"

	"github.com/ddgen/ddgen/internal/run/launch"
)

// A terminal is the line editor, with history and completion.
type terminal struct {
	console *Console
	editor  *liner.State
	signals chan os.Signal
	// The editor's mode of the terminal holds at the prompt, and the user's own while a command runs.
	editing, usual liner.ModeApplier
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// interact reads commands until the user quits.
func (c *Console) interact() (err error) {
	t := &terminal{console: c, signals: make(chan os.Signal, 1)}
	t.usual, err = liner.TerminalMode()
	if err != nil {
		return err
	}
	t.editor = liner.NewLiner()
	defer t.editor.Close()
	t.editing, err = liner.TerminalMode()
	if err != nil {
		return err
	}
	t.editor.SetCtrlCAborts(true)
	t.editor.SetTabCompletionStyle(liner.TabPrints)
	t.editor.SetWordCompleter(t.complete)
	defer t.keepHistory()()
	signal.Notify(t.signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(t.signals)

	fmt.Fprintln(c.out, "'help' lists the commands. Tab completes names, and Ctrl-C halts the program.")
	for {
		line, err := t.prompt()
		if err == nil {
			err = t.execute(line)
		}
		switch _, signalled := errors.AsType[launch.Interrupted](err); {
		case err == nil || errors.Is(err, liner.ErrPromptAborted):
		case errors.Is(err, io.EOF):
			fmt.Fprintln(c.out)
			return nil
		case errors.Is(err, errQuit):
			return nil
		case signalled:
			return err
		default:
			return fmt.Errorf("cannot read from the terminal: %w", err)
		}
	}
}

// prompt reads a line, unless ddgen is told to end first.
func (t *terminal) prompt() (string, error) {
	type answer struct {
		line string
		err  error
	}
	if err := t.editing.ApplyMode(); err != nil {
		return "", err
	}
	answers, text := make(chan answer, 1), "(ddgen) "
	if _, inRecording := t.console.session.Position(); inRecording {
		text = "(ddgen replay) "
	}
	go func() {
		line, err := t.editor.Prompt(text)
		answers <- answer{line, err}
	}()
	for {
		select {
		case a := <-answers:
			return a.line, a.err
		case received := <-t.signals:
			if received != os.Interrupt {
				return "", launch.Interrupted{Signal: received.(syscall.Signal)}
			}
		}
	}
}

// execute carries out a line, which any signal cuts short. It returns only what ends the dialogue.
func (t *terminal) execute(line string) (ending error) {
	if strings.TrimSpace(line) != "" {
		t.editor.AppendHistory(line)
	}
	if err := t.usual.ApplyMode(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	done := make(chan error)
	go func() { done <- t.console.Execute(ctx, line) }()
	for {
		select {
		case err := <-done:
			if errors.Is(err, errQuit) {
				return err
			} else if err != nil {
				fmt.Fprintln(t.console.err, err)
			}
			return ending
		case received := <-t.signals:
			cancel()
			if received != os.Interrupt {
				ending = launch.Interrupted{Signal: received.(syscall.Signal)}
			}
		}
	}
}

func (t *terminal) complete(line string, cursor int) (head string, words []string, tail string) {
	runes := []rune(line)
	before := string(runes[:cursor])
	start, words := t.console.complete(before)
	if len(words) == 1 {
		words[0] += " "
	}
	return before[:start], words, string(runes[cursor:])
}

// keepHistory loads the commands of earlier consoles, and returns the function that saves them with this one's.
// A console works without, so failures pass.
func (t *terminal) keepHistory() (save func()) {
	root, err := launch.Store().Root()
	if err != nil {
		return func() {}
	}
	path := filepath.Join(root, "history")
	if earlier, err := os.ReadFile(path); err == nil {
		_, _ = t.editor.ReadHistory(bytes.NewReader(earlier))
	}
	return func() {
		var all bytes.Buffer
		if _, err := t.editor.WriteHistory(&all); err == nil && os.MkdirAll(root, 0o700) == nil {
			_ = os.WriteFile(path, all.Bytes(), 0o600)
		}
	}
}
