// A lock-free stack's top is popped, reused and pushed again between a load and its compare-and-swap.

package main

import (
	"sync"
	"sync/atomic"
)

type node struct {
	next  atomic.Pointer[node]
	taken atomic.Bool
}

type stack struct{ top atomic.Pointer[node] }

func (s *stack) pop() *node {
	for {
		top := s.top.Load()
		if top == nil {
			return nil
		}
		if s.top.CompareAndSwap(top, top.next.Load()) { // culprit
			if top.taken.Swap(true) {
				panic("a node was handed out twice")
			}
			return top
		}
	}
}

func (s *stack) push(n *node) {
	if n.taken.Store(false); fixed {
		n = new(node)
	}
	for {
		top := s.top.Load()
		if n.next.Store(top); s.top.CompareAndSwap(top, n) {
			return
		}
	}
}

func recycledNode() {
	var s stack
	for range 6 {
		s.push(new(node))
	}
	var wg sync.WaitGroup
	wg.Go(func() { s.pop(); s.pop() })
	wg.Go(func() {
		first := s.pop()
		s.pop()
		s.push(first)
	})
	wg.Wait()
}
