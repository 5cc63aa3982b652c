package solr

import (
	"encoding/base64"

	"github.com/millrace/millrace/plugins/morphline/engine"
)

type loadOptions struct {
	locator
	Boosts *engine.Node `key:"boosts"`
}

type load struct {
	*engine.Setup
	orders
	service       string
	request, text []byte
}

func buildLoad(o *loadOptions, s *engine.Setup) (engine.Func, error) {
	if o.Boosts != nil && len(o.Boosts.Children) > 0 {
		s.Warn("boosts", "boosts have no effect, since Solr dropped them in version 7; boost in the query")
	}
	return (&load{Setup: s, orders: ordersOf(s), service: o.Service}).run, nil
}

func (l *load) run(r *engine.Record) *engine.Failure {
	var failure *engine.Failure
	switch {
	case r.Find(l.deleteID, 0) >= 0 || r.Find(l.deleteQuery, 0) >= 0:
		if failure = l.remove(r, DeleteID, l.deleteID); failure == nil {
			failure = l.remove(r, DeleteQuery, l.deleteQuery)
		}
	case r.Find(l.children, 0) >= 0:
		failure = l.Exceptionf("%s is not supported; load each child as a document of its own", childDocumentField)
	default:
		l.request = append(l.request[:0], Add, '{')
		for i := range r.Len() {
			l.appendField(r.Name(r.FieldAt(i)), r.At(i))
		}
		l.request = append(l.request, '}')
		failure = l.send()
	}
	if failure != nil {
		return failure
	}
	return l.Child(r)
}

func (l *load) remove(r *engine.Record, kind byte, field engine.Field) *engine.Failure {
	for i := r.Find(field, 0); i >= 0; i = r.Find(field, i+1) {
		if r.At(i).Kind() == engine.KindNull {
			return l.Exceptionf("%s is null", r.Name(field))
		}
		l.request = engine.AppendJSONString(append(l.request[:0], kind), r.Text(r.At(i)))
		if failure := l.send(); failure != nil {
			return failure
		}
	}
	return nil
}

func (l *load) send() *engine.Failure {
	if _, err := l.Call(l.service, l.request); err != nil {
		return l.Exceptionf("%v", err)
	}
	return nil
}

func (l *load) appendField(name string, value engine.Value) {
	if value.Kind() == engine.KindNull {
		return
	}
	if value.Kind() == engine.KindObject {
		if list, isList := value.Object().(*engine.List); isList {
			for _, item := range list.Items {
				l.appendField(name, item)
			}
			return
		}
	}
	if len(l.request) > len("a{") {
		l.request = append(l.request, ',')
	}
	l.text = append(l.text[:0], name...)
	l.request = append(engine.AppendJSONString(l.request, l.text), ':')
	switch value.Kind() {
	case engine.KindBytes:
		l.request = append(base64.StdEncoding.AppendEncode(append(l.request, '"'), value.Bytes()), '"')
	case engine.KindObject:
		// Solr would take a JSON object for an atomic update or a child document.
		l.text = value.AppendString(l.text[:0])
		l.request = engine.AppendJSONString(l.request, l.text)
	default:
		l.request = value.AppendJSON(l.request)
	}
}
