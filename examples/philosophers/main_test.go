package main

import (
	"testing"
	"testing/synctest"
)

// The bubble skips the sleeps, and fails the test at a deadlock.
func TestOrderedDinnerEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if got := dine(1000, true); got != seats*1000 {
			t.Errorf("%d meals were eaten, want %d", got, seats*1000)
		}
	})
}
