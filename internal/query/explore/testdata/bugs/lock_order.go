// Two accounts are locked in the order of the arguments.

package main

import (
	"sync"
)

type account struct {
	mu          sync.Mutex
	id, balance int
}

func transfer(from, to *account) {
	first, second := from, to
	if fixed && first.id > second.id {
		first, second = second, first
	}
	first.mu.Lock()
	defer first.mu.Unlock()
	second.mu.Lock() // culprit
	defer second.mu.Unlock()
	from.balance--
	to.balance++
}

func lockOrder() {
	accounts := []*account{{id: 0}, {id: 1}, {id: 2}}
	var wg sync.WaitGroup
	for i := range accounts {
		wg.Go(func() { transfer(accounts[i], accounts[(i+1)%3]) })
	}
	wg.Wait()
}
