package hdfs

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/millrace/millrace/core/component/componenttest"
	"github.com/millrace/millrace/core/disk/disktest"
	"github.com/millrace/millrace/plugins/clients/s3/s3test"
)

type bucketRig struct {
	*rig
	server *s3test.Server
	lines  []string
}

func newBucketRig(t *testing.T, lines ...string) *bucketRig {
	r := &bucketRig{&rig{t: t, setup: componenttest.NewSetup(t)}, s3test.Start(t), append([]string{"hdfs.path=s3a://logs/out"}, lines...)}
	r.setup.Properties, r.setup.Disk = r.server.Properties(), disktest.New(t, disktest.Plan{})
	r.start()
	return r
}

func (r *bucketRig) start() {
	r.Sink = componenttest.Build(r.t, Declaration, r.setup, valuesOf("", r.lines...))
}

// objects lists the bucket as files lists a folder.
func (r *bucketRig) objects() (list []string) {
	objects := r.server.Objects()
	for _, key := range slices.Sorted(maps.Keys(objects)) {
		list = append(list, fileNumber.ReplaceAllString(key, ".N")+": "+strings.Join(strings.Fields(objects[key]), " "))
	}
	return list
}

func (r *bucketRig) expect(want ...string) {
	r.t.Helper()
	if diff := cmp.Diff(want, r.objects()); diff != "" {
		r.t.Fatalf("objects (-want +got):\n%s", diff)
	}
}

func TestInS3EachBatchIsStagedAndFilesRollAsConfigured(t *testing.T) {
	r := newBucketRig(t, "hdfs.path=s3a://ana:a%2Fb/c@logs/%Y/%H:%M", "hdfs.rollCount=3", "hdfs.emptyInUseSuffix=true")
	r.deliver("a", "b")
	r.deliver("c", "d")
	r.deliver("e")
	const staged = "2020/12:26/_staged/FlumeData.N.tmp"
	r.expect("2020/12:26/FlumeData.N: a b c", staged+".claim: ", staged+".parts/_000000000000000: d", staged+".parts/_000000000000002: e")
	r.close()
	r.expect("2020/12:26/FlumeData.N: a b c", "2020/12:26/FlumeData.N: d e")
}

func TestInS3AnObjectUnderAFilesNameIsKept(t *testing.T) {
	r := newBucketRig(t)
	r.deliver("a")
	for key := range r.server.Objects() {
		r.server.Put("out/FlumeData"+fileNumber.FindString(key), "theirs")
	}
	r.close()
	r.expect("out/FlumeData.N: theirs", "out/FlumeData.N: a")
}

func TestInS3AHeaderThatGivesNoKeyRefusesOnlyItsEvent(t *testing.T) {
	r := newBucketRig(t, "hdfs.path=s3a://logs/out/%{host}")
	refused := r.deliver("long|host="+strings.Repeat("x", 1000), "odd|host=a?b#c&d=%41 +")
	r.close()
	if len(refused) != 1 || !strings.Contains(refused["long"], "1024 bytes") {
		t.Errorf("refused: %q", refused)
	}
	if got := r.objects(); !strings.HasSuffix(got[len(got)-1], "FlumeData.N: odd") || strings.Count(got[len(got)-1], "/") != 2 {
		t.Errorf("the bucket holds %q", got)
	}
}

func TestInS3NoKeyHasABackslash(t *testing.T) {
	r := newBucketRig(t, "hdfs.path=s3a://logs/out/%{host}")
	r.deliver(`a|host=..\up`)
	r.close()
	r.expect("out/..%5Cup/FlumeData.N: a")

	r = newBucketRig(t, `hdfs.path=s3a://logs/out\put`)
	if again, err := r.offer("a"); len(again) != 1 || !strings.Contains(fmt.Sprint(err), "backslash") {
		t.Errorf("%q wait: %v", again, err)
	}
	r.close()
	r.expect()
}

func TestInS3RequestsAndBytesGrowWithTheJob(t *testing.T) {
	const batches = 200
	r := newBucketRig(t)
	for range batches {
		r.deliver(strings.Repeat("x", 99))
	}
	r.close()
	if requests, received := r.server.Traffic(); requests > 3*batches+20 || received != 2*100*batches {
		t.Errorf("%d requests brought %d bytes", requests, received)
	}
}

func TestInS3AnOutageOrARefusalIsNotTriedForEachFile(t *testing.T) {
	for _, status := range []int{http.StatusInsufficientStorage, http.StatusForbidden} {
		r := newBucketRig(t, "hdfs.rollCount=1")
		var tried atomic.Int32
		r.server.SetFilter(func(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
			tried.Add(1)
			s3test.Refuse(w, status, "No", "")
		})
		if again, err := r.offer(slices.Repeat([]string{"a"}, 500)...); err == nil || len(again) != 500 || tried.Load() > 3 {
			t.Errorf("%d: %d events wait after %d requests: %v", status, len(again), tried.Load(), err)
		}
		r.server.SetFilter(nil)
		r.close()
		r.expect()
	}
}

func TestInS3AKillAtAnyRequestLosesNothingAndLeavesNothingStaged(t *testing.T) {
	t.Parallel()
	stride := 1
	if testing.Short() {
		stride = 4
	}
	for changes, isOver := 1, false; !isOver; changes += stride {
		for _, isUnanswered := range []bool{false, true} {
			r := newBucketRig(t, "hdfs.rollCount=5", "hdfs.threadsPoolSize=1")
			isCutOff := r.server.CutOffAt(changes, isUnanswered)
			var waiting, want []string
			for _, count := range []int{2, 1, 3, 4} {
				for range count {
					want = append(want, strconv.Itoa(len(want)))
					waiting = append(waiting, want[len(want)-1])
				}
				if !isCutOff() {
					waiting, _ = r.offer(waiting...)
				}
			}
			isOver = !isCutOff()
			_ = r.Close(context.Background()) // Cut off, it only lets go of its state.
			r.server.SetFilter(nil)
			r.start()
			r.deliver(waiting...)
			r.close()

			var got []string
			for _, object := range r.objects() {
				events, isFinal := strings.CutPrefix(object, "out/FlumeData.N: ")
				if got = append(got, strings.Fields(events)...); !isFinal {
					t.Fatalf("after %d changes %s is left", changes, object)
				}
			}
			// Only a write that got no answer may show twice.
			if slices.Sort(got); isUnanswered {
				got = slices.Compact(got)
			}
			if fmt.Sprint(got) != fmt.Sprint(want) {
				t.Fatalf("after %d changes the bucket holds %q", changes, r.objects())
			}
		}
	}
}
