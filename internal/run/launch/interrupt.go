package launch

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// Interrupted is the cause of a context that a signal has ended.
type Interrupted struct{ Signal syscall.Signal }

func (i Interrupted) Error() string { return "signal: " + i.Signal.String() }

// Status is the exit status that a shell would give.
func (i Interrupted) Status() int { return 128 + int(i.Signal) }

// Interruptible returns a context that ends when ddgen is told to stop, so that it can tidy up first.
func Interruptible(parent context.Context) (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(parent)
	signals := make(chan os.Signal, 1)
	notify(signals, []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP})
	go func() {
		select {
		case received := <-signals:
			cancel(Interrupted{received.(syscall.Signal)})
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		cancel(nil)
	}
}

// notify leaves ignored signals, as under nohup, ignored: children inherit that only while there is no handler.
func notify(to chan<- os.Signal, signals []os.Signal) {
	for _, s := range signals {
		if !signal.Ignored(s) {
			signal.Notify(to, s)
		}
	}
}
