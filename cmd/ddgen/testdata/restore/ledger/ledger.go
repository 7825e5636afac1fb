// Package ledger has state that its callers' loops cannot see.
package ledger

var Total int

func Add(n int) { Total += n }

func Double(n int) int { return 2 * n }
