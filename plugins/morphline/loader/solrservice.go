package loader

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/transform"
	"github.com/millrace/millrace/core/transform/host"
	"github.com/millrace/millrace/plugins/clients/solr"
	commands "github.com/millrace/millrace/plugins/morphline/commands/solr"
)

var errSolrRequest = errors.New("the request is malformed")

// solrService answers one Solr command. It has either update or schema.
type solrService struct {
	locator solr.Locator

	update func(opening string, value []byte) error
	// Data can name fields, as the first line of a CSV file does. That alone must not delete.
	deletesIDs, deletesQueries bool

	// schema gives nil where none is to be had.
	schema   func() *solr.Schema
	fromFile *solr.Schema
}

func (s *solrService) Open(*component.Setup) host.Session { return s }

func (s *solrService) Close() {}

func (s *solrService) Same(running transform.Service) bool {
	other, isSolr := running.(*solrService)
	return isSolr && s.locator == other.locator && s.fromFile.Equal(other.fromFile)
}

func (s *solrService) Call(dst, request []byte) ([]byte, error) {
	switch {
	case len(request) == 0:
		return dst, errSolrRequest
	case s.update != nil:
		return dst, s.load(request[0], request[1:])
	}
	switch schema := s.schema(); {
	case request[0] == commands.AskFields:
		return appendKnown(dst, schema, request[1:])
	case request[0] != commands.AskKey:
		return dst, errSolrRequest
	case schema == nil:
		return append(dst, "id"...), nil
	default:
		return append(dst, schema.UniqueKey...), nil
	}
}

func (s *solrService) load(kind byte, value []byte) error {
	const unnamed = "the record has %s, which deletes only in a morphline that names that field"
	switch {
	case !json.Valid(value):
		return errSolrRequest
	case kind == commands.Add:
		return s.update(`"add":{"doc":`, value)
	case kind == commands.DeleteID && s.deletesIDs:
		return s.update(`"delete":{"id":`, value)
	case kind == commands.DeleteQuery && s.deletesQueries:
		return s.update(`"delete":{"query":`, value)
	case kind == commands.DeleteID:
		return fmt.Errorf(unnamed, commands.DeleteIDField)
	}
	return fmt.Errorf(unnamed, commands.DeleteQueryField)
}

func appendKnown(dst []byte, schema *solr.Schema, names []byte) ([]byte, error) {
	for len(names) > 0 {
		size, start := binary.Uvarint(names)
		if start <= 0 || size > uint64(len(names)-start) {
			return dst, errSolrRequest
		}
		end := start + int(size)
		if schema == nil || schema.Has(names[start:end]) {
			dst = append(dst, 1)
		} else {
			dst = append(dst, 0)
		}
		names = names[end:]
	}
	return dst, nil
}
