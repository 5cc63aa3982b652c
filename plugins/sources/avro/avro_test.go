package avro

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/component/componenttest"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/plugins/clients/tlsconfig/tlstest"
	"github.com/millrace/millrace/plugins/formats/avrorpc"
	"github.com/millrace/millrace/sdk/settings"
)

type fixture struct {
	*testing.T
	intake componenttest.Intake
	setup  *component.Setup
	source *source
	dialer avrorpc.Dialer
	stop   func()
}

func start(t *testing.T, values settings.Values) *fixture {
	all := settings.Values{"bind": "127.0.0.1", "port": "0"}
	maps.Copy(all, values)
	f := &fixture{T: t, setup: componenttest.NewSetup(t)}
	f.source = componenttest.Build(t, Declaration, f.setup, all).(*source)
	f.stop = componenttest.RunSource(t, f.source, &f.intake)
	f.dialer.Address = f.source.port.Addr().String()
	return f
}

func (f *fixture) connect() *avrorpc.Client {
	f.Helper()
	client, err := f.dialer.Dial(f.Context())
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { client.Close() })
	return client
}

// send makes a call beside the test, and gives its outcome.
func send(ctx context.Context, client *avrorpc.Client, body string) <-chan error {
	outcome := make(chan error, 1)
	go func() {
		var batch event.Batch
		batch.Add(0, []byte(body))
		_, err := client.Append(ctx, &batch, 0, 1)
		outcome <- err
	}()
	return outcome
}

// expect takes "" for no error.
func (f *fixture) expect(err error, want string) {
	f.Helper()
	if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
		f.Errorf("got %v, want %q", err, want)
	}
}

func (f *fixture) expectBodies(want ...string) {
	f.Helper()
	if got := f.intake.Bodies(); !slices.Equal(got, want) {
		f.Errorf("took %.40q, want %.40q", got, want)
	}
}

func (f *fixture) awaitSends(n int) {
	componenttest.WaitFor(f, "a call to reach the channels", func() bool { return f.intake.Sends() == n })
}

func TestTheAnswerWaitsForTheChannels(t *testing.T) {
	f := start(t, nil)
	unblock := f.intake.Block()
	client := f.connect()
	outcome := send(t.Context(), client, "first")
	f.awaitSends(1)
	f.connect() // A whole handshake passes, in which an early answer would arrive.
	if len(outcome) > 0 {
		t.Error("the call was answered before the channels had it")
	}
	unblock()
	f.expect(<-outcome, "")
	f.intake.Refuse()
	f.expect(<-send(t.Context(), client, "second"), "FAILED")
	f.expectBodies("first")
}

func TestRetriesDoNotPileUpBehindFullChannels(t *testing.T) {
	f := start(t, nil)
	f.source.config.KeepAlive = -1 // Every wait is a long one.
	unblock := f.intake.Block()
	impatient, giveUp := context.WithCancel(t.Context())
	outcome := send(impatient, f.connect(), "event")
	f.awaitSends(1)
	giveUp()
	f.expect(<-outcome, "canceled")
	for range 3 {
		f.expect(<-send(t.Context(), f.connect(), "event"), "FAILED")
	}
	unblock()
	client := f.connect()
	componenttest.WaitFor(t, "calls to be taken again", func() bool { return <-send(t.Context(), client, "next") == nil })
	f.expectBodies("event", "next")
}

func TestLimitsAreNamedToThePeer(t *testing.T) {
	f := start(t, settings.Values{"maxEventBytes": "1000", "maxBufferedBytes": "3000", "maxConnections": "3"})
	waiting, oversize, crowded := f.connect(), f.connect(), f.connect()
	_, err := f.dialer.Dial(t.Context())
	f.expect(err, "limit of 3 connections (maxConnections)")
	f.expect(<-send(t.Context(), oversize, strings.Repeat("x", 1001)), "limit of 1000 bytes (maxEventBytes)")

	largest := strings.Repeat("x", 1000)
	unblock := f.intake.Block()
	outcome := send(t.Context(), waiting, largest)
	f.awaitSends(1)
	f.expect(<-send(t.Context(), crowded, largest), "limit of 3000 bytes (maxBufferedBytes)")
	unblock()
	f.expect(<-outcome, "")
	f.expect(<-send(t.Context(), waiting, largest), "")
	f.expectBodies(largest, largest)
}

func TestOnlyAPauseWithinACallTimesOut(t *testing.T) {
	f := start(t, settings.Values{"request-timeout": "700"})
	idle := f.connect()
	conn, err := net.Dial("tcp", f.dialer.Address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_, err = io.WriteString(conn, "\x00\x00\x00\x01\x00")
	answer, readErr := io.ReadAll(conn)
	if errors.Join(err, readErr) != nil || !strings.Contains(string(answer), "paused for 700 ms (request-timeout)") {
		t.Errorf("got %q, %v, %v", answer, err, readErr)
	}
	f.expect(<-send(t.Context(), idle, "late"), "")
}

func TestAPeerThatTricklesLosesItsShareOfTheBuffers(t *testing.T) {
	f := start(t, settings.Values{"request-timeout": "700", "maxBufferedBytes": "30000"})
	conn, err := net.Dial("tcp", f.dialer.Address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	const flumeHash = "\x86\xaa\xda\xe2\xc4\x54\x74\xc0\xfe\x93\xff\xd0\xf2\x35\x0a\x65"
	// A frame of one buffer of 20 KiB, with a handshake and the start of an event of 16 KiB.
	_, err = io.WriteString(conn, "\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x50\x00"+flumeHash+"\x00"+flumeHash+"\x00\x00\x0cappend\x00\x80\x80\x02"+strings.Repeat("x", 10000))
	f.expect(err, "")
	go func() {
		for range time.Tick(50 * time.Millisecond) {
			if _, err := io.WriteString(conn, "x"); err != nil {
				return
			}
		}
	}()
	f.expect(conn.SetReadDeadline(time.Now().Add(time.Minute)), "")
	if answer, _ := io.ReadAll(conn); !strings.Contains(string(answer), "(request-timeout), or fell that far behind") {
		t.Fatalf("got %q", answer)
	}
	f.expect(<-send(t.Context(), f.connect(), strings.Repeat("x", 10000)), "")
}

func TestAStopClosesIdleConnectionsUnderEveryLayer(t *testing.T) {
	authority := tlstest.NewAuthority(t)
	f := start(t, settings.Values{"ssl": "true", "keystore": authority.Issue("collector").Keystore(tlstest.PEM), "compression-type": "deflate"})
	f.dialer.TLS, f.dialer.Deflate = authority.Trusting(), true
	f.dialer.TLS.ServerName = "collector"
	client := f.connect()
	f.expect(<-send(t.Context(), client, "before"), "")
	f.stop()
	f.expect(<-send(t.Context(), client, "after"), "closed the connection")
	f.expectBodies("before")
	if counters := f.setup.Counters.Snapshot(); len(counters) > 0 {
		t.Errorf("a plain stop counted %v", counters)
	}
}

func TestClientCertificatesAreRequiredOfPeers(t *testing.T) {
	authority := tlstest.NewAuthority(t)
	keystore := authority.Issue("collector").Keystore(tlstest.PEM)
	f := start(t, settings.Values{"ssl": "true", "keystore": keystore, "client-auth": "required", "truststore": authority.Truststore(tlstest.PEM)})
	f.dialer.TLS = authority.Trusting()
	f.dialer.TLS.ServerName = "collector"
	_, err := f.dialer.Dial(t.Context())
	f.expect(err, "certificate required")
	certificate, err := tls.LoadX509KeyPair(keystore, keystore)
	f.expect(err, "")
	f.dialer.TLS.Certificates = []tls.Certificate{certificate}
	f.expect(<-send(t.Context(), f.connect(), "known"), "")
}

func TestADeniedPeerIsCutOff(t *testing.T) {
	f := start(t, settings.Values{"ipFilter": "true", "ipFilterRules": "allow:ip:10.*,deny:ip:*"})
	_, err := f.dialer.Dial(t.Context())
	f.expect(err, "ipFilterRules")
	f = start(t, settings.Values{"ipFilter": "true", "ipFilterRules": "allow:ip:127.*,deny:ip:*"})
	f.expect(<-send(t.Context(), f.connect(), "local"), "")
}

// zone has edge.example at 10.0.0.7, and another address that claims that name.
type zone struct{}

func (zone) LookupAddr(_ context.Context, address string) ([]string, error) {
	if address == "10.0.0.7" || address == "192.0.2.1" {
		return []string{"Edge.example."}, nil
	}
	return nil, errors.New("no such host")
}

func (zone) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return []netip.Addr{netip.MustParseAddr("::ffff:10.0.0.7")}, nil
}

func TestFilterRules(t *testing.T) {
	for _, c := range []struct{ rules, allowed, denied string }{
		{"allow:ip:127.*, allow:name:localhost,deny:ip:*", "127.0.0.1 ::1 10.0.0.1", "10.0.0.2 1.127.0.1"},
		{"deny:ip:10.0.0.?,", "10.0.0.10 100.0.0.1", "10.0.0.2"},
		{"deny:ip:10.0.0.2,allow:ip:10.0.0.[1-3],deny:name:*", "10.0.0.3", "10.0.0.2 10.0.0.4"},
		{"allow:ip:10.0.0.0/30,allow:ip:fd00::/8,deny:ip:*", "10.0.0.3 fd00::1", "10.0.0.4 fe00::1"},
		{"deny:ip:fd00:0:0:0:0:0:0:1,deny:ip:fd00::2", "fd00::3", "fd00::1 fd00::2"},
		{"allow:name:*.example,allow:name:10.0.0.9,deny:ip:*", "10.0.0.7 10.0.0.9", "192.0.2.1 10.0.0.8"},
	} {
		rules, err := buildFilter(&config{Filter: true, FilterRules: c.rules}, new(componenttest.Remarks))
		if err != nil {
			t.Fatal(err)
		}
		for want, addresses := range map[bool]string{true: c.allowed, false: c.denied} {
			for _, address := range strings.Fields(addresses) {
				if denial := rules.denial(t.Context(), zone{}, netip.MustParseAddr(address), netip.MustParseAddr("10.0.0.1")); (denial == "") != want {
					t.Errorf("%s: %s is denied by %q", c.rules, address, denial)
				}
			}
		}
	}
}

func TestRulesThatWouldLetAnyoneInAreReported(t *testing.T) {
	for _, rules := range []string{"", "deny:*", "Deny:ip:*", "deny:host:*", "deny:ip:", "deny:ip:* # the rest", "allow:ip:1.* deny:ip:*", "deny:ip:10.0/8", "deny:ip:(", `deny:ip:*"`} {
		if _, err := buildFilter(&config{Filter: true, FilterRules: rules}, new(componenttest.Remarks)); err == nil {
			t.Errorf("%q was accepted", rules)
		}
	}
	for _, c := range []config{{FilterRules: "deny:ip:*"}, {Filter: true, FilterRules: "allow:ip:10.*"}} {
		remarks := new(componenttest.Remarks)
		if _, err := buildFilter(&c, remarks); err != nil || len(remarks.Warnings) != 1 {
			t.Errorf("%s: got %v, and the warnings %q", c.FilterRules, err, remarks.Warnings)
		}
	}
}
