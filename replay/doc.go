// Package replay decides what a controlled program executes. It knows nothing of the runtime that obeys it.
//
// A [Search] makes up a schedule from a [Plan], one goroutine at a time.
package replay
