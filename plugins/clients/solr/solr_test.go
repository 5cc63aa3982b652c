package solr

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const oldSchema = `<?xml version="1.0" encoding="UTF-8" ?>
<schema name="example" version="1.5">
  <fields>
    <field name="id" type="string"/>
    <!-- <field name="commented" type="string"/> -->
    <dynamicField name="*_s" type="string"/>
  </fields>
  <field name="año" type="string"/>
  <dynamicField name="attr_*" type="string"/>
  <uniqueKey>
    id
  </uniqueKey>
  <types><fieldType name="string" class="solr.StrField"/></types>
</schema>`

func TestASchemaIsReadHoweverItWasSaved(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(oldSchema, "UTF-8", "UTF-16", 1))
	latin := strings.NewReplacer("UTF-8", "ISO-8859-1", "ñ", "\xf1").Replace(oldSchema)
	for _, text := range []string{oldSchema, "\uFEFF" + strings.ReplaceAll(oldSchema, "\n", "\r\n"), wide, latin} {
		schema, err := ParseSchema([]byte(text))
		if err != nil || schema.UniqueKey != "id" {
			t.Fatalf("%.60q: %v, %v", text, schema, err)
		}
		for name, want := range map[string]bool{"id": true, "año": true, "x_s": true, "attr_x": true, "commented": false, "string": false, "s": false, "ID": false} {
			if schema.Has([]byte(name)) != want {
				t.Errorf("%.60q: %s should be known: %t", text, name, want)
			}
		}
	}
}

// With only a part of a schema, sound fields would be removed.
func TestASchemaThatIsNotWholeIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"":              "no field",
		oldSchema[:200]: "unexpected EOF",
		`<schema xmlns:xi="http://www.w3.org/2001/XInclude"><field name="a"/><fields><xi:include href="x.xml"/></fields></schema>`: "includes other files",
		`<!DOCTYPE schema [<!ENTITY more SYSTEM "x.xml">]><schema><field name="a"/>&more;</schema>`:                                "&more;",
	} {
		if _, err := ParseSchema([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func FuzzParseSchema(f *testing.F) {
	f.Add(oldSchema, "x_s")
	f.Fuzz(func(t *testing.T, text, name string) {
		if schema, err := ParseSchema([]byte(text)); err == nil && (schema.fields[name] && !schema.Has([]byte(name)) || !schema.Equal(schema)) {
			t.Errorf("%v disagrees with itself", schema)
		}
	})
}

func TestWhereACollectionIs(t *testing.T) {
	for given, want := range map[string]string{
		"http://h:8983/solr/core/": "http://h:8983/solr/core",
		"http://h:8983/solr/":      "http://h:8983/solr/c",
		"HTTPS://h":                "https://h/solr/c",
	} {
		if got, err := (Locator{URL: given, Collection: "c"}).address(); err != nil || got.String() != want {
			t.Errorf("%s: got %v, %v", given, got, err)
		}
	}
	for name, want := range map[string]string{
		"solr_1:8983_solr":  "http://solr_1:8983/solr",
		"[::1]:8983_a%2Fb_": "http://[::1]:8983/a/b_",
		"h:80_":             "http://h:80/",
	} {
		if got, ok := nodeAddress("http", name); !ok || got.String() != want {
			t.Errorf("%s: got %v", name, &got)
		}
	}
}
