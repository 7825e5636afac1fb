//go:build !unix && !windows

package recorder

import (
	"errors"
	"os"
)

func mapFile(*os.File, int64, int) ([]byte, error) {
	return nil, errors.New("this system cannot map files into memory")
}

func unmap([]byte) {}
