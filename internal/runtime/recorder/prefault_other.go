//go:build !linux

package recorder

func prefault([]byte) {}
