package driver

import (
	"github.com/millrace/millrace/plugins/morphline/engine"
	"github.com/millrace/millrace/sdk/abi"
)

// maxPatchedHeaders bounds the search for headers that a record has kept.
const maxPatchedHeaders = 16

// interceptor turns events into records, and records into events.
type interceptor struct {
	*Guest
	at            engine.Position
	severalBodies *engine.Failure

	body []byte
	// headers are the event's, and patchable says that a verdict may refer to them.
	headers   []header
	patchable bool
}

type header struct {
	field engine.Field
	value []byte
}

func newInterceptor(g *Guest, at engine.Position) (mode, engine.Environment) {
	in := &interceptor{Guest: g, at: at, severalBodies: &engine.Failure{
		Kind: engine.Fault, Command: "morphline", At: at,
		Reason: "_attachment_body has several values, and an event has one body; use setValues, or end with separateAttachments",
	}}
	return in, engine.Environment{Intercepting: true, Emit: in.emit, Filtered: in.filtered, Reject: in.reject}
}

func (in *interceptor) run(event abi.Record, now int64) {
	r := in.program.Begin(now)
	in.body, in.headers, in.patchable = event.Body(), in.headers[:0], true
	if len(in.body) > 0 {
		r.Add(engine.AttachmentBody, engine.Bytes(in.body))
	}
	var rows []byte
	for fields := event.Fields(); len(fields) > 0; {
		var name, value []byte
		name, value, fields = fields.NextPair()
		if string(name) == engine.RowsHeader {
			rows, in.patchable = value, false
		} else if field := r.Field(name); field == engine.AttachmentBody {
			// A header must not pass for the body.
			in.patchable = false
		} else {
			r.Add(field, engine.String(value))
			in.headers = append(in.headers, header{field, value})
		}
	}
	in.program.Intercept(in.body, rows)
}

func (in *interceptor) emit(r *engine.Record) *engine.Failure {
	body, message := -1, -1
	for i := range r.Len() {
		if field := r.FieldAt(i); field == engine.AttachmentBody {
			if body >= 0 {
				return in.severalBodies
			}
			body = i
		} else if field == engine.Message && message < 0 {
			message = i
		}
	}
	if body < 0 {
		body = message
	}
	var text []byte
	if body >= 0 && r.At(body).Kind() != engine.KindNull {
		text = r.Text(r.At(body))
	}
	var flags abi.Flags
	if same(text, in.body) {
		flags, text = abi.KeepBody, nil
	}
	from := 0
	if len(in.headers) > 0 {
		if from = in.afterKeptHeaders(r); from > 0 {
			flags |= abi.KeepFields
		}
	}
	output := in.verdict(abi.Emit, flags)
	start := len(output)
	output = appendHeaders(abi.AppendRecord(output, 0, text), r, from)
	abi.SealRecord(output[start:])
	in.output = output
	return nil
}

// afterKeptHeaders returns where a record's own fields begin, if the event's headers stand
// untouched before them, and else 0.
func (in *interceptor) afterKeptHeaders(r *engine.Record) int {
	if !in.patchable || len(in.headers) > maxPatchedHeaders {
		return 0
	}
	from := 0
	if r.Len() > 0 && r.FieldAt(0) == engine.AttachmentBody {
		from = 1
	}
	end := from + len(in.headers)
	if end > r.Len() {
		return 0
	}
	for i, header := range in.headers {
		if value := r.At(from + i); r.FieldAt(from+i) != header.field || !value.IsText() ||
			!same(value.Bytes(), header.value) || r.Find(header.field, end) >= 0 {
			return 0
		}
	}
	return end
}

func same(a, b []byte) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }

func (in *interceptor) filtered() {
	in.output = in.verdict(abi.Drop, 0)
}

func (in *interceptor) reject(letter engine.Letter) {
	flags := abi.KeepFields
	if letter.Crashed {
		flags |= abi.Crashed
	}
	body := append(letter.Head[:len(letter.Head):len(letter.Head)], letter.Source...)
	if letter.Source == nil {
		flags |= abi.KeepBody
	}
	output := in.verdict(abi.Fail, flags)
	start := len(output)
	output = abi.AppendField(abi.AppendRecord(output, 0, body), abi.Remove, engine.RowsHeader, "")
	if letter.Rows != "" {
		output = abi.AppendField(output, abi.String, engine.RowsHeader, letter.Rows)
	}
	abi.SealRecord(output[start:])
	in.output = abi.AppendReason(output, letter.Reason)
}

func (in *interceptor) crashed(failure *engine.Failure) {
	failure.At, failure.Crashed = in.at, true
	in.program.Abandon(failure)
}
