package twitter

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/avro/ocf"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/component/componenttest"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/plugins/clients/xapi"
	"github.com/millrace/millrace/plugins/clients/xapi/xapitest"
	"github.com/millrace/millrace/sdk/settings"
)

type rig struct {
	*xapitest.Server
	componenttest.Intake
	t     *testing.T
	setup *component.Setup
	// pauses shows each pause, which ends when it is taken from here.
	pauses chan time.Duration
	stop   func()
}

func newRig(t *testing.T, rules ...xapi.Rule) *rig {
	t.Parallel()
	return &rig{Server: xapitest.Start(t, rules...), t: t, setup: componenttest.NewSetup(t), pauses: make(chan time.Duration)}
}

func (r *rig) values(more settings.Values) settings.Values {
	values := settings.Values{"apiBaseUrl": r.URL, "consumerKey": xapitest.Key, "consumerSecret": xapitest.Secret, "keywords": "Hadoop, spark"}
	maps.Copy(values, more)
	maps.DeleteFunc(values, func(_, value string) bool { return value == "" })
	return values
}

func (r *rig) start(declaration component.Declaration[component.Source], more settings.Values) {
	s := componenttest.Build(r.t, declaration, r.setup, r.values(more)).(*source)
	s.reader.after = func(pause time.Duration) <-chan time.Time {
		over := make(chan time.Time)
		go func() {
			select {
			case r.pauses <- pause:
				close(over)
			case <-r.t.Context().Done():
			}
		}()
		return over
	}
	r.stop = componenttest.RunSource(r.t, s, r)
}

func (r *rig) connection(number int) (stream *xapitest.Stream) {
	componenttest.WaitFor(r.t, "a connection", func() bool {
		var count int
		stream, count = r.Latest()
		return count >= number
	})
	return stream
}

func (r *rig) expectProblem(texts ...string) {
	r.t.Helper()
	var problem string
	componenttest.WaitFor(r.t, texts[0], func() bool {
		problem = r.setup.Health.Problems()[activity]
		return strings.Contains(problem, texts[0])
	})
	if slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(problem, text) }) || strings.Contains(problem, "wrong-") {
		r.t.Errorf("got %s, want %q and no secret", problem, texts)
	}
}

func lines(posts ...string) string {
	return strings.ReplaceAll(strings.TrimSpace(strings.Join(posts, "")), "\r", "")
}

func TestPostsArriveWholeWithTheirAuthorAndTime(t *testing.T) {
	r := newRig(t)
	r.start(Declaration, nil)
	stream := r.connection(1)
	first, second := stream.Post(1, "café\nau lait"), stream.Post(2, "two")
	split := strings.Index(first, "é") + 1
	stream.Send("\r\n", first[:split], first[split:len(first)-1], "\n\r\n"+second)
	if got := r.Await(t, 2); !slices.Equal(got, []string{lines(first), lines(second)}) || !strings.Contains(got[0], `"username":"mill"`) {
		t.Errorf("got %q", got)
	}
	if got := r.Events()[0].Headers["timestamp"]; got != "1715940930000" {
		t.Errorf("its time is %s", got)
	}
}

func TestOnlyItsOwnRulesAreChangedAndPassedOn(t *testing.T) {
	foreign, shared := xapi.Rule{ID: "1", Value: "cats", Tag: "theirs"}, xapi.Rule{ID: "3", Value: "from:mill"}
	r := newRig(t, foreign, xapi.Rule{ID: "2", Value: "stale", Tag: "ours"}, shared)
	r.start(Declaration, settings.Values{"tag": "ours", "rules.a": "from:mill", "maxPosts": "3"})
	stream := r.connection(1)
	own := xapi.Rule{ID: "101", Value: "Hadoop OR spark", Tag: "ours"}
	if diff := cmp.Diff([]xapi.Rule{foreign, shared, own}, r.Rules()); diff != "" {
		t.Error(diff)
	}
	posts := []string{stream.Post(1, "", foreign), stream.Post(2, "", shared), stream.Post(3, "", foreign, own), stream.Post(4, "past maxPosts")}
	stream.Send(strings.Join(posts, ""))
	r.Await(t, 2)
	if r.stop(); !slices.Equal(r.Bodies(), []string{lines(posts[1]), lines(posts[2])}) {
		t.Errorf("got %q", r.Bodies())
	}
}

func TestABatchEndsBySizeOrAtAStop(t *testing.T) {
	r := newRig(t)
	r.start(BatchDeclaration, settings.Values{"maxBatchSize": "2", "maxBatchDurationMillis": "3600000"})
	stream := r.connection(1)
	posts := []string{stream.Post(1, "a"), stream.Post(2, "b"), stream.Post(3, "c")}
	stream.Send(append(posts, stream.Post(4, "", xapi.Rule{ID: "other"}))...)
	componenttest.WaitFor(t, "the last post", func() bool { return r.setup.Counters.Get("of_other_rules").Load() == 1 })
	if r.stop(); !slices.Equal(r.Bodies(), []string{lines(posts[:2]...), lines(posts[2])}) {
		t.Errorf("got %q", r.Bodies())
	}
}

func TestABatchOfDocsEndsByTheClock(t *testing.T) {
	r := newRig(t)
	r.start(BatchDeclaration, settings.Values{"format": "avro", "maxBatchDurationMillis": "20"})
	stream := r.connection(1)
	stream.Send(strings.Replace(stream.Post(1, "RT hello"), `"author_id"`, `"referenced_tweets":[{"type":"retweeted","id":"9"}],"author_id"`, 1))
	file, err := ocf.NewReader(strings.NewReader(r.Await(t, 1)[0]))
	if err != nil {
		t.Fatal(err)
	}
	var doc map[string]any
	const want = "map[created_at:2024-05-17T10:15:30Z expanded_url:<nil> id:1 in_reply_to_status_id:-1 in_reply_to_user_id:-1 media_url_https:<nil> " +
		"retweet_count:3 retweeted:true source:<nil> text:RT hello user_description:<nil> user_followers_count:12 user_friends_count:5 " +
		"user_location:<nil> user_name:Mill user_screen_name:mill user_statuses_count:40]"
	if err := file.Decode(&doc); err != nil || fmt.Sprint(doc) != want {
		t.Error(doc, err)
	}
}

func TestItReconnectsAsXAsks(t *testing.T) {
	r := newRig(t)
	r.start(Declaration, nil)
	stream := r.connection(1)
	stream.Send(stream.Post(1, "whole"), stream.Post(2, "cut off")[:20])
	r.Await(t, 1)
	r.Server.Refuse(503, "<html>")
	r.Server.Refuse(429, `{"title":"ConnectionException","connection_issue":"TooManyConnections"}`)
	r.Server.Refuse(429, "{}", "X-Rate-Limit-Reset", strconv.FormatInt(time.Now().Add(time.Hour).Unix(), 10))
	stream.Drop()
	pauses := []time.Duration{<-r.pauses, <-r.pauses}
	r.expectProblem("TooManyConnections", "may have one stream")
	pauses = append(pauses, <-r.pauses, (<-r.pauses).Round(time.Hour))

	r.connection(2).Send(`{"errors":[{"title":"operational-disconnect","detail":"This stream has been disconnected."}]}` + "\r\n")
	pauses = append(pauses, <-r.pauses)
	stream = r.connection(3)
	stream.Send(stream.Post(3, "after"))
	if got := r.Await(t, 2); fmt.Sprint(pauses) != "[0s 5s 1m0s 1h0m0s 0s]" || !strings.Contains(got[1], "after") || len(r.setup.Health.Problems()) > 0 {
		t.Error(pauses, got, r.setup.Health.Problems())
	}
}

func TestAStalledStreamIsReplaced(t *testing.T) {
	r := newRig(t)
	r.start(Declaration, settings.Values{"stallTimeout": "50"})
	for _, count := r.Latest(); count < 2; _, count = r.Latest() {
		<-r.pauses
	}
}

func TestRefusalsNameTheirCauseAndNoSecret(t *testing.T) {
	for want, values := range map[string]settings.Values{
		"not an app's present API key": {"consumerSecret": "wrong-/secret"},
		"token is wrong or has been":   {"bearerToken": "wrong-token"},
		"mismatched input":             {"rules.a": "(cats"},
		"includes the filtered stream": {},
	} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t)
			r.Server.Refuse(403, `{"title":"Client Forbidden","reason":"client-not-enrolled"}`)
			r.start(Declaration, values)
			r.expectProblem(want)
		})
	}
}

func TestALineThatIsNoPostIsADeadLetter(t *testing.T) {
	r := newRig(t)
	rejected := make(chan string, 3)
	r.setup.Reject = func(_ context.Context, batch *event.Batch, _ []component.Refusal) error {
		rejected <- string(batch.At(0).Body())
		return nil
	}
	r.start(Declaration, nil)
	stream := r.connection(1)
	partial := strings.Replace(stream.Post(1, "next"), "{", `{"errors":[{"title":"Not Found Error"}],`, 1)
	stream.Send("{\"data\":\r\n", "{\"news\":1}\r\n", partial)
	if got := r.Await(t, 1); got[0] != lines(partial) {
		t.Errorf("got %q, want the post that has errors about its expansions", got)
	}
	if len(rejected) != 2 || <-rejected != `{"data":` || <-rejected != `{"news":1}` {
		t.Error("the letters are not the two lines")
	}
}

func TestADocWithoutATimeHasNone(t *testing.T) {
	if got := new(post).doc()["created_at"]; got != nil {
		t.Errorf("got %v", got)
	}
}

func TestSettingsThatCouldCostOrLeakAreRefused(t *testing.T) {
	r := newRig(t)
	for want, values := range map[string]settings.Values{
		"X bills each post":      {"keywords": " , "},
		"both consumerKey":       {"consumerSecret": ""},
		"must begin with https:": {"apiBaseUrl": "http://api.example"},
		"no user or query":       {"apiBaseUrl": "https://a:b@api.example"},
		"limit of 1024":          {"keywords": strings.Repeat("word ", 300)},
	} {
		if _, err := Declaration.Build(r.values(values), r.setup); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
