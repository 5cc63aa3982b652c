package solr

import (
	"math/rand/v2"
	"strconv"

	"github.com/millrace/millrace/plugins/morphline/engine"
)

type sequenceKeyOptions struct {
	locator
	BaseIDField      engine.Field `key:"baseIdField" default:"base_id"`
	PreserveExisting bool         `key:"preserveExisting" default:"true"`
	IDPrefix         string       `key:"idPrefix"`
}

func buildSequenceKey(o *sequenceKeyOptions, s *engine.Setup) (engine.Func, error) {
	noBase := s.Exceptionf("the record has no %s to make a key of; give each event one, as the uuid interceptor does with headerName = %[1]s", s.FieldName(o.BaseIDField))
	request := []byte{AskKey}
	var event, count uint64
	return func(r *engine.Record) *engine.Failure {
		if r.Event() != event {
			event, count = r.Event(), 0
		}
		number := count
		count++
		name, err := s.Call(o.Service, request)
		if err != nil {
			return s.Exceptionf("%v", err)
		}
		if len(name) == 0 {
			return s.Child(r)
		}
		field := r.Field(name)
		key, exists := r.First(field)
		if !exists || !o.PreserveExisting {
			base, _ := r.First(o.BaseIDField)
			if base.Kind() == engine.KindNull {
				return noBase
			}
			key = engine.String(r.Keep(strconv.AppendUint(append(base.AppendString(r.Buffer()), '#'), number, 10)))
			r.Set(field, key)
		}
		if o.IDPrefix != "" {
			r.Set(field, engine.String(r.Keep(key.AppendString(appendPrefix(r.Buffer(), o.IDPrefix)))))
		}
		return s.Child(r)
	}, nil
}

func appendPrefix(dst []byte, prefix string) []byte {
	if prefix == "random" {
		return append(strconv.AppendInt(dst, int64(rand.Int32()), 10), '#')
	}
	return append(dst, prefix...)
}
