package dataset

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"
	"sync"

	"github.com/millrace/millrace/plugins/clients/filesystem"
	"github.com/millrace/millrace/plugins/clients/metastore"
	"github.com/millrace/millrace/plugins/clients/s3"
)

// catalog is where datasets are described: in their folders, or in a metastore.
type catalog interface {
	// load fills in a dataset that has only its URI.
	load(ctx context.Context, d *Dataset) error
	// create takes a dataset with its descriptor and, if it has one, a place of its own.
	create(ctx context.Context, d *Dataset) error
	// save stores the descriptor of a dataset that was loaded.
	save(ctx context.Context, d *Dataset) error
	// delete returns the folder in which it left files, if it did.
	delete(ctx context.Context, d *Dataset) (string, error)
	list(ctx context.Context) ([]URI, error)
}

// Repository holds the connections that its datasets need. It is safe for concurrent use.
type Repository struct {
	uri     RepositoryURI
	access  filesystem.Access
	catalog catalog
	// root has no file system for Hive's managed tables.
	root place
	// metastore is nil for a folder.
	metastore *metastore.Client

	mu      sync.Mutex
	systems map[string]*filesystem.FileSystem
}

// Connect reads Hadoop's and Hive's configuration. It leaves the network to the first use.
func Connect(access filesystem.Access, uri RepositoryURI) (_ *Repository, err error) {
	access.S3Keys = uri.keys
	r := &Repository{uri: uri, access: access, systems: map[string]*filesystem.FileSystem{}}
	if folder := uri.folder(); folder != "" {
		if r.root, err = r.locate(folder); err != nil {
			return nil, err
		}
	}
	if uri.scheme != hive {
		r.catalog = folders{r}
		return r, nil
	}
	if r.metastore, err = metastore.New(access, uri.authority); err != nil {
		return nil, err
	}
	r.catalog = tables{r}
	return r, nil
}

// Describe says where the repository is.
func (r *Repository) Describe() string {
	if r.metastore != nil {
		return "the metastore at " + r.metastore.String()
	}
	return "the repository in " + r.root.Describe(r.root.name)
}

// Access reaches the files of the repository's datasets.
func (r *Repository) Access() filesystem.Access { return r.access }

// IsLocal reports whether the repository is a folder on the local disk.
func (r *Repository) IsLocal() bool { return r.metastore == nil && r.root.IsLocal() }

// Close drops the connections.
func (r *Repository) Close() {
	if r.metastore != nil {
		r.metastore.Close()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, system := range r.systems {
		system.Close()
	}
}

// Open reads the description of one of the repository's datasets, afresh in each call.
func (r *Repository) Open(ctx context.Context, uri URI) (*Dataset, error) {
	d := &Dataset{URI: uri, repository: r}
	err := r.catalog.load(ctx, d)
	if err == nil {
		err = cmp.Or(d.complete(), d.Strategy.checkView(uri.provided))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", uri, err)
	}
	return d, nil
}

// List returns the URIs of the datasets in all namespaces.
func (r *Repository) List(ctx context.Context) ([]URI, error) { return r.catalog.list(ctx) }

// place is a file or a folder.
type place struct {
	*filesystem.FileSystem
	name string
}

func (p place) child(names ...string) place {
	return place{p.FileSystem, path.Join(p.name, path.Join(names...))}
}

func (p place) String() string { return p.Qualify(p.name) }

// locate gives all places on one file system one connection.
func (r *Repository) locate(location string) (place, error) {
	system, name, err := r.access.Locate(location)
	if err != nil {
		return place{}, fmt.Errorf("%s: %w", s3.Redact(location), err)
	}
	// Hadoop's classes add the default port to a location, or leave it out.
	address := strings.ToLower(strings.TrimSuffix(system.Address(), ":8020"))
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.systems[address] == nil {
		r.systems[address] = system
	}
	return place{r.systems[address], name}, nil
}

func (d *Dataset) data() place { return place{d.Files, d.Folder} }

func (d *Dataset) setData(p place) { d.Files, d.Folder = p.FileSystem, p.name }
