package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/ddgen/ddgen/internal/analysis/model"
	"github.com/ddgen/ddgen/internal/run/launch"
	"github.com/ddgen/ddgen/internal/ui/viewer"
)

func newViewCommand() *cobra.Command {
	var (
		options          viewer.Options
		modelPath        string
		port             uint16
		noOpen, noReplay bool
	)
	command := &cobra.Command{
		Use:   "view [flags] [RUN]",
		Short: "Look at a run in the browser",
		Long: `View serves a page about a run on loopback, prints its address and opens it. The page has the
space-time diagram with its messages, snapshots and checkpoints, the run's findings, and graphs
of its message flow, its groups and its stuck goroutines. Press ? there for the keys.

It needs no network, and serves until it is interrupted. The address holds a secret: whoever
has it can read the run. 'ddgen export --format html' writes the same page as one file, without
the program's values.

RUN is a run's folder, one trace, or the name of a stored run. It defaults to the latest.`,
		Example: "  ddgen view\n  ddgen view --at main.2@7\n  ddgen view --model pool.model\n  ddgen view --no-open --port 7070 --goroutine worker",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			file, err := readViewedModel(command, modelPath)
			if err != nil {
				return err
			}
			run, err := openRun(command, args)
			if err != nil {
				return err
			}
			defer run.Close()
			options.Match, err = viewer.NewMatch(run, file)
			if err != nil {
				return cleanError(err)
			}
			listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: int(port)})
			if err != nil {
				return fmt.Errorf("cannot serve on port %d: %w", port, err)
			}
			defer listener.Close()
			options.Name, options.Replay = runName(args, run), !noReplay
			options.Warn = func(text string) { fmt.Fprintln(command.ErrOrStderr(), "ddgen: "+text) }
			page, err := viewer.New(run, options)
			if err != nil {
				return err
			}
			defer page.Close()
			ctx, release := launch.Interruptible(command.Context())
			defer release()
			server := page.NewServer(listener.Addr().(*net.TCPAddr))
			if _, err := fmt.Fprintln(command.OutOrStdout(), server.URL()); err != nil {
				return err
			}
			options.Warn("serving until interrupted")
			if !noOpen && term.IsTerminal(int(os.Stdout.Fd())) {
				openBrowser(server.URL())
			}
			return serveUntilDone(ctx, listener, server)
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.At, "at", "", "open at this `EVENT`, in place of the first finding")
	flags.StringVar(&modelPath, "model", "", "also show how the run matches the model in this `FILE`")
	flags.Uint16Var(&port, "port", 0, "serve on this `PORT` of 127.0.0.1; by default, on any that is free")
	flags.BoolVar(&noOpen, "no-open", false, "only print the address")
	flags.BoolVar(&noReplay, "no-replay", false, "never run the program, and so offer no values that only a replay can read")
	addFilterFlags(command, &options.Filter)
	addTrustFlag(command)
	return command
}

// readViewedModel reads the file that the command's --model names, if it has that flag.
func readViewedModel(command *cobra.Command, path string) (*model.File, error) {
	if !command.Flags().Changed("model") {
		return nil, nil
	}
	file, err := model.Read(path)
	return file, cleanError(err)
}

func serveUntilDone(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// openBrowser asks the desktop to show a page. If it cannot, the user still has the address.
func openBrowser(url string) {
	words := []string{"xdg-open"}
	switch {
	case os.Getenv("BROWSER") != "":
		words = []string{os.Getenv("BROWSER")}
	case runtime.GOOS == "darwin":
		words = []string{"open"}
	case runtime.GOOS == "windows":
		words = []string{"rundll32", "url.dll,FileProtocolHandler"}
	case os.Getenv("DISPLAY") == "" && os.Getenv("WAYLAND_DISPLAY") == "":
		return // xdg-open would take over the terminal with a text browser
	}
	if opener := exec.Command(words[0], append(words[1:], url)...); opener.Start() == nil {
		go func() { _ = opener.Wait() }()
	}
}
