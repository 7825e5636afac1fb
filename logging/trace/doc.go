// Package trace reads the files that recorded programs write.
//
// A run is a folder with one trace for each process. [List] finds them and
// [Open] opens one, also while it is being written or after its process was
// killed. [File.Causal] then streams its records, causes before effects, and
// [File.Cursor] those of one goroutine.
//
// Goroutines, objects and sites are numbered in the order in which the process
// met them, so their numbers mean something only within one file.
// docs/trace-format.md describes the bytes.
package trace
