package e2e

import "testing"

func TestGangliaAndMonitorsOfOnesOwnAreRefused(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("a.conf", textFlow)
	for kind, want := range map[string]string{
		"ganglia": "does not report to Ganglia",
		"GANGLIA": "does not report to Ganglia",
		"org.apache.flume.instrumentation.GangliaServer": "does not report to Ganglia",
		"com.example.Graphite":                           `the Java class "com.example.Graphite" cannot be loaded`,
		"htp":                                            `unknown type "htp"`,
	} {
		for _, command := range []string{"check", "agent"} {
			w.expect(2, command+" -f a.conf -Dflume.monitoring.type="+kind, want, "-Dflume.monitoring.type=http")
		}
	}
}

func TestAvroClientRefusesThriftAndEmptyPaths(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("rpc.properties", "client.type = thrift\nhosts = h1\nhosts.h1 = "+loopback+":@PORT@\n")
	w.expect(2, "avro-client -P rpc.properties", "Thrift is not spoken")
	for _, flag := range []string{"--filename", "--dirname", "--headerFile"} {
		w.expect(2, "avro-client -H "+loopback+" -p @PORT@ "+flag+"=", flag+" is empty")
	}
}
