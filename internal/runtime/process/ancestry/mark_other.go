//go:build !unix && !windows

package ancestry

func readMark() uint32 { return 0 }

func writeMark(uint32) {}
