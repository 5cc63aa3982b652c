// Package solr holds the commands that prepare records for Solr and load them. They reach no
// server: the host has put a service in the place of each solrLocator, which knows the schema
// and takes the updates.
package solr

import "github.com/millrace/millrace/plugins/morphline/engine"

// ServiceKey is the option that names a command's service.
const ServiceKey = "solrLocator"

// A request to a service begins with one of these.
const (
	// Add is followed by a document as a JSON object. A field with several values repeats its name.
	Add = 'a'
	// DeleteID and DeleteQuery are followed by a JSON string.
	DeleteID    = 'i'
	DeleteQuery = 'q'
	// AskKey is answered with the name of the unique key, which may be empty.
	AskKey = 'k'
	// AskFields is followed by names, each behind its length as a uvarint. The answer has a byte
	// for each, which is 1 if the schema has such a field.
	AskFields = 'f'
)

// The fields that tell loadSolr what to do with a record.
const (
	OrderPrefix        = "_loadSolr_"
	DeleteIDField      = OrderPrefix + "deleteById"
	DeleteQueryField   = OrderPrefix + "deleteByQuery"
	childDocumentField = OrderPrefix + "childDocuments"
)

// LoadName is the name of the command that sends updates. The others ask about the schema.
const LoadName = "loadSolr"

// Commands returns the family's commands.
func Commands() []engine.Declaration {
	return []engine.Declaration{
		engine.Declare(LoadName, buildLoad),
		engine.Declare("sanitizeUnknownSolrFields", buildSanitize),
		engine.Declare("generateSolrSequenceKey", buildSequenceKey),
		engine.Declare("sanitizeUniqueSolrKey", buildSequenceKey),
	}
}

type locator struct {
	Service string `key:"solrLocator" required:"true"`
}

type orders struct{ deleteID, deleteQuery, children engine.Field }

func ordersOf(s *engine.Setup) orders {
	return orders{s.Field(DeleteIDField), s.Field(DeleteQueryField), s.Field(childDocumentField)}
}
