package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
)

func TestOrdersReachTheLedger(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("config.json", []byte(`{"workers": 3, "ledger": "orders"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	printed, stdout := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		ended <- run(ctx, "config.json", stdout)
		stdout.Close()
	}()
	var address string
	if _, err := fmt.Fscanln(printed, &address); err != nil {
		t.Fatal(<-ended)
	}

	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	post := func(body string, want int) {
		response, err := client.Post("http://"+address+"/orders", "application/json", strings.NewReader(body))
		if err != nil {
			t.Error(err)
			return
		}
		response.Body.Close()
		if response.StatusCode != want {
			t.Errorf("%s: got %s, want %d", body, response.Status, want)
		}
	}
	var customers sync.WaitGroup
	for i := range 10 {
		customers.Go(func() { post(fmt.Sprintf(`{"item": "tea", "amount": %d}`, i+1), http.StatusCreated) })
	}
	customers.Wait()
	post(`{"item": "tea", "amount": -1}`, http.StatusBadRequest)
	post(`tea`, http.StatusBadRequest)

	response, err := client.Get("http://" + address + "/total")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if got, _ := io.ReadAll(response.Body); string(got) != `{"orders":10,"amount":55}`+"\n" {
		t.Errorf("the total is %s", got)
	}

	stop()
	if err := <-ended; err != nil {
		t.Error(err)
	}
	if lines, err := os.ReadFile("orders"); err != nil || strings.Count(string(lines), "\n") != 10 {
		t.Errorf("the ledger has %q, %v; want 10 lines", lines, err)
	}
}
