package main

import (
	"encoding/json"
	"os"
	"sync"
)

// An order is a line of the ledger, which gives it its ID. Those begin at 1 each time that the service starts.
type order struct {
	ID     int    `json:"id"`
	Item   string `json:"item"`
	Amount int    `json:"amount"` // in cents
}

// A total sums up the orders that a ledger has taken since it was opened.
type total struct {
	Orders int `json:"orders"`
	Amount int `json:"amount"`
}

// A ledger is a file with a line of JSON for each order.
type ledger struct {
	mu     sync.Mutex
	file   *os.File
	booked total
}

func openLedger(path string) (*ledger, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	return &ledger{file: file}, nil
}

// add appends an order, and returns its id.
func (l *ledger) add(o order) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	o.ID = l.booked.Orders + 1
	if err := json.NewEncoder(l.file).Encode(o); err != nil {
		return 0, err
	}
	l.booked.Orders++
	l.booked.Amount += o.Amount
	return o.ID, nil
}

func (l *ledger) total() total {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.booked
}

func (l *ledger) close() error { return l.file.Close() }
