//go:build integration

package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
)

const s3WithKeys = "s3a://" + s3KeyID + ":" + s3Secret + "@" + s3Bucket

func TestS3(t *testing.T) {
	s := startS3(t)
	// The subtests share the server, and some restart it.
	for _, test := range []struct {
		name string
		run  func(*testing.T, *s3Server)
	}{
		{"files roll and are joined", s3FilesRollAndAreJoined},
		{"wrong keys hold events back", s3WrongKeysHoldEventsBack},
		{"no header holds other events up", s3HeadersHoldNothingUp},
		{"a folder's removal spares its files", s3RemovingAFolderSparesItsFiles},
		{"dataset commands", s3DatasetCommands},
		{"kills of agent and server", s3KillsLoseNothing},
	} {
		t.Run(test.name, func(sub *testing.T) {
			s.t = sub
			defer func() { s.t = t }()
			test.run(sub, s)
		})
	}
}

func (s *s3Server) readAll(prefix string) (text string) {
	s.t.Helper()
	for _, key := range s.keys(prefix) {
		text += s.read(key)
	}
	return text
}

func feedEvents(count int) string {
	var events strings.Builder
	for n := range count {
		events.WriteString(feedEvent(n))
	}
	return events.String()
}

func expectNoS3Secret(t *testing.T, where, text string) {
	t.Helper()
	if strings.Contains(text, "hush") {
		t.Errorf("the secret is in %s: %.2000s", where, text)
	}
}

func s3FilesRollAndAreJoined(t *testing.T, s *s3Server) {
	const folder = "rolled/a b+c=é&%/"
	f := newFeed(t, "s3a://logs/rolled/a b+c=é&%%", "hdfs.rollCount = 150000")
	s.admit(f.workspace)
	f.configureHadoop("fs.s3a.access.key="+s3KeyID, "fs.s3a.secret.key="+s3Secret, "fs.s3a.path.style.access=true")
	f.begin().deliver(150_010) // The first file needs an upload in parts.
	f.deliver(5)
	f.agent.stop()
	if keys := s.keys("rolled/"); len(keys) != 2 || !strings.HasPrefix(keys[0], folder) || s.read(keys[0]) != feedEvents(150_000) || s.readAll(folder) != feedEvents(f.sent) {
		t.Errorf("other events are in %q", keys)
	}
}

func s3WrongKeysHoldEventsBack(t *testing.T, s *s3Server) {
	f := newFeed(t, "s3a://logs/held")
	s.admit(f.workspace)
	f.begin().send(3)
	f.agent.awaitLog("there are no credentials for S3")
	f.agent.kill()

	f.configure(strings.Replace(s3WithKeys, "+7", "+8", 1) + "/held")
	f.begin().agent.awaitLog("check the credentials")
	f.agent.kill()
	expectNoS3Secret(t, "the log", f.agent.log())

	f.configure(strings.Replace(s3WithKeys, "@logs", "@absent", 1) + "/held")
	f.write("agent.conf", f.read("agent.conf")+"a1.sinks.k1.hdfs.pth = "+s3WithKeys+"\n"+s3WithKeys+"\n")
	got := f.run("check", "-f", "agent.conf")
	expectNoS3Secret(t, "the check", got.stdout+got.stderr)

	f.configure("s3a://logs/held")
	f.write("../home/.aws/credentials", "[default]\naws_access_key_id = "+s3KeyID+"\naws_secret_access_key = "+s3Secret+"\n")
	f.begin().deliver(1)
	f.agent.stop()
	if got := s.readAll("held/"); got != feedEvents(4) || !s.isTidy("held/") {
		t.Errorf("%q hold %q", s.keys("held/"), got)
	}
}

// A sink that stops removes an empty staging folder, in which another may be making a file just then.
func s3HeadersHoldNothingUp(t *testing.T, s *s3Server) {
	const extractor = "a1.sources.r1.interceptors.i1."
	f := newFeed(t, s3WithKeys+"/odd/%{k}", "a1.sources.r1.interceptors = i1", extractor+"type = regex_extractor",
		extractor+"regex = (.+)", extractor+"serializers = s", extractor+"serializers.s.name = k")
	s.admit(f.workspace)
	s.put("odd/file", "")
	values := []string{"../..", `a\..\b`, "a?acl&b=#c", "%2e%2e/%2e%2e", "<é> \x01\uffff ", "file/x", strings.Repeat("x", 300), strings.Repeat("x/", 600)}
	f.begin().spool(f.agent, "spool/1", []byte(strings.Join(values, "\n")+"\n"))
	f.agent.stop()
	stored, letters := strings.Count(s.readAll("odd/"), "\n"), strings.Count(f.expect(0, "dead-letters show").stdout, "\n")
	if stored+letters != len(values) || letters > 3 || !s.isTidy("odd/") {
		t.Errorf("%d events are dead letters, and %d are in %.80q", letters, stored, s.keys("odd/"))
	}
}

func s3RemovingAFolderSparesItsFiles(t *testing.T, s *s3Server) {
	s.put("shared/a/b", "kept")
	for _, folder := range []string{"shared/a/", "shared/"} {
		_ = s.client.RemoveObject(t.Context(), s3Bucket, folder, minio.RemoveObjectOptions{}) // It may refuse.
	}
	if got := s.readAll("shared/"); got != "kept" {
		t.Errorf("%q is left", got)
	}
}

func s3DatasetCommands(t *testing.T, s *s3Server) {
	w := newWorkspace(t)
	s.admit(w)
	w.writeSales()
	s.put("incoming/sales.csv", w.read("sales.csv"))
	expect := func(status int, command string, texts ...string) {
		t.Helper()
		got := w.expect(status, "dataset "+strings.ReplaceAll(command, "S3", s3WithKeys), texts...)
		expectNoS3Secret(t, command, got.stdout+got.stderr)
	}
	for _, format := range []string{"avro", "parquet"} {
		const sales = " dataset:S3/lake/shop/sales "
		expect(0, "create"+sales+"--schema sale.avsc -p by-month.json --format "+format, "in s3a://logs/lake/shop/sales")
		expect(1, "create"+sales+"--schema sale.avsc", "exists")
		expect(0, "csv-import S3/incoming"+sales, "Added 4 records")
		expect(1, "csv-import S3/absent.csv"+sales, "does not exist")
		expect(0, "update"+sales+"-s wider.avsc")
		expect(0, "show"+sales, `"city": "São Paulo, 50%+*", "note": null}`, `"id": 4`)
		expect(0, "schema"+sales+"-o S3/schemas/sale.avsc")
		expect(0, "list repo:S3/lake", "dataset:s3a://logs/lake/shop/sales\n")
		expectNoS3Secret(t, "the dataset", s.readAll("lake/"))
		if !s.isTidy("lake/") || !strings.Contains(s.read("schemas/sale.avsc"), "note") {
			t.Errorf("the bucket holds %q", s.keys("lake/"))
		}
		expect(0, "delete"+sales, "Deleted dataset:s3a://logs/lake/shop/sales\n")
		if left := s.keys("lake/"); len(left) > 0 {
			t.Errorf("%q is left", left)
		}
	}
}

func s3KillsLoseNothing(t *testing.T, s *s3Server) {
	const orders, rounds, filesPerRound, rowsPerFile = "dataset:" + s3WithKeys + "/killed/default/orders", 6, 30, 20
	w := withDatasetFlow(t)
	s.admit(w)
	must(t, os.RemoveAll(w.path("warehouse/incoming")))
	w.mkdir("warehouse/incoming")
	w.write("by-customer.json", `[{"type": "identity", "source": "order_customer_id"}]`)
	w.expect(0, "dataset create "+orders+"_avro --schema configs/datasets/orders.avsc")
	w.expect(0, "dataset create "+orders+"_parquet --schema configs/datasets/orders.avsc --format parquet -p by-customer.json")
	w.write("agent.conf", w.read("configs/datasets/flume.conf")+`
a1.sinks = avroSink parquetSink text
a1.sinks.avroSink.kite.dataset.uri = `+orders+`_avro
a1.sinks.avroSink.kite.rollInterval = 1
a1.sinks.parquetSink.kite.dataset.uri = `+orders+`_parquet
a1.sinks.parquetSink.kite.rollInterval = 1
a1.channels = avro parquet textChannel
a1.channels.textChannel.type = memory
a1.sources = r1 lines
a1.sources.r1.pollDelay = 20
a1.sources.lines.type = spooldir
a1.sources.lines.spoolDir = lines
a1.sources.lines.pollDelay = 20
a1.sources.lines.channels = textChannel
a1.sinks.text.type = hdfs
a1.sinks.text.channel = textChannel
a1.sinks.text.hdfs.path = `+s3WithKeys+`/killed/text
a1.sinks.text.hdfs.fileType = DataStream
a1.sinks.text.hdfs.rollCount = 70
a1.sinks.text.hdfs.rollSize = 0
`)
	w.mkdir("lines")
	files := 0
	send := func() {
		var rows, lines string
		for id := files * rowsPerFile; id < (files+1)*rowsPerFile; id++ {
			rows, lines = rows+fmt.Sprintf("%d,today,%d,CLOSED\n", id, id%3), lines+feedEvent(id)
		}
		for folder, text := range map[string]string{"warehouse/incoming": rows, "lines": lines} {
			w.write("staged", text)
			w.move("staged", fmt.Sprintf("%s/%04d.csv", folder, files))
		}
		files++
	}
	delivered := func() int {
		return min(len(w.glob("lines/*.COMPLETED")), len(w.glob("warehouse/incoming/*.COMPLETED")))
	}

	a := w.start("agent", "-f", "agent.conf")
	finished := map[string]string{}
	for round := range rounds {
		for range filesPerRound {
			send()
			a.await("the stream to move", func() bool { return delivered() > files-filesPerRound/3 })
		}
		if round == rounds/2 {
			s.kill()
			send()
			a.awaitLog("S3 cannot be used")
			s.start()
			a.await("the same agent to catch up", func() bool { return delivered() == files })
		}
		a.kill()
		expectNoS3Secret(t, "the log", a.log())
		for _, key := range s.keys("killed/text/FlumeData") {
			if finished[key] == "" {
				finished[key] = s.read(key)
			}
		}
		must(t, filepath.WalkDir(w.path("../state"), func(name string, _ fs.DirEntry, err error) error {
			state, _ := os.ReadFile(name)
			expectNoS3Secret(t, name, string(state))
			return err
		}))
		a = w.start("agent", "-f", "agent.conf")
	}
	a.await("every file to be delivered", func() bool { return delivered() == files })
	a.await("the datasets to be published", func() bool { return s.isTidy("killed/default/") })
	a.stop()

	if !s.isTidy("killed/") {
		t.Errorf("the bucket holds %q", s.keys("killed/"))
	}
	for key, content := range finished {
		if s.read(key) != content {
			t.Errorf("%s has changed", key)
		}
	}
	for _, output := range []struct{ name, text, form string }{
		{"text", s.readAll("killed/text/"), "event %d of"},
		{"Avro", w.expect(0, "dataset show -n 1000000 "+orders+"_avro").stdout, `{"order_id": %d,`},
		{"Parquet", w.expect(0, "dataset show -n 1000000 "+orders+"_parquet").stdout, `{"order_id": %d,`},
	} {
		seen := map[int]bool{}
		for line := range strings.Lines(output.text) {
			var id int
			if _, err := fmt.Sscanf(line, output.form, &id); err != nil || output.name == "text" && line != feedEvent(id) {
				t.Fatalf("%s holds %q", output.name, line)
			}
			seen[id] = true
		}
		t.Logf("%s: %d events and %d repeats", output.name, len(seen), strings.Count(output.text, "\n")-len(seen))
		if len(seen) != files*rowsPerFile {
			t.Errorf("%s has lost %d events", output.name, files*rowsPerFile-len(seen))
		}
	}
}
