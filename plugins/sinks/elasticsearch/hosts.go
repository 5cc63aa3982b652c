package elasticsearch

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/plugins/clients/tlsconfig"
	"github.com/millrace/millrace/sdk/settings"
)

const (
	hostsKey = "hostNames"
	httpPort = "9200"
	// transportPort is where Flume spoke the binary protocol, which only nodes speak now.
	transportPort = "9300"
)

// clusterConfig says where the cluster is, and how to log in.
type clusterConfig struct {
	Hosts          []string      `key:"hostNames" required:"true" help:"The nodes, each as host, host:port or a URL. A bare host has port 9200, and port 9300 becomes 9200."`
	Username       string        `key:"username" help:"User for basic authentication."`
	Password       string        `key:"password" secret:"true" help:"The user's password."`
	APIKey         string        `key:"apiKey" secret:"true" help:"An API key of Elasticsearch, encoded or as id:key, in place of a user."`
	ConnectTimeout time.Duration `key:"connectTimeout" default:"5000" min:"1" unit:"ms" help:"How long connecting to a node may take, and then a TLS handshake."`
	RequestTimeout time.Duration `key:"requestTimeout" default:"60000" min:"1" unit:"ms" help:"How long a bulk request may take in all."`
	SSL            bool          `key:"ssl" help:"Use TLS with every node, as https:// does with one."`
	tlsconfig.Client
}

func newCluster(c *clusterConfig, setup *component.Setup) (*cluster, error) {
	hosts, hostsErr := c.parseHosts(setup)
	authorization, loginErr := c.authorization()
	if err := errors.Join(hostsErr, loginErr); err != nil {
		return nil, err
	}
	// The cluster is to give up on a missing shard first, and so tell which documents it stored.
	query := fmt.Sprintf("?filter_path=items.*.status,items.*.error&timeout=%dms", c.RequestTimeout.Milliseconds()/2)
	built := &cluster{authorization: authorization, timeout: c.RequestTimeout, log: setup.Log}
	var connector *tlsconfig.Connector
	for _, host := range hosts {
		transport := &http.Transport{
			Proxy:                 http.ProxyFromEnvironment,
			DialContext:           (&net.Dialer{Timeout: c.ConnectTimeout}).DialContext,
			TLSHandshakeTimeout:   c.ConnectTimeout,
			ExpectContinueTimeout: time.Second,
			IdleConnTimeout:       30 * time.Second,
			DisableCompression:    true,
		}
		if host.Scheme == "https" {
			if connector == nil {
				var err error
				if connector, err = c.Load(setup); err != nil {
					return nil, err
				}
			}
			transport.TLSClientConfig = connector.For(host.Hostname())
		} else if c.SSL || c.Keystore != "" || c.Truststore != "" {
			return nil, settings.Errorf(hostsKey, "%s would be reached without TLS, though ssl, keystore or truststore is set; write https://%[1]s", host.Host)
		} else if authorization != "" && host.Hostname() != "localhost" && !net.ParseIP(host.Hostname()).IsLoopback() {
			setup.Warn(hostsKey, "the login goes to %s unencrypted; write https://%[1]s", host.Host)
		}
		built.nodes = append(built.nodes, &node{address: host.Scheme + "://" + host.Host, bulkURL: host.JoinPath("_bulk").String() + query, transport: transport})
	}
	return built, nil
}

func (c *clusterConfig) parseHosts(advisor component.Advisor) (hosts []*url.URL, err error) {
	if strings.Contains(strings.Join(c.Hosts, ""), "@") {
		return nil, settings.Errorf(hostsKey, "must not hold a login; set username and password")
	}
	for _, text := range c.Hosts {
		host, isValid := c.parseHost(text)
		if !isValid {
			return nil, settings.Errorf(hostsKey, "%q is not a host, host:port, [IPv6]:port or a URL such as https://example.com:9200", text)
		}
		if host.Port() == transportPort {
			host.Host = net.JoinHostPort(host.Hostname(), httpPort)
			advisor.Warn(hostsKey, "%s is the port of the transport protocol, and this sink speaks HTTP, so it uses %s", transportPort, host.Host)
		}
		hosts = append(hosts, host)
	}
	return hosts, nil
}

// parseHost leaves a URL without a port at its scheme's, which is where hosted clusters are.
func (c *clusterConfig) parseHost(text string) (host *url.URL, isValid bool) {
	isBare := !strings.Contains(text, "://")
	if isBare && c.SSL {
		text = "https://" + text
	} else if isBare {
		text = "http://" + text
	}
	host, err := url.Parse(text)
	if err != nil || host.Scheme != "http" && host.Scheme != "https" || host.Hostname() == "" || strings.ContainsAny(text, "?#") {
		return nil, false
	}
	if host.Port() != "" {
		port, err := strconv.ParseUint(host.Port(), 10, 16)
		return host, err == nil && port > 0
	}
	if isBare {
		host.Host = net.JoinHostPort(host.Hostname(), httpPort)
	}
	return host, true
}

// authorization returns the header's value, which is empty without a login.
func (c *clusterConfig) authorization() (string, error) {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	key := strings.TrimSpace(c.APIKey)
	switch {
	case key != "" && c.Username+c.Password != "":
		return "", settings.Errorf("apiKey", "is set beside username or password; keep one login")
	case strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }):
		return "", settings.Errorf("apiKey", "must be the key alone, encoded or as id:key")
	case strings.Contains(key, ":"):
		return "ApiKey " + encode(key), nil
	case key != "":
		return "ApiKey " + key, nil
	case c.Username == "" && c.Password == "":
		return "", nil
	case c.Username == "":
		return "", settings.Errorf("password", "needs a username")
	case c.Password == "":
		return "", settings.Errorf("username", "needs a password")
	case strings.Contains(c.Username, ":"):
		return "", settings.Errorf("username", "cannot hold a colon")
	}
	return "Basic " + encode(c.Username+":"+c.Password), nil
}
