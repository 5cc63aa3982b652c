package solr

import (
	"strconv"
	"time"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/plugins/clients/solr"
	"github.com/millrace/millrace/plugins/clients/tlsconfig"
	"github.com/millrace/millrace/sdk/settings"
)

const flumePackage = "org.apache.flume.sink.solr.morphline."

type config struct {
	File       string            `key:"morphlineFile" required:"true" help:"The morphline file, in HOCON. Its solrLocator says where Solr is."`
	ID         string            `key:"morphlineId" help:"Which of the file's morphlines to run: the first unless set."`
	Variables  map[string]string `key:"morphlineVariable.*" secret:"true" help:"Overrides the value at a path of the morphline file."`
	Production bool              `key:"isProductionMode" default:"false" help:"Makes onError = drop the default."`
	OnError    string            `key:"onError" choices:"deadletter,drop" help:"What becomes of an event that the morphline fails on. One that Solr refuses is always a dead letter."`
	Timeout    int64             `key:"sandbox.timeout" unit:"ms" min:"1" help:"How long the morphline may take for one event: 10000 unless set, and 5000 more for each MB."`
	Memory     int64             `key:"sandbox.memory" unit:"MiB" min:"1" max:"4095" help:"The morphline's memory: 2048 unless set."`
	Handler    handler           `key:"handlerClass" help:"Only Flume's own, which runs the morphline."`

	Commit         solr.Commit   `key:"commit" default:"durable" choices:"durable,visible,none" help:"What Solr does before it answers: sync the index, also show it to searches, or only write its update log."`
	Username       string        `key:"username" help:"The user for basic authentication."`
	Password       string        `key:"password" secret:"true" help:"The user's password."`
	ConnectTimeout time.Duration `key:"connectTimeout" default:"5000" min:"1" unit:"ms" help:"How long connecting may take."`
	RequestTimeout time.Duration `key:"requestTimeout" default:"120000" min:"1" unit:"ms" help:"How long one request may take, with its commit."`
	tlsconfig.Client

	BatchSize         settings.Hint     `key:"batchSize" help:"The sink takes all that is waiting. The solrLocator's batchSize bounds a request."`
	BatchDuration     settings.Hint     `key:"batchDurationMillis" help:"The sink never waits for a batch to fill."`
	IgnoreRecoverable settings.NoEffect `key:"isIgnoringRecoverableExceptions" help:"An outage is always retried."`
	Recoverable       settings.NoEffect `key:"recoverableExceptionClasses" help:"Solr's answer tells an outage from a refused document."`
}

type handler string

func (handler) Choices() []settings.Choice {
	return []settings.Choice{{Name: "morphline", Aliases: []string{flumePackage + "MorphlineHandlerImpl"}}}
}

func (c *config) dropsFailures() bool { return c.OnError == "drop" || c.OnError == "" && c.Production }

// morphlineValues are the settings that the morphline would have as an interceptor.
func (c *config) morphlineValues() settings.Values {
	values := settings.Values{"morphlineFile": c.File}
	if c.ID != "" {
		values["morphlineId"] = c.ID
	}
	for path, value := range c.Variables {
		values["morphlineVariable."+path] = value
	}
	for key, limit := range map[string]int64{"sandbox.timeout": c.Timeout, "sandbox.memory": c.Memory} {
		if limit > 0 {
			values[key] = strconv.FormatInt(limit, 10)
		}
	}
	return values
}

func (c *config) clientOptions(setup *component.Setup) (solr.Options, error) {
	if (c.Username == "") != (c.Password == "") {
		return solr.Options{}, settings.Errorf("username", "and password must be set together")
	}
	connector, err := c.Load(setup)
	if err != nil {
		return solr.Options{}, err
	}
	return solr.Options{
		Username: c.Username, Password: c.Password, ConnectTimeout: c.ConnectTimeout, RequestTimeout: c.RequestTimeout,
		TLS: connector.For, RequireTLS: c.Keystore != "" || c.Truststore != "", Log: setup.Log,
	}, nil
}
