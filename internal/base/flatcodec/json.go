package flatcodec

import (
	"math"
	"reflect"
	"strconv"

	"github.com/ddgen/ddgen/internal/base/valuejson"
)

// maxJSON bounds the text of one value, since a short shape can stand for many empty elements.
const maxJSON = 1 << 20

// AppendJSON appends to text the value in data, whose type has that shape. It trusts neither.
// The JSON is that of package valuejson.
func AppendJSON(text []byte, shape string, data []byte) ([]byte, error) {
	s := scanner{data: []byte(shape)}
	root := s.node(0)
	if s.err != nil || len(s.data) > 0 {
		return text, errMalformed
	}
	p := printer{scanner{data: data}, valuejson.Writer{Text: text}, len(text) + maxJSON}
	p.value(root)
	if p.err != nil || len(p.data) > 0 {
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
	valuejson.Writer
	limit int
}

func (p *printer) value(n node) {
	if len(p.Text) > p.limit {
		p.fail(errMalformed)
	}
	switch n.form {
	case formBool:
		p.Text = strconv.AppendBool(p.Text, p.unsigned() != 0)
	case formSigned:
		p.Text = strconv.AppendInt(p.Text, p.signed(), 10)
	case formUnsigned:
		p.Text = strconv.AppendUint(p.Text, p.unsigned(), 10)
	case formFloat32, formFloat64:
		p.Float(p.float(n.form))
	case formComplex:
		re, bits := p.float(n.parts[0].form)
		im, _ := p.float(n.parts[0].form)
		p.Tagged("$text", strconv.FormatComplex(complex(re, im), 'g', -1, 2*bits))
	case formString:
		p.String(string(p.take(p.unsigned())))
	case formTime:
		m := p.moment()
		p.Tagged("$text", valuejson.TimeText(reflect.ValueOf(m)))
	case formChannel:
		if object := p.unsigned(); object != 0 {
			p.ChannelNumber(object)
		} else {
			p.Raw("null")
		}
	case formNil:
		p.Raw("null")
	case formArray:
		p.Raw("[")
		for i := uint64(0); i < n.length && p.err == nil; i++ {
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
		p.fail(errMalformed)
	}
}

func (p *printer) float(f form) (value float64, bits int) {
	if f == formFloat32 {
		return float64(math.Float32frombits(uint32(p.fixed(4)))), 32
	}
	return math.Float64frombits(p.fixed(8)), 64
}
