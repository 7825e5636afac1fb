// A lease is revoked and granted again between a check and a use. Three goroutines must take turns.

package main

import (
	"sync"
)

type leaseTable struct {
	mu    sync.Mutex
	owner string
}

func (l *leaseTable) is(owner string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.owner == owner
}

func (l *leaseTable) pass(from, to string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.owner != from {
		return false
	}
	l.owner = to
	return true
}

func deepLease() {
	lease := new(leaseTable)
	amidBusyWorkers(func() {
		lease.pass("", "first")
		if !lease.is("first") || !lease.is("") {
			return
		}
		if lease.is("second") && !fixed {
			panic("it has taken the lease for free, and that is another's") // culprit
		}
	}, func() {
		lease.pass("first", "")
	}, func() {
		if lease.is("first") {
			lease.pass("", "second")
		}
	})
}
