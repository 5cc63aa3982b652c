package filesystem

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/millrace/millrace/core/disk"
	"github.com/millrace/millrace/plugins/clients/s3"
)

const defaultNamenodePort = "8020"

// A scheme has two letters or more, so that C:/data has none. Hadoop ignores a user before the host.
var locationPattern = regexp.MustCompile(`(?s)^(?:([A-Za-z][A-Za-z0-9+.-]+):(?://(?:[^/]*@)?([^/]*))?)?(.*)$`)

// location is a path as Hadoop reads it: a URL in which nothing is percent-encoded.
type location struct{ scheme, authority, name string }

func parseLocation(text string) location {
	match := locationPattern.FindStringSubmatch(text)
	return location{strings.ToLower(match[1]), match[2], match[3]}
}

// HasScheme reports whether a Hadoop path names its file system.
func HasScheme(text string) bool { return parseLocation(text).scheme != "" }

// Access is what it takes to reach a file system, besides its path.
type Access struct {
	Disk disk.Disk
	// Properties are the agent's -D arguments.
	Properties map[string]string
	// Timeout is for each operation. Zero means none.
	Timeout time.Duration
	// Kerberos may be nil.
	Kerberos *Kerberos
	// KerberosKeys is what errors call the settings of Kerberos, if they are not the hdfs sink's.
	KerberosKeys string
	// S3Keys were cut from a path, and serve for all paths in its bucket.
	S3Keys s3.Keys
}

func (a Access) kerberosKeys() string {
	return cmp.Or(a.KerberosKeys, "hdfs.kerberosPrincipal and hdfs.kerberosKeytab")
}

// Revisit finds the file system that had this Address.
func (a Access) Revisit(address string) (*FileSystem, error) {
	if address == "" {
		return Local(a.Disk, a.Timeout), nil
	}
	system, _, err := a.Locate(address + "/")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address, err)
	}
	return system, nil
}

// Locate finds the file system of a Hadoop path, and the absolute name there. A path
// without a scheme is on fs.defaultFS, or else on the local disk. It reads Hadoop's
// configuration but does not connect.
func (a Access) Locate(text string) (*FileSystem, string, error) {
	keys, text := s3.CutKeys(text)
	keys = cmp.Or(keys, a.S3Keys)
	at := parseLocation(text)
	if at.scheme == "file" {
		return a.locateLocal(at, "")
	}
	conf, err := loadHadoopConfig(a.Properties)
	if err != nil {
		return nil, "", err
	}
	origin := ""
	if at.scheme == "" || at.scheme == "hdfs" && at.authority == "" {
		defaultFS := conf.defaultFS()
		origin = conf.describeDefaultFS()
		if at.scheme == "hdfs" && defaultFS.scheme != "hdfs" {
			return nil, "", fmt.Errorf("names no namenode, and %s; write hdfs://HOST:PORT%s", origin, at.name)
		}
		at.scheme, at.authority = defaultFS.scheme, defaultFS.authority
		defaultKeys, _ := s3.CutKeys(conf.defaultFSText())
		keys = cmp.Or(defaultKeys, keys)
	}
	switch {
	case s3.IsScheme(at.scheme):
		return a.locateBucket(at, keys, origin, conf)
	case at.scheme == "file":
		return a.locateLocal(at, origin)
	case at.scheme == "hdfs":
		return a.locateCluster(at, origin, conf)
	}
	if origin != "" {
		return nil, "", fmt.Errorf("has no scheme and %s, which Millrace cannot reach; write hdfs://HOST:PORT/... or file:///", origin)
	}
	return nil, "", fmt.Errorf("the scheme %s: is not supported; use hdfs://, s3a:// or file://", at.scheme)
}

func (a Access) locateLocal(at location, origin string) (*FileSystem, string, error) {
	if at.authority != "" && at.authority != "localhost" {
		return nil, "", fmt.Errorf("a local path takes three slashes; write file:///%s%s", at.authority, at.name)
	}
	if drive := strings.TrimPrefix(at.name, "/"); filepath.VolumeName(drive) != "" {
		at.name = drive
	}
	name, err := filepath.Abs(at.name)
	if err != nil {
		return nil, "", err
	}
	local := Local(a.Disk, a.Timeout)
	local.origin = origin
	return local, filepath.ToSlash(name), nil
}

func (a Access) locateCluster(at location, origin string, conf *hadoopConfig) (*FileSystem, string, error) {
	c, err := conf.cluster(a)
	if err != nil {
		return nil, "", err
	}
	c.options.Addresses = conf.values.NamenodesForNameservice(at.authority)
	if len(c.options.Addresses) == 0 {
		address, err := namenodeAddress(at.authority)
		if err != nil {
			return nil, "", err
		}
		c.options.Addresses = []string{address}
	}
	if at.name != "" && !path.IsAbs(at.name) || at.name == "" && origin != "" {
		at.name = path.Join("/user", c.options.User, at.name)
	}
	system := &FileSystem{storage: c, timeout: a.Timeout, address: "hdfs://" + at.authority, origin: origin, caveat: conf.caveat(a.Kerberos)}
	return system, path.Join("/", at.name), nil
}

func (a Access) locateBucket(at location, keys s3.Keys, origin string, conf *hadoopConfig) (*FileSystem, string, error) {
	bucket, err := s3.Open(at.authority, keys, conf.lookUp, a.Timeout)
	if err != nil {
		return nil, "", err
	}
	return &FileSystem{storage: objectStore{bucket}, address: at.scheme + "://" + at.authority, origin: origin}, path.Join("/", at.name), nil
}

var authorityPattern = regexp.MustCompile(`^(?:([\w.-]+)|\[([[:xdigit:]:.]+)\])(?::(\d*))?$`)

func namenodeAddress(authority string) (string, error) {
	match := authorityPattern.FindStringSubmatch(authority)
	if match == nil {
		return "", errors.New("the namenode must be written as HOST, HOST:PORT or the name of a nameservice")
	}
	port := cmp.Or(match[3], defaultNamenodePort)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", fmt.Errorf("the namenode's port %s is above 65535", port)
	}
	return net.JoinHostPort(match[1]+match[2], port), nil
}
