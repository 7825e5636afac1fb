package protocol

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/ddgen/ddgen/internal/base/wire"
)

// maxSize is the limit of a message.
const maxSize = 64 << 20

// A Message is sent as its size, in four little-endian bytes, and then as [wire.AppendMessage] has it.
type Message interface {
	Hello | Request | Reply | Edit
}

// Write sends a message with one write.
func Write[M Message](w io.Writer, message *M) error {
	data := wire.AppendMessage(make([]byte, 4, 128), message)
	if len(data)-4 > maxSize {
		return ErrTooLarge
	}
	binary.LittleEndian.PutUint32(data, uint32(len(data)-4))
	_, err := w.Write(data)
	return err
}

// ErrTooLarge is the error of a message that passes maxSize.
var ErrTooLarge = fmt.Errorf("a message may have at most %d MiB", maxSize>>20)

// Read receives a message. It returns io.EOF only between messages.
func Read[M Message](r io.Reader, message *M) error {
	var header [4]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return err
	}
	size := int64(binary.LittleEndian.Uint32(header[:]))
	if size > maxSize {
		return ErrTooLarge
	}
	data, err := io.ReadAll(io.LimitReader(r, size)) // memory follows what comes, not what is announced
	if err != nil {
		return err
	} else if int64(len(data)) < size {
		return io.ErrUnexpectedEOF
	}
	return wire.ParseMessage(data, message)
}
