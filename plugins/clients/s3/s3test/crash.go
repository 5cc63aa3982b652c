package s3test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
)

// CutOffAt carries out so many more requests that change the bucket, and from then on refuses
// all, which is all that a bucket sees of a client being killed. With isUnanswered the last one
// is carried out but reported as failed. The result says whether it has come to that.
func (s *Server) CutOffAt(changes int, isUnanswered bool) (isCutOff func() bool) {
	var left atomic.Int64
	left.Store(int64(changes))
	s.SetFilter(func(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
		isChange := r.Method != http.MethodGet && r.Method != http.MethodHead
		turn := left.Load()
		if isChange {
			turn = left.Add(-1) + 1
		}
		if turn == 1 && isChange && isUnanswered {
			serve(httptest.NewRecorder(), r)
		} else if turn > 0 {
			serve(w, r)
			return
		}
		Refuse(w, http.StatusInsufficientStorage, "CutOff", "") // The client does not retry this one.
	})
	return func() bool { return left.Load() <= 0 }
}
