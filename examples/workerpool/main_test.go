package main

import (
	"testing"
	"testing/synctest"
)

// The bubble also fails the test if a goroutine is left blocked.
func TestCountPrimes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, test := range []struct{ limit, jobSize, workers, want int }{
			{0, 10, 2, 0},
			{11, 4, 1, 4},
			{12, 100, 8, 5},
			{1000, 7, 4, 168},
		} {
			if got := countPrimes(test.limit, test.jobSize, test.workers); got != test.want {
				t.Errorf("%+v: got %d", test, got)
			}
		}
	})
}
