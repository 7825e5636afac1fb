package viewer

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

	"github.com/ddgen/ddgen/internal/history"
	"github.com/ddgen/ddgen/internal/run/launch"
)

// Serve shows run on a port of loopback, or on any free one if port is 0, until a signal or ctx ends it.
// It calls ready with the page's address once the run has been read.
func Serve(ctx context.Context, run *history.Run, options Options, port uint16, ready func(url string) error) error {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: int(port)})
	if err != nil {
		return fmt.Errorf("cannot serve on port %d: %w", port, err)
	}
	defer listener.Close()
	v, err := New(run, options)
	if err != nil {
		return err
	}
	defer v.Close()
	ctx, release := launch.Interruptible(ctx)
	defer release()
	handler := v.NewServer(listener.Addr().(*net.TCPAddr))
	if err := ready(handler.URL()); err != nil {
		return err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// OpenBrowser asks the desktop to show a page. If it cannot, the user still has the address.
func OpenBrowser(url string) {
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
