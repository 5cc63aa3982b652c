package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace/millrace/plugins/clients/s3"
)

// DefaultNamespace is that of a dataset whose name comes without one.
const DefaultNamespace = "default"

const (
	hive = "hive"

	uriForms = "dataset:hive://HOST:9083/DATABASE/TABLE, dataset:hdfs://HOST:8020/FOLDER/NAMESPACE/NAME, dataset:s3a://BUCKET/FOLDER/NAMESPACE/NAME or dataset:file:/FOLDER/NAMESPACE/NAME"
)

var (
	// Kite, like Hadoop, ignores a user before the host.
	uriPattern = regexp.MustCompile(`(?s)^(\w+)(?::(?://(?:[^/?]*@)?([^/?]*))?([^?]*))?(?:\?(.*))?$`)
	// plainName is what Hive and Kite take as the name of a table or a column.
	plainName = regexp.MustCompile(`^\w+$`)
	// olderName is what early versions of Kite took as that of a dataset. A dot parts folders.
	olderName = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)
)

// RepositoryURI names a place for datasets: a folder, or a metastore.
type RepositoryURI struct {
	// scheme is file, hdfs, hive or one of S3's, and authority the namenode, the metastores or the bucket.
	scheme, authority string
	keys              s3.Keys
	// root is empty for Hive's managed tables.
	root string
	// namenode is where external tables are, if not on fs.defaultFS.
	namenode string
}

// URI names a dataset.
type URI struct {
	Repository      RepositoryURI
	Namespace, Name string

	// location is where a new dataset keeps its data, if not in the repository.
	location string
	// provided holds the values that a view gives to partitions.
	provided map[string]string
}

// IsURI reports whether text is meant as the URI of a dataset, and not as a name or a path.
func IsURI(text string) bool {
	return strings.HasPrefix(text, "dataset:") || strings.HasPrefix(text, "view:")
}

// LocalRepository returns the repository in a folder of the local disk.
func LocalRepository(folder string) RepositoryURI { return RepositoryURI{scheme: "file", root: folder} }

// ParseRepositoryURI reads repo:file:FOLDER, repo:hdfs:FOLDER, repo:s3a://BUCKET or repo:hive, where
// a host and a folder may follow. The first word may be left out.
func ParseRepositoryURI(text string) (RepositoryURI, error) {
	r, options, err := parseRepository(strings.TrimPrefix(strings.TrimSpace(text), "repo:"))
	if r.scheme != hive {
		r.root = cmp.Or(r.root, ".")
	}
	if err = cmp.Or(err, refuseOptions(options)); err != nil {
		return RepositoryURI{}, fmt.Errorf("%w; write repo:hive://HOST:9083, repo:hdfs://HOST:8020/FOLDER, repo:s3a://BUCKET/FOLDER or repo:file:/FOLDER", err)
	}
	return r, nil
}

// ParseURI reads the URI of a dataset in any of Kite's spellings. It may also be that of a
// view that gives a value to provided partitions, such as view:hive:sales/orders?region=eu.
func ParseURI(text string) (URI, error) {
	kind, rest, _ := strings.Cut(strings.TrimSpace(text), ":")
	if !IsURI(kind + ":") {
		return URI{}, errors.New("a dataset's URI is like " + uriForms)
	}
	r, options, err := parseRepository(rest)
	if err != nil {
		return URI{}, fmt.Errorf("%w; write %s", err, uriForms)
	}
	var name, namespace string
	r.root, name = cutLast(r.root)
	r.root, namespace = cutLast(r.root)
	switch {
	case r.scheme != hive && namespace == "":
		return URI{}, errors.New("the URI must end in a namespace and a name; write " + uriForms)
	case r.scheme != hive:
		r.root = cmp.Or(r.root, ".")
	case r.root == "/":
		r.root = ""
	}
	u, err := r.Dataset(cmp.Or(take(options, "namespace"), namespace), cmp.Or(take(options, "dataset"), name))
	if err != nil {
		return URI{}, err
	}
	u.location = take(options, "location")
	if kind == "view" && len(options) > 0 {
		u.provided = options
		return u, nil
	}
	if err := refuseOptions(options); err != nil {
		return URI{}, fmt.Errorf("%w; to give a partition its value, begin with view: in place of dataset", err)
	}
	return u, nil
}

// parseRepository leaves the path as it is typed, as Kite does, and returns the options that
// are not the repository's.
func parseRepository(text string) (RepositoryURI, map[string]string, error) {
	keys, text := s3.CutKeys(text)
	match := uriPattern.FindStringSubmatch(text)
	if match == nil {
		return RepositoryURI{}, nil, errors.New("the URI names no kind of repository")
	}
	r := RepositoryURI{scheme: strings.ToLower(match[1]), authority: match[2], keys: keys, root: match[3]}
	if !slices.Contains([]string{"file", "hdfs", hive}, r.scheme) && !s3.IsScheme(r.scheme) {
		return r, nil, fmt.Errorf("datasets in %.20s: are not supported", r.scheme)
	}
	options := map[string]string{}
	for option := range strings.FieldsFuncSeq(match[4], func(r rune) bool { return r == '&' }) {
		name, value, _ := strings.Cut(option, "=")
		value, err := url.PathUnescape(value)
		if err != nil {
			return r, nil, fmt.Errorf("the option %.40q: %w", name, err)
		}
		options[name] = value
	}
	take(options, "absolute")
	r.authority = cmp.Or(joinPort(take(options, "auth:host"), take(options, "auth:port")), r.authority)
	if r.scheme == hive {
		r.namenode = joinPort(take(options, "hdfs:host", "hdfs-host"), take(options, "hdfs:port", "hdfs-port"))
		if r.authority == "not-set" { // Kite prints this for the metastore of hive-site.xml.
			r.authority = ""
		}
	}
	return r, options, nil
}

func take(options map[string]string, names ...string) (value string) {
	for _, name := range names {
		value = cmp.Or(value, options[name])
		delete(options, name)
	}
	return value
}

func refuseOptions(options map[string]string) error {
	if len(options) == 0 {
		return nil
	}
	return fmt.Errorf("the option %.40q is unknown", slices.Min(slices.Collect(maps.Keys(options))))
}

func joinPort(host, port string) string {
	if host == "" || port == "" {
		return host
	}
	return host + ":" + port
}

// cutLast keeps the slash of the root folder.
func cutLast(name string) (parent, last string) {
	parent, last = path.Split(strings.TrimRight(name, "/"))
	if trimmed := strings.TrimRight(parent, "/"); trimmed != "" || !path.IsAbs(name) {
		return trimmed, last
	}
	return "/", last
}

// Dataset names a dataset of the repository. The namespace may be empty.
func (r RepositoryURI) Dataset(namespace, name string) (URI, error) {
	namespace = cmp.Or(namespace, DefaultNamespace)
	switch {
	case name == "":
		return URI{}, errors.New("the dataset's name is missing")
	case r.scheme == hive && !plainName.MatchString(namespace):
		return URI{}, fmt.Errorf("the database's name %.80q must be of letters, digits and _", namespace)
	case r.scheme == hive && !plainName.MatchString(name), !olderName.MatchString(name):
		return URI{}, badName(name)
	case namespace == "." || namespace == ".." || strings.ContainsAny(namespace, `/\`):
		return URI{}, fmt.Errorf("the namespace %.80q must be the name of one folder", namespace)
	}
	return URI{Repository: r, Namespace: namespace, Name: name}, nil
}

func badName(name string) error {
	return fmt.Errorf("the dataset's name %.80q must be of letters, digits and _", name)
}

// folder is the root as a Hadoop path.
func (r RepositoryURI) folder() string {
	switch {
	case r.scheme != hive:
		return r.withPath(r.root)
	case r.namenode != "":
		return "hdfs://" + r.namenode + path.Join("/", r.root)
	}
	return r.root
}

func (r RepositoryURI) withPath(name string) string {
	switch {
	case r.authority != "" && name != "":
		return r.scheme + "://" + r.authority + path.Join("/", name)
	case r.authority != "":
		return r.scheme + "://" + r.authority
	case name != "":
		return r.scheme + ":" + name
	}
	return r.scheme
}

func (r RepositoryURI) options() (options []string) {
	if host, port, hasPort := strings.Cut(r.namenode, ":"); hasPort {
		return []string{"hdfs:host=" + host, "hdfs:port=" + port}
	} else if host != "" {
		return []string{"hdfs:host=" + host}
	}
	return nil
}

func withOptions(text string, options []string) string {
	if len(options) == 0 {
		return text
	}
	return text + "?" + strings.Join(options, "&")
}

func (r RepositoryURI) String() string { return withOptions("repo:"+r.withPath(r.root), r.options()) }

func (u URI) String() string {
	kind, options := "dataset:", u.Repository.options()
	for _, name := range slices.Sorted(maps.Keys(u.provided)) {
		kind, options = "view:", append(options, name+"="+string(appendEscaped(nil, []byte(u.provided[name]))))
	}
	return withOptions(kind+u.Repository.withPath(path.Join(u.Repository.root, u.Namespace, u.Name)), options)
}
