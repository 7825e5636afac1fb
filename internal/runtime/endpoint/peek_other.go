//go:build !linux && !darwin

package endpoint

func peek(int, []byte) int { return 0 }
