package config

import (
	"slices"
	"testing"

	"github.com/millrace/millrace/core/status"
	"github.com/millrace/millrace/sdk/settings"
)

func TestATextThatIsCutShowsNoPartOfASecret(t *testing.T) {
	var secrets Secrets
	for _, secret := range []string{"hunter2", "hunter2-and-more", "2nd-secret"} {
		secrets.add(secret)
	}
	for text, want := range map[string]string{
		"plain text.":        "plain text.",
		"a hunte":            "a ",
		"hunter2 and h":      "<secret> and ",
		"a hunter2-and-mo":   "a ",
		"a hunter2nd":        "a ",
		"a hunter2-and-more": "a <secret>",
	} {
		if got := secrets.HideStart(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestAPasswordOfTheFileIsHiddenWhereverItTurnsUp(t *testing.T) {
	keys := settings.KeysOf[struct {
		Password string            `key:"password" secret:"true"`
		Servers  string            `key:"servers" secret:"true"`
		Kafka    map[string]string `key:"kafka.*" secret:"true"`
		Mapping  map[string]string `key:"mapping.*"`
	}]()
	variables := environment(map[string]string{"DB_PASS": "hunter/2", "PWD": "hunter/2"})
	for _, c := range []struct{ line, text, want string }{
		{"password = hunter/2", "hunter/2", hidden},
		{"servers = nats://a:4222,nats://app:hunter%2F2@b:4222", "hunter/2", hidden},
		{`kafka.sasl.jaas.config = M required password="hunter/2";`, "hunter/2", hidden},
		{"moduleToken = hunter/2", "hunter/2", hidden},
		{"command = mysql -p${env:DB_PASS}", "hunter/2", hidden},
		{"folder = ${env:PWD}", "hunter/2", "hunter/2"},
		{"servers = nats://a:4222", "nats://a:4222", "nats://a:4222"},
		{"kafka.client.id = collector", "collector", "collector"},
		{"mapping.token = channel1", "channel1", "channel1"},
		{"password = ${env:UNSET}", "${env:UNSET}", "${env:UNSET}"},
		{"password = 1234", "1234", "1234"},
		{"password = elastic", "elastic", "elastic"},
	} {
		file, _ := loadText("f.conf", wired+"a1.sinks.k1.note = was "+c.text+"\na1.sinks.k1."+c.line, Options{LookupEnv: variables})
		agent := file.Agent("")
		agent.Sinks[0].Resolve(keys, Open)
		shown := agent.Sinks[0].Effective().Settings
		if got := agent.Secrets.Hide(c.text); got != c.want || !slices.Contains(shown, status.Setting{Key: "note", Value: "was " + c.want}) {
			t.Errorf("with %s, a message has %q and the settings are %v; want %q", c.line, got, shown, c.want)
		}
	}
}
