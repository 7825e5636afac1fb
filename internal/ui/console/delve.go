package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/ddgen/ddgen/internal/history/display"
	"github.com/ddgen/ddgen/internal/ui/debugengine"
)

var delveCommand = &command{
	name: "delve", aliases: []string{"dlv"}, arguments: "[listen [PORT]]", summary: "hand the program over to Delve, here or for an editor",
	details: `Delve finds the program at this cut, and the selected goroutine's frame chosen. Its first continue
stops when that goroutine's operation is done; next and step work from there. A recording goes on
as recorded. Afterwards the console is at this cut again, or where Delve has left a live program.

With listen, Delve serves editors on a Unix socket that is yours alone, until one detaches or until
Ctrl-C. On Linux, where Delve can tell who connects, it may have a PORT of 127.0.0.1 instead.`,
	run: (*Console).handOver, complete: func(*Console, []string) []string { return []string{"listen"} },
}

func (c *Console) handOver(ctx context.Context, args string) error {
	word, number := cutWord(args)
	port, err := strconv.ParseUint(cmp.Or(number, "0"), 10, 16)
	switch {
	case word == "" && !isTerminal(os.Stdin):
		return errors.New("the console does not read from a terminal; 'delve listen' serves an editor, or 'dlv connect'")
	case word != "" && word != "listen":
		return errUsage
	case err != nil:
		return fmt.Errorf("%s is no port; Delve can run any code, so it listens on a private socket or on 127.0.0.1 only", display.Clip(number, 40))
	}
	return c.session.HandOver(ctx, int(port), func(h *debugengine.Handover) error {
		if h.Frame.Function != "" {
			c.say("%s is Delve's goroutine %d, and %s its frame %d", h.Goroutine.ID, h.Goroutine.GoID, shortPosition(h.Frame), h.FrameNumber)
		}
		if word != "listen" {
			c.say("to come back, say exit to Delve, and n to its question")
			return h.Terminal(h.FrameNumber) // Ctrl-C is Delve's meanwhile
		}
		c.say("Delve listens at %s; Ctrl-C takes the program back", h.Address)
		select {
		case <-ctx.Done():
		case <-h.Done():
		case <-h.Gone:
		}
		return nil
	})
}
