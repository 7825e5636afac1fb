package wire

import "encoding/binary"

// A Scanner reads the fields that traces, indexes and routes are made of: bytes, varints and counted bytes.
// After a malformed field it has Failed, and yields zeros.
type Scanner struct {
	Data   []byte
	Failed bool
}

// Peek returns the next byte without reading it. The end of the data looks like [TagEnd].
func (s *Scanner) Peek() byte {
	if len(s.Data) == 0 {
		return TagEnd
	}
	return s.Data[0]
}

// Byte reads one.
func (s *Scanner) Byte() byte {
	if len(s.Data) == 0 {
		s.Fail()
		return 0
	}
	b := s.Data[0]
	s.Data = s.Data[1:]
	return b
}

// Number reads an unsigned varint.
func (s *Scanner) Number() uint64 {
	if len(s.Data) > 0 && s.Data[0] < 0x80 {
		return uint64(s.Byte())
	}
	value, n := binary.Uvarint(s.Data)
	if n <= 0 {
		s.Fail()
		return 0
	}
	s.Data = s.Data[n:]
	return value
}

// Count reads the length of a list whose items take a byte or more each.
func (s *Scanner) Count() int {
	count := s.Number()
	if count > uint64(len(s.Data)) {
		s.Fail()
		return 0
	}
	return int(count)
}

// Take returns the next bytes, which are part of Data.
func (s *Scanner) Take(size uint64) []byte {
	if size > uint64(len(s.Data)) {
		s.Fail()
		return nil
	}
	taken := s.Data[:size:size]
	s.Data = s.Data[size:]
	return taken
}

// Bytes reads what [AppendBytes] wrote.
func (s *Scanner) Bytes() []byte { return s.Take(s.Number()) }

// Fail gives up on the data.
func (s *Scanner) Fail() { s.Data, s.Failed = nil, true }

// AppendNumbers adds unsigned varints.
func AppendNumbers(data []byte, numbers ...uint64) []byte {
	for _, number := range numbers {
		data = binary.AppendUvarint(data, number)
	}
	return data
}

// AppendBytes adds a length and the bytes.
func AppendBytes[T string | []byte](data []byte, bytes T) []byte {
	return append(binary.AppendUvarint(data, uint64(len(bytes))), bytes...)
}
