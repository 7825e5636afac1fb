package flatcodec

import (
	"math"
	"strconv"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

// maxJSON bounds the text of one value, since a short shape can stand for many empty elements.
const maxJSON = 1 << 20

// AppendJSON appends to text the value in data, whose type has that shape. It trusts neither.
// Values are written as in a snapshot, and every character that does not print is escaped.
func AppendJSON(text []byte, shape string, data []byte) ([]byte, error) {
	s := scanner{data: []byte(shape)}
	root := s.node(0)
	if s.err != nil || len(s.data) > 0 {
		return text, errMalformed
	}
	p := printer{scanner{data: data}, text, len(text) + maxJSON}
	p.value(root)
	if p.err != nil || len(p.data) > 0 {
		return text, errMalformed
	}
	return p.text, nil
}

// A node is a parsed shape.
type node struct {
	form   form
	name   string // of a field
	length uint64
	parts  []node // the fields, or the one element
}

func (s *scanner) node(depth int) node {
	n := node{form: form(s.fixed(1))}
	if depth > maxDepth {
		s.fail(errMalformed)
	}
	switch n.form {
	case formArray:
		n.length = s.unsigned()
		fallthrough
	case formComplex:
		n.parts = []node{s.node(depth + 1)}
	case formStruct:
		for count := s.unsigned(); count > 0 && s.err == nil; count-- {
			name := string(s.take(s.unsigned()))
			n.parts = append(n.parts, s.node(depth+1))
			n.parts[len(n.parts)-1].name = name
		}
	}
	return n
}

type printer struct {
	scanner
	text  []byte
	limit int
}

func (p *printer) value(n node) {
	if len(p.text) > p.limit {
		p.fail(errMalformed)
	}
	switch n.form {
	case formBool:
		p.text = strconv.AppendBool(p.text, p.unsigned() != 0)
	case formSigned:
		p.text = strconv.AppendInt(p.text, p.signed(), 10)
	case formUnsigned:
		p.text = strconv.AppendUint(p.text, p.unsigned(), 10)
	case formFloat32, formFloat64:
		p.number(p.float(n.form))
	case formComplex:
		re, bits := p.float(n.parts[0].form)
		im, _ := p.float(n.parts[0].form)
		p.described(strconv.FormatComplex(complex(re, im), 'g', -1, 2*bits))
	case formString:
		p.string(string(p.take(p.unsigned())))
	case formTime:
		m := p.moment()
		p.described((*time.Time)(unsafe.Pointer(&m)).UTC().Format(time.RFC3339Nano))
	case formChannel:
		p.channel(p.unsigned())
	case formNil:
		p.text = append(p.text, "null"...)
	case formArray:
		p.elements(n)
	case formStruct:
		p.fields(n)
	default:
		p.fail(errMalformed)
	}
}

func (p *printer) float(f form) (value float64, bits int) {
	if f == formFloat32 {
		return float64(math.Float32frombits(uint32(p.fixed(4)))), 32
	}
	return math.Float64frombits(p.fixed(8)), 64
}

func (p *printer) number(value float64, bits int) {
	if text := strconv.FormatFloat(value, 'g', -1, bits); math.IsNaN(value) || math.IsInf(value, 0) {
		p.described(text)
	} else {
		p.text = append(p.text, text...)
	}
}

func (p *printer) channel(object uint64) {
	if object == 0 {
		p.text = append(p.text, "null"...)
	} else {
		p.text = append(strconv.AppendUint(append(p.text, `{"$chan":`...), object, 10), '}')
	}
}

func (p *printer) elements(n node) {
	p.text = append(p.text, '[')
	for i := uint64(0); i < n.length && p.err == nil; i++ {
		if i > 0 {
			p.text = append(p.text, ',')
		}
		p.value(n.parts[0])
	}
	p.text = append(p.text, ']')
}

func (p *printer) fields(n node) {
	p.text = append(p.text, '{')
	for i, field := range n.parts {
		if i > 0 {
			p.text = append(p.text, ',')
		}
		p.quote(field.name)
		p.text = append(p.text, ':')
		p.value(field)
	}
	p.text = append(p.text, '}')
}

func (p *printer) string(text string) {
	if utf8.ValidString(text) {
		p.quote(text)
	} else {
		p.described(strconv.Quote(text))
	}
}

func (p *printer) described(text string) {
	p.text = append(p.text, `{"$text":`...)
	p.quote(text)
	p.text = append(p.text, '}')
}

func (p *printer) quote(text string) {
	p.text = append(p.text, '"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			p.text = append(p.text, '\\', byte(r))
		case unicode.IsPrint(r):
			p.text = utf8.AppendRune(p.text, r)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				p.text = append(append(p.text, `\u`...), strconv.FormatUint(1<<16|uint64(unit), 16)[1:]...)
			}
		}
	}
	p.text = append(p.text, '"')
}
