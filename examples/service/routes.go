package main

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
)

const (
	maxBody   = 1 << 16   // bytes
	maxAmount = 1_000_000 // cents
)

func routes(workers *pool, books *ledger) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /orders", func(w http.ResponseWriter, r *http.Request) { takeOrder(w, r, workers) })
	mux.HandleFunc("GET /total", func(w http.ResponseWriter, _ *http.Request) { answer(w, http.StatusOK, books.total()) })
	return mux
}

func takeOrder(w http.ResponseWriter, r *http.Request, workers *pool) {
	var o order
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody)).Decode(&o); err != nil {
		http.Error(w, "cannot read the order: "+err.Error(), http.StatusBadRequest)
		return
	}
	if o.Item == "" || o.Amount < 1 || o.Amount > maxAmount {
		http.Error(w, fmt.Sprintf("an order needs an item, and an amount from 1 to %d", maxAmount), http.StatusBadRequest)
		return
	}
	id, err := workers.book(o)
	if err != nil {
		slog.Error("cannot book an order", "item", o.Item, "error", err)
		http.Error(w, "the order was not booked", http.StatusServiceUnavailable)
		return
	}
	o.ID = id
	slog.Info("booked", "id", o.ID, "item", o.Item, "amount", o.Amount)
	answer(w, http.StatusCreated, o)
}

func answer(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	if err := json.NewEncoder(w).Encode(value); err != nil {
		slog.Warn("cannot answer", "error", err)
	}
}
