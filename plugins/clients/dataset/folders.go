package dataset

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/millrace/millrace/core/config"
	"github.com/millrace/millrace/plugins/clients/filesystem"
	"github.com/millrace/millrace/plugins/formats/datafile"
)

const (
	versionKey     = "version"
	formatKey      = "format"
	compressionKey = "compressionType"
	locationKey    = "location"
	expressionKey  = "partitionExpression"

	maxDescriptor = 1 << 20
)

var descriptorKeys = []string{versionKey, formatKey, compressionKey, locationKey, expressionKey}

// folders is the catalog of file:, hdfs: and s3a:, in which ROOT/NAMESPACE/NAME/.metadata describes a dataset.
type folders struct{ *Repository }

func descriptorFile(home place) place { return home.child(metadataFolder, "descriptor.properties") }

// latestSchemaFile is the only schema that early versions of Kite kept.
func latestSchemaFile(home place) place { return home.child(metadataFolder, "schema.avsc") }

func isHome(ctx context.Context, folder place) (bool, error) {
	found, err := descriptorFile(folder).exists(ctx)
	if errors.Is(err, filesystem.ErrBadName) {
		return false, nil
	}
	return found, err
}

// find also looks where Kite put datasets before it had namespaces.
func (f folders) find(ctx context.Context, uri URI) (place, error) {
	name := strings.ReplaceAll(uri.Name, ".", "/")
	homes := []place{f.root.child(uri.Namespace, name)}
	if uri.Namespace == DefaultNamespace {
		homes = append(homes, f.root.child(name))
	}
	for _, home := range homes {
		if found, err := isHome(ctx, home); found || err != nil {
			return home, err
		}
	}
	return place{}, fmt.Errorf("%w: %s is missing", ErrNotFound, descriptorFile(homes[0]))
}

func (f folders) load(ctx context.Context, d *Dataset) (err error) {
	if d.home, err = f.find(ctx, d.URI); err != nil {
		return err
	}
	file := descriptorFile(d.home)
	content, err := file.ReadStart(ctx, file.name, maxDescriptor+1)
	if err != nil {
		return err
	}
	if len(content) > maxDescriptor {
		return fmt.Errorf("%s is larger than the limit of 1 MiB", file)
	}
	if d.Properties, err = config.ParseProperties(file.String(), content); err != nil {
		return err
	}
	if version := take(d.Properties, versionKey); version != "" && version != "1" {
		return fmt.Errorf("%s is of version %.20q, and only version 1 is known", file, version)
	}
	d.Format = datafile.Format(take(d.Properties, formatKey))
	d.Compression = datafile.Compression(take(d.Properties, compressionKey))
	if d.Strategy, err = parseExpression(take(d.Properties, expressionKey)); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	data, err := f.findData(ctx, d, take(d.Properties, locationKey))
	if err != nil {
		return fmt.Errorf("the location in %s: %w", file, err)
	}
	d.setData(data)
	versions, err := schemaVersions(ctx, d.home)
	if err != nil {
		return err
	}
	schema := latestSchemaFile(d.home)
	if len(versions) > 0 {
		schema = schemaFile(d.home, slices.Max(versions))
	}
	d.Schema, err = readSchema(ctx, schema)
	return err
}

// findData follows the location in a descriptor, unless that is the earlier home of a dataset
// that was moved or copied. Kite would write to the original then, and delete it.
func (f folders) findData(ctx context.Context, d *Dataset, location string) (place, error) {
	if location == "" || strings.HasSuffix(location, d.home.name) && !d.home.IsLocal() {
		return d.home, nil
	}
	data, err := f.locate(location)
	if err != nil || data == d.home {
		return data, err
	}
	if isOriginal, err := isHome(ctx, data); isOriginal || err != nil {
		return d.home, err
	}
	found, err := data.exists(ctx)
	if err == nil && !found && !strings.HasSuffix(data.name, "/"+d.URI.Name) {
		return data, fmt.Errorf("%s does not exist; make that folder, or correct the location", data)
	}
	if !found {
		return d.home, err
	}
	return data, nil
}

func (f folders) create(ctx context.Context, d *Dataset) error {
	switch _, err := f.find(ctx, d.URI); {
	case err == nil:
		return errExists
	case !errors.Is(err, ErrNotFound):
		return err
	}
	d.home = f.root.child(d.URI.Namespace, d.URI.Name)
	for _, folder := range []place{d.data(), d.home.child("..")} {
		if taken, err := isHome(ctx, folder); err != nil {
			return err
		} else if taken {
			return fmt.Errorf("%s is the folder of another dataset; choose another", folder)
		}
	}
	if _, err := d.adopt(ctx); err != nil {
		return err
	}
	if err := d.Files.MakeFolders(ctx, d.Folder); err != nil {
		return err
	}
	return f.save(ctx, d)
}

// save writes the descriptor last, since that makes a folder a dataset.
func (f folders) save(ctx context.Context, d *Dataset) error {
	if _, err := storeSchema(ctx, d.home, d.Schema); err != nil {
		return err
	}
	if err := writeMetadata(ctx, d.home, latestSchemaFile(d.home), d.Schema.Text, d.home.Replace); err != nil {
		return err
	}
	values := map[string]string{versionKey: "1", formatKey: string(d.Format), compressionKey: string(d.Compression), locationKey: d.data().String()}
	if len(d.Strategy) > 0 {
		values[expressionKey] = d.Strategy.expression()
	}
	maps.Copy(values, d.Properties)
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(values)) {
		fmt.Fprintf(&text, "%s=%s\n", escapeProperty(name), escapeProperty(values[name]))
	}
	return writeMetadata(ctx, d.home, descriptorFile(d.home), text.String(), d.home.Replace)
}

// escapeProperty leaves only ASCII, since Java reads the file as Latin-1.
func escapeProperty(text string) string {
	var escaped strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		switch {
		case unit < ' ' || unit > '~':
			fmt.Fprintf(&escaped, `\u%04X`, unit)
		case strings.ContainsRune(` \=:#!`, rune(unit)):
			escaped.WriteString(`\` + string(rune(unit)))
		default:
			escaped.WriteByte(byte(unit))
		}
	}
	return escaped.String()
}

func (f folders) list(ctx context.Context) (uris []URI, err error) {
	// add reports whether a folder is a dataset.
	add := func(folder place, namespace, name string) (bool, error) {
		found, err := isHome(ctx, folder)
		if uri, badName := f.uri.Dataset(namespace, name); found && badName == nil {
			uris = append(uris, uri)
		}
		return found, err
	}
	err = eachFolder(ctx, f.root, func(outer place, namespace string) error {
		if found, err := add(outer, DefaultNamespace, namespace); found || err != nil {
			return err
		}
		return eachFolder(ctx, outer, func(inner place, name string) error {
			_, err := add(inner, namespace, name)
			return err
		})
	})
	return uris, err
}

// eachFolder passes over folders that are closed to the user, such as lost+found.
func eachFolder(ctx context.Context, parent place, visit func(folder place, name string) error) error {
	entries, err := parent.list(ctx)
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			if err := visit(parent.child(entry.Name()), entry.Name()); err != nil && !errors.Is(err, fs.ErrPermission) {
				return err
			}
		}
	}
	return err
}
