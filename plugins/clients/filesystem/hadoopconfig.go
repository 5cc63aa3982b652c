package filesystem

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/millrace/millrace/plugins/clients/s3"
)

const (
	rpcProtection      = "hadoop.rpc.protection"
	transferProtection = "dfs.data.transfer.protection"
)

// hadoopConfig is core-site.xml and hdfs-site.xml from one folder, or nothing.
type hadoopConfig struct {
	folder     string
	values     hadoopconf.HadoopConf
	properties map[string]string
}

// loadHadoopConfig takes the first folder that has Hadoop's files. The agent's own comes
// first, as it does on Flume's class path.
func loadHadoopConfig(properties map[string]string) (*hadoopConfig, error) {
	folders := []string{properties["flume.conf.dir"], os.Getenv("HADOOP_CONF_DIR")}
	if home := os.Getenv("HADOOP_HOME"); home != "" {
		folders = append(folders, filepath.Join(home, "etc", "hadoop"), filepath.Join(home, "conf"))
	}
	conf := &hadoopConfig{values: hadoopconf.HadoopConf{}, properties: properties}
	for _, folder := range folders {
		if folder == "" {
			continue
		}
		raw, err := hadoopconf.Load(folder)
		if err != nil {
			return nil, fmt.Errorf("reading Hadoop's configuration: %w", err)
		}
		if raw != nil {
			conf.folder = folder
			conf.take(raw)
			break
		}
	}
	return conf, nil
}

// ReadSiteFile reads a file in the format of Hadoop's configuration, such as hive-site.xml.
func (a Access) ReadSiteFile(name string) (map[string]string, error) {
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	var site struct {
		Properties []struct {
			Name  string `xml:"name"`
			Value string `xml:"value"`
		} `xml:"property"`
	}
	if err := xml.Unmarshal(text, &site); err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	raw := hadoopconf.HadoopConf{}
	for _, property := range site.Properties {
		raw[property.Name] = property.Value
	}
	conf := &hadoopConfig{values: hadoopconf.HadoopConf{}, properties: a.Properties}
	conf.take(raw)
	return conf.values, nil
}

// User is the name under which a server without Kerberos is asked.
func (a Access) User() (string, error) {
	return (&hadoopConfig{properties: a.Properties}).userName(a.Kerberos)
}

var variablePattern = regexp.MustCompile(`\$\{[^}$ ]+\}`)

// take trims the values and expands ${name} and ${env.NAME}, which the HDFS client does not.
func (c *hadoopConfig) take(raw hadoopconf.HadoopConf) {
	const maxRounds, maxSize = 20, 1 << 16 // A value may name itself.
	trimmed := map[string]string{}
	for name, value := range raw {
		trimmed[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	lookUp := func(variable string) string {
		name := variable[2 : len(variable)-1]
		if name, isEnv := strings.CutPrefix(name, "env."); isEnv {
			name, fallback, _ := strings.Cut(name, ":-")
			return cmp.Or(os.Getenv(name), fallback, variable)
		}
		return cmp.Or(c.properties[name], trimmed[name], variable)
	}
	for name, value := range trimmed {
		for round := 0; round < maxRounds && len(value) < maxSize && strings.Contains(value, "${"); round++ {
			value = variablePattern.ReplaceAllStringFunc(value, lookUp)
		}
		c.values[name] = value
	}
	// The client would pass over a level that follows a space.
	c.values[transferProtection] = strings.Join(c.list(transferProtection), ",")
}

// lookUp lets the agent's -D arguments override the files.
func (c *hadoopConfig) lookUp(name string) string { return cmp.Or(c.properties[name], c.values[name]) }

func (c *hadoopConfig) defaultFSText() string {
	return cmp.Or(c.values["fs.defaultFS"], c.values["fs.default.name"])
}

func (c *hadoopConfig) defaultFS() location {
	text := cmp.Or(s3.Redact(c.defaultFSText()), "file:///")
	if !strings.Contains(text, "/") {
		text = "hdfs://" + text // The old form, HOST:PORT.
	}
	at := parseLocation(text)
	at.scheme = cmp.Or(at.scheme, "file")
	return at
}

func (c *hadoopConfig) describeDefaultFS() string {
	switch {
	case c.folder == "":
		return "there is no Hadoop configuration in the -c folder, HADOOP_CONF_DIR or HADOOP_HOME"
	case c.defaultFSText() == "":
		return "fs.defaultFS is not set in " + c.folder
	}
	return "fs.defaultFS is " + s3.Redact(c.defaultFSText()) + " in " + c.folder
}

// cluster returns all that is known of a cluster but its namenodes.
func (c *hadoopConfig) cluster(access Access) (*cluster, error) {
	options := hdfs.ClientOptionsFromConf(c.values)
	if err := cmp.Or(c.checkSecurity(options, access), c.checkProtection(rpcProtection), c.checkProtection(transferProtection)); err != nil {
		return nil, err
	}
	var err error
	if options.User, err = c.userName(access.Kerberos); err != nil {
		return nil, err
	}
	replication, err := c.number("dfs.replication", "0", 10)
	if err != nil {
		return nil, err
	}
	blockSize, err := c.number("dfs.blocksize", "0", 10)
	if err != nil {
		return nil, err
	}
	umask, err := c.number("fs.permissions.umask-mode", "022", 8)
	if err != nil {
		return nil, err
	}
	return &cluster{
		options: options, timeout: access.Timeout, kerberos: access.Kerberos, kerberosKeys: access.kerberosKeys(),
		replication: int(replication), blockSize: blockSize, umask: fs.FileMode(umask),
		datanodes: datanodes{byHostname: options.UseDatanodeHostname, dead: map[string]time.Time{}},
	}, nil
}

func (c *hadoopConfig) checkSecurity(options hdfs.ClientOptions, access Access) error {
	switch kerberos := access.Kerberos; {
	case kerberos == nil && options.KerberosClient != nil:
		return fmt.Errorf("hadoop.security.authentication is kerberos in %s; set %s, since tickets from kinit are not used", c.folder, access.kerberosKeys())
	case kerberos != nil && c.folder == "":
		return errors.New("with Kerberos the cluster's core-site.xml and hdfs-site.xml are needed; put them in the -c folder or HADOOP_CONF_DIR")
	case kerberos != nil && options.KerberosServicePrincipleName == "":
		return fmt.Errorf("with Kerberos the namenode's principal is needed; set dfs.namenode.kerberos.principal in %s", c.folder)
	}
	return nil
}

var protectionLevels = []string{"authentication", "integrity", "privacy"}

func (c *hadoopConfig) list(name string) []string {
	return strings.Fields(strings.ReplaceAll(strings.ToLower(c.values[name]), ",", " "))
}

// checkProtection refuses a level that the client would pass over.
func (c *hadoopConfig) checkProtection(name string) error {
	for _, level := range c.list(name) {
		if !slices.Contains(protectionLevels, level) {
			return fmt.Errorf("%s in %s must be authentication, integrity or privacy, not %q", name, c.folder, level)
		}
	}
	return nil
}

// caveat says where the client does less than the configuration demands.
func (c *hadoopConfig) caveat(kerberos *Kerberos) string {
	levels := c.list(rpcProtection)
	if kerberos == nil || len(levels) == 0 || slices.Contains(levels, "authentication") {
		return ""
	}
	return rpcProtection + " in " + c.folder + " covers only the namenode's answers; " +
		"Millrace's requests, which hold paths but no events or secrets, are neither signed nor encrypted"
}

// userName is what a relative path starts from. Under Kerberos it follows Hadoop's default rule.
func (c *hadoopConfig) userName(kerberos *Kerberos) (string, error) {
	if kerberos != nil {
		name, _, _ := strings.Cut(kerberos.user, "/")
		return name, nil
	}
	if name := cmp.Or(os.Getenv("HADOOP_USER_NAME"), c.properties["HADOOP_USER_NAME"]); name != "" {
		return name, nil
	}
	current, err := user.Current()
	if err != nil {
		return "", fmt.Errorf("the user to write to HDFS as is unknown; set HADOOP_USER_NAME: %w", err)
	}
	return filepath.Base(current.Username), nil // Windows puts the domain first.
}

// number reads a value that may end in k, m or g.
func (c *hadoopConfig) number(name, fallback string, base int) (int64, error) {
	text := strings.ToLower(cmp.Or(c.values[name], fallback))
	shift := 10 * (strings.IndexByte("kmg", text[len(text)-1]) + 1)
	if shift > 0 {
		text = text[:len(text)-1]
	}
	n, err := strconv.ParseUint(text, base, 33)
	if err != nil {
		return 0, fmt.Errorf("%s in %s must be a number, not %q", name, c.folder, c.values[name])
	}
	return int64(n) << shift, nil
}
