package config

import (
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/core/status"
	"github.com/millrace/millrace/sdk/settings"
)

func TestTheEffectiveConfigurationHasNoSecret(t *testing.T) {
	variables := environment(map[string]string{"DB_PASS": "hunter2", "API_KEY": "hunter2", "FOLDER": "logs", "CHAINED": "x${env:DB_PASS}"})
	for line, want := range map[string]string{
		"pin = 1234":                                      "<secret>",
		"kafka.ssl.key.password = hunter2":                "<secret>",
		"undeclaredToken = hunter2":                       "<secret>",
		"value = mysql -p${env:DB_PASS}":                  "<secret>",
		"value = ${env:API_KEY}":                          "<secret>",
		"value = ${env:CHAINED}":                          "<secret>",
		"value = http://app:hunter2@host/path":            "http://<secret>@host/path",
		"value = s3a://key:hun/ter2@bucket/path":          "s3a://<secret>@bucket/path",
		"value = https://host/?a=1&token=hunter2&b=2":     "https://host/?a=1&token=<secret>&b=2",
		"value = tool --password hunter2 file":            "tool --password <secret> file",
		"value = curl -H Authorization: Bearer hunter2":   "curl -H Authorization: <secret>",
		`kafka.sasl.jaas.config = M password="hun ter2";`: "M password=<secret>;",
		"value = /var/${env:FOLDER}/%Y":                   "/var/logs/%Y",
		"key = datacenter":                                "datacenter",
		"kafka.ssl.keystore.location = /etc/k.jks":        "/etc/k.jks",
	} {
		file, _ := loadText("f.conf", wired+"a1.sinks.k1."+line, Options{LookupEnv: variables})
		section := file.Agent("").Sinks[0]
		section.Resolve(someKeys, Open)
		key, _, _ := strings.Cut(line, " ")
		if got := section.Effective().Settings; !slices.Contains(got, status.Setting{Key: key, Value: want}) {
			t.Errorf("%s gives %v, want %s", line, got, want)
		}
	}
}

func TestTheEffectiveConfigurationHasDefaultsAndNothingIdle(t *testing.T) {
	agent, _ := loadAgent(t, "f.conf", wired+"a1.sinks.k1.threads = 4\na1.sinks.k1.unknown = 1\n")
	agent.Sinks[0].Resolve(settings.KeysOf[struct {
		Roll    int               `key:"roll" default:"30"`
		Threads settings.NoEffect `key:"threads" help:"There is no pool of threads."`
	}](), Lenient)
	want := []status.Setting{{Key: "channel", Value: "c1"}, {Key: "roll", Value: "30", Default: true}, {Key: "type", Value: "hdfs"}}
	if got := agent.Sinks[0].Effective(); got.Path != "a1.sinks.k1" || !slices.Equal(got.Settings, want) {
		t.Errorf("got %v", got)
	}
}
