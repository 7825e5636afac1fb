//go:build !linux && !darwin

package endpoint

func peek(int, []byte) (arrived, copied int) { return 0, 0 }
