package solr

import (
	"encoding/binary"
	"strings"

	"github.com/millrace/millrace/plugins/morphline/engine"
)

type sanitizeOptions struct {
	locator
	RenameToPrefix string `key:"renameToPrefix"`
}

func buildSanitize(o *sanitizeOptions, s *engine.Setup) (engine.Func, error) {
	prefix, orders := strings.TrimSpace(o.RenameToPrefix), ordersOf(s)
	var request, renamed []byte
	return func(r *engine.Record) *engine.Failure {
		request = append(request[:0], AskFields)
		for i := range r.Len() {
			name := r.Name(r.FieldAt(i))
			request = append(binary.AppendUvarint(request, uint64(len(name))), name...)
		}
		known, err := s.Call(o.Service, request)
		if err != nil {
			return s.Exceptionf("%v", err)
		}
		before := r.Copy()
		r.Truncate(0)
		for i := range before.Len() {
			switch field := before.FieldAt(i); {
			case known[i] == 1, field == orders.deleteID, field == orders.deleteQuery, field == orders.children:
				r.Add(field, before.At(i))
			case prefix != "":
				renamed = append(append(renamed[:0], prefix...), r.Name(field)...)
				r.Add(r.Field(renamed), before.At(i))
			}
		}
		return s.Child(r)
	}, nil
}
