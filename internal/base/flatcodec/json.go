package flatcodec

import (
	"math"
	"reflect"
	"strconv"

	"github.com/ddgen/ddgen/internal/base/valuejson"
	"github.com/ddgen/ddgen/internal/base/wire"
)

// maxJSON bounds the text of one value, since a short shape can stand for many empty elements.
const maxJSON = 1 << 20

// AppendJSON appends to text the value in data, whose type has that shape. It trusts neither.
// The JSON is that of package valuejson.
func AppendJSON(text []byte, shape string, data []byte) ([]byte, error) {
	s := scanner{wire.Scanner{Data: []byte(shape)}}
	root := s.node(0)
	if s.Failed || len(s.Data) > 0 {
		return text, errMalformed
	}
	p := printer{scanner{wire.Scanner{Data: data}}, valuejson.Writer{Text: text}, len(text) + maxJSON}
	p.value(root)
	if p.Failed || len(p.Data) > 0 {
		return text, errMalformed
	}
	return p.Text, nil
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
		s.Fail()
	}
	switch n.form {
	case formArray:
		n.length = s.Number()
		fallthrough
	case formComplex:
		n.parts = []node{s.node(depth + 1)}
	case formStruct:
		for count := s.Number(); count > 0 && !s.Failed; count-- {
			name := string(s.Bytes())
			n.parts = append(n.parts, s.node(depth+1))
			n.parts[len(n.parts)-1].name = name
		}
	}
	return n
}

type printer struct {
	scanner
	valuejson.Writer
	limit int
}

func (p *printer) value(n node) {
	if len(p.Text) > p.limit {
		p.Fail()
	}
	switch n.form {
	case formBool:
		p.Text = strconv.AppendBool(p.Text, p.Number() != 0)
	case formSigned:
		p.Text = strconv.AppendInt(p.Text, p.signed(), 10)
	case formUnsigned:
		p.Text = strconv.AppendUint(p.Text, p.Number(), 10)
	case formFloat32, formFloat64:
		p.Float(p.float(n.form))
	case formComplex:
		re, bits := p.float(n.parts[0].form)
		im, _ := p.float(n.parts[0].form)
		p.Tagged("$text", strconv.FormatComplex(complex(re, im), 'g', -1, 2*bits))
	case formString:
		p.String(string(p.Bytes()))
	case formTime:
		m := p.moment()
		p.Tagged("$text", valuejson.TimeText(reflect.ValueOf(m)))
	case formChannel:
		if object := p.Number(); object != 0 {
			p.ChannelNumber(object)
		} else {
			p.Raw("null")
		}
	case formNil:
		p.Raw("null")
	case formArray:
		p.Raw("[")
		for i := uint64(0); i < n.length && !p.Failed; i++ {
			p.Separate()
			p.value(n.parts[0])
		}
		p.Raw("]")
	case formStruct:
		p.Raw("{")
		for _, field := range n.parts {
			p.Separate()
			p.Key(field.name)
			p.value(field)
		}
		p.Raw("}")
	default:
		p.Fail()
	}
}

func (p *printer) float(f form) (value float64, bits int) {
	if f == formFloat32 {
		return float64(math.Float32frombits(uint32(p.fixed(4)))), 32
	}
	return math.Float64frombits(p.fixed(8)), 64
}
