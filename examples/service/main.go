// Service takes orders over HTTP, and has a pool of workers write them to a ledger.
//
//	POST /orders  takes {"item": "tea", "amount": 250}, and answers with the order's id once it is in the ledger
//	GET  /total   answers with the number of orders since the start, and their sum
//
// It prints its address, and serves until SIGTERM or an interrupt. Then it finishes the orders that it has taken.
// To record it, and to ask afterwards whether one worker ever had more than 1000 on its books:
//
//	cd examples/service
//	ddgen run . -config config.json
//	curl -d '{"item": "tea", "amount": 1250}' http://ADDRESS/orders    # in another terminal; then interrupt the service
//	ddgen find 'sum > 1000'
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// shutdownTimeout is how long the requests under way may take after the signal.
const shutdownTimeout = 10 * time.Second

func main() {
	configPath := flag.String("config", "", "the JSON `file` with the settings")
	flag.Parse()
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil)))

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	err := run(ctx, *configPath, os.Stdout)
	stop()
	if err != nil {
		slog.Error("failed", "error", err)
		os.Exit(1)
	}
}

// run prints the service's address, and serves until ctx ends.
func run(ctx context.Context, configPath string, stdout io.Writer) error {
	settings, err := readConfig(configPath)
	if err != nil {
		return err
	}
	books, err := openLedger(settings.Ledger)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", settings.Listen)
	if err != nil {
		return errors.Join(err, books.close())
	}
	workers := startPool(settings.Workers, books)
	slog.Info("listening", "address", listener.Addr(), "workers", settings.Workers, "ledger", settings.Ledger)
	fmt.Fprintln(stdout, listener.Addr())

	err = serve(ctx, listener, routes(workers, books))
	workers.stop()
	final := books.total()
	slog.Info("stopped", "orders", final.Orders, "amount", final.Amount)
	return errors.Join(err, books.close())
}

// serve answers requests until ctx ends, and then waits for those under way.
func serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadTimeout: 5 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	slog.Info("shutting down")
	deadline, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
	defer cancel()
	err := server.Shutdown(deadline)
	<-failed // with http.ErrServerClosed
	return err
}
