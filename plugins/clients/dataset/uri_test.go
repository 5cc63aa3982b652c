package dataset

import (
	"reflect"
	"strings"
	"testing"
)

func TestEverySpellingOfAURI(t *testing.T) {
	for text, want := range map[string]string{
		"dataset:file:/data/sales/orders":                  "dataset:file:/data/sales/orders",
		" dataset:FILE:///data//sales/orders/ ":            "dataset:file:/data/sales/orders",
		"dataset:file:/sales/orders":                       "dataset:file:/sales/orders",
		"dataset:file:sales/orders":                        "dataset:file:sales/orders",
		"dataset:file:../my data/50%/orders":               "dataset:file:../my data/50%/orders",
		"dataset:hdfs://ana:secret@nn:8020/d/sales/orders": "dataset:hdfs://nn:8020/d/sales/orders",
		"dataset:hdfs:/d/sales/orders?auth:host=nn":        "dataset:hdfs://nn/d/sales/orders",
		"view:hdfs:d/sales/orders":                         "dataset:hdfs:d/sales/orders",
		"dataset:hive:orders":                              "dataset:hive:default/orders",
		"dataset:hive:/orders":                             "dataset:hive:default/orders",
		"dataset:hive:sales/orders":                        "dataset:hive:sales/orders",
		"dataset:hive:/sales/orders":                       "dataset:hive:sales/orders",
		"dataset:hive:orders?namespace=sales":              "dataset:hive:sales/orders",
		"dataset:hive?dataset=orders":                      "dataset:hive:default/orders",
		"dataset:hive://not-set/sales/orders":              "dataset:hive:sales/orders",
		"dataset:hive://h:9083?dataset=orders&namespace=s": "dataset:hive://h:9083/s/orders",
		"dataset:hive://a:1,b:2/orders":                    "dataset:hive://a:1,b:2/default/orders",
		"dataset:hive:data/sales/orders":                   "dataset:hive:data/sales/orders",
		"dataset:hive://h/d/s/o?hdfs-host=nn&hdfs-port=1":  "dataset:hive://h/d/s/o?hdfs:host=nn&hdfs:port=1",
		"view:hive:s/o?region=far%20east&day=1":            "view:hive:s/o?day=1&region=far%20east",

		"hive:orders":                  "a dataset's URI is like",
		"dataset:file:/orders":         "must end in a namespace and a name",
		"dataset:file:/data/sales/..":  "must be of letters",
		"dataset:file:/data/../orders": "the name of one folder",
		"dataset:hive":                 "name is missing",
		"dataset:hive:sales.orders":    "must be of letters",
		"dataset:hive:o?region=eu":     "begin with view:",
		"dataset:gs://b/sales/orders":  "gs: are not supported",
	} {
		uri, err := ParseURI(text)
		if err == nil && uri.String() != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, %v; want %s", text, uri, err, want)
		}
	}
}

func TestARepositoryAndANameAreAURI(t *testing.T) {
	for text, want := range map[string][2]string{
		"repo:file:/data":                        {"dataset:file:/data/default/o", "file:/data"},
		"repo:hdfs://nn:1/data/":                 {"dataset:hdfs://nn:1/data/default/o", "hdfs://nn:1/data"},
		"repo:hive":                              {"dataset:hive:default/o", ""},
		"hive://h:9083":                          {"dataset:hive://h:9083/default/o", ""},
		"repo:hive:/data":                        {"dataset:hive:/data/default/o", "/data"},
		"repo:hive://h:9083/data?hdfs:host=prod": {"dataset:hive://h:9083/data/default/o?hdfs:host=prod", "hdfs://prod/data"},
	} {
		repository, err := ParseRepositoryURI(text)
		must(t, err)
		uri, err := repository.Dataset("", "o")
		must(t, err)
		if got := [2]string{uri.String(), repository.folder()}; got != want {
			t.Errorf("%s gave %q, want %q", text, got, want)
		}
	}
}

func FuzzURI(f *testing.F) {
	f.Add("view:hive://h:1/a/b/c?x=%20&hdfs:host=n")
	f.Add("dataset:file:a/b")
	f.Fuzz(func(t *testing.T, text string) {
		uri, err := ParseURI(text)
		if err == nil && (strings.Contains(uri.Namespace+uri.Name, "/") || uri.Namespace == ".." || strings.Contains(uri.Name, "..")) {
			t.Errorf("%s leaves its repository", uri)
		}
	})
}

func FuzzExpression(f *testing.F) {
	f.Add(`[hash("id", 4), range('a', "b", "\"", "z"), range("n", "m", 1, 2), provided("p", "int"), dateFormat("t", "d", "'T'")]`)
	f.Fuzz(func(t *testing.T, text string) {
		strategy, err := parseExpression(text)
		if err != nil {
			return
		}
		if again, err := parseExpression(strategy.expression()); err != nil || !reflect.DeepEqual(again, strategy) {
			t.Errorf("%s came back as %v: %v", strategy.expression(), again, err)
		}
	})
}
