// Package replay has the choosers that decide what a controlled program does next.
package replay
