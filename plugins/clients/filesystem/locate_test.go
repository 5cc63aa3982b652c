package filesystem

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

func hadoopFolder(t *testing.T, below string, settings ...string) string {
	t.Helper()
	xml := "\uFEFF<?xml version=\"1.0\"?>\r\n<configuration>"
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		xml += "<property><name>" + name + "</name><value>\n  " + value + "\n</value></property>"
	}
	root := t.TempDir()
	must(t, os.MkdirAll(filepath.Join(root, below), 0o700))
	must(t, os.WriteFile(filepath.Join(root, below, "core-site.xml"), []byte(xml+"</configuration>"), 0o600))
	return root
}

func located(text string, properties map[string]string) string {
	system, name, err := Access{Properties: properties}.Locate(text)
	switch {
	case err != nil:
		return "error: " + err.Error()
	case system.IsLocal():
		return "local " + name
	}
	return fmt.Sprint(system.storage.(*cluster).options.Addresses, " ", name)
}

func withoutHadoop(t testing.TB) {
	t.Setenv("HADOOP_CONF_DIR", "")
	t.Setenv("HADOOP_HOME", "")
	t.Setenv("HADOOP_USER_NAME", "ana")
}

func TestLocate(t *testing.T) {
	withoutHadoop(t)
	here, _ := os.Getwd()
	ha := []string{
		"fs.defaultFS=hdfs://${service}", "service=prod", "dfs.nameservices=prod", "dfs.ha.namenodes.prod=a,b",
		"dfs.namenode.rpc-address.prod.a=nn1:8020", "dfs.namenode.rpc-address.prod.b=${env.NO_SUCH_VARIABLE:-nn2}:8020",
	}
	for _, c := range []struct {
		conf       []string
		text, want string
	}{
		{nil, "/data/a b%20/", "local /data/a b%20"},
		{nil, "out", "local " + filepath.ToSlash(here) + "/out"},
		{nil, "hdfs://nn/data", "[nn:8020] /data"},
		{nil, "HDFS://ana:secret@[::1]:9000", "[[::1]:9000] /"},
		{nil, "hdfs:///data", "error: names no namenode"},
		{nil, "hdfs://nn:port/data", "error: the namenode must be"},
		{nil, "hdfs://nn:90000/data", "error: the namenode's port"},
		{nil, "file://tmp/data", "error: a local path takes three slashes; write file:///tmp/data"},
		{nil, "gs://bucket/data", "error: the scheme gs:"},
		{ha, "/data", "[nn1:8020 nn2:8020] /data"},
		{ha, "hdfs:///data", "[nn1:8020 nn2:8020] /data"},
		{ha, "data", "[nn1:8020 nn2:8020] /user/ana/data"},
		{ha, "hdfs://other:9000/data", "[other:9000] /data"},
		{ha, "file:/data", "local /data"},
		{[]string{"fs.default.name=nn:9000"}, "/data", "[nn:9000] /data"},
		{[]string{"fs.defaultFS=file:///", "loop=${loop}${loop}"}, "/data", "local /data"},
		{[]string{"fs.defaultFS=viewfs://all"}, "/data", "error: has no scheme and fs.defaultFS is viewfs://all"},
		{[]string{"hadoop.security.authentication=kerberos"}, "hdfs://nn/data", "error: hadoop.security.authentication is kerberos"},
		{[]string{"dfs.blocksize=big"}, "hdfs://nn/data", "error: dfs.blocksize in"},
	} {
		got := located(c.text, map[string]string{"flume.conf.dir": hadoopFolder(t, "", c.conf...)})
		if got != c.want && (!strings.HasPrefix(c.want, "error") || !strings.HasPrefix(got, c.want)) {
			t.Errorf("%s: got %q, want %q", c.text, got, c.want)
		}
	}
}

func TestTheNearestConfigurationWins(t *testing.T) {
	withoutHadoop(t)
	properties := map[string]string{"flume.conf.dir": t.TempDir()}
	expect := func(want string) {
		t.Helper()
		if got := located("/data", properties); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	expect("local /data")
	t.Setenv("HADOOP_HOME", hadoopFolder(t, "etc/hadoop", "fs.defaultFS=hdfs://home"))
	expect("[home:8020] /data")
	t.Setenv("HADOOP_CONF_DIR", hadoopFolder(t, "", "fs.defaultFS=hdfs://conf"))
	expect("[conf:8020] /data")
	properties["flume.conf.dir"] = hadoopFolder(t, "", "fs.defaultFS=hdfs://flume")
	expect("[flume:8020] /data")
}

func TestFilesFollowTheClientsConfiguration(t *testing.T) {
	folder := hadoopFolder(t, "", "dfs.replication=2", "dfs.blocksize=64M", "fs.permissions.umask-mode=027")
	system, _, err := Access{Properties: map[string]string{"flume.conf.dir": folder}}.Locate("hdfs://nn/")
	must(t, err)
	if c := system.storage.(*cluster); c.replication != 2 || c.blockSize != 64<<20 || c.umask != 0o27 {
		t.Errorf("replication %d, block size %d, umask %o", c.replication, c.blockSize, c.umask)
	}
}

func FuzzLocateGivesACleanAbsoluteName(f *testing.F) {
	withoutHadoop(f)
	f.Add("hdfs://nn:8020//a/../b/")
	f.Add("file:a\n")
	f.Fuzz(func(t *testing.T, text string) {
		_, name, err := Access{}.Locate(text)
		if err == nil && (name != path.Clean(name) || !path.IsAbs(name) && !filepath.IsAbs(name)) {
			t.Errorf("the name is %q", name)
		}
	})
}
