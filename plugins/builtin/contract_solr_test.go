//go:build unix

package builtin_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/component/componenttest"
	"github.com/millrace/millrace/plugins/clients/solr/solrtest"
	"github.com/millrace/millrace/sdk/settings"
)

func toSolr(t *testing.T, folder string, setup *component.Setup) componenttest.Destination {
	server := solrtest.New(t)
	server.Start()
	solrtest.AllowMorphlines(t, setup)
	file := filepath.Join(folder, "morphline.conf")
	must(t, os.WriteFile(file, []byte(`SOLR_LOCATOR : { collection : events, batchSize : 7 }
		morphlines : [{ commands : [{ readClob {} }
			{ sanitizeUnknownSolrFields { solrLocator : ${SOLR_LOCATOR} } }
			{ loadSolr { solrLocator : ${SOLR_LOCATOR} } }] }]`), 0o600))
	return componenttest.Destination{
		Values: settings.Values{"morphlineFile": file, "morphlineVariable.SOLR_LOCATOR.solrUrl": server.URL, "connectTimeout": "60000"},
		Read: func() (bodies []string) {
			for _, update := range server.Updates() {
				var add struct{ Doc struct{ Message string } }
				must(t, json.Unmarshal([]byte(strings.TrimPrefix(update, "add ")), &add))
				bodies = append(bodies, add.Doc.Message)
			}
			return bodies
		},
		Break: func() (mend func()) { return server.Break(http.StatusServiceUnavailable, "") },
	}
}
