package twitter

import (
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/avro"

	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/plugins/clients/xapi"
	"github.com/millrace/millrace/plugins/formats/avrodata"
)

// post is a line of the stream, with the members that are used here.
type post struct {
	line []byte

	Data struct {
		ID, Text  string
		Author    string    `json:"author_id"`
		CreatedAt time.Time `json:"created_at"`
		RepliesTo string    `json:"in_reply_to_user_id"`
		Metrics   struct {
			Reposts int64 `json:"retweet_count"`
		} `json:"public_metrics"`
		References []reference `json:"referenced_tweets"`
		Entities   struct {
			URLs []struct {
				Expanded string `json:"expanded_url"`
				Media    string `json:"media_key"`
			}
		}
	}
	Includes struct {
		Users []user
		Media []struct{ URL string }
	}
	Rules []xapi.Rule `json:"matching_rules"`
}

type reference struct{ Type, ID string }

type user struct {
	ID                                    string
	Name, Username, Location, Description *string
	Metrics                               struct {
		Friends   *int32 `json:"following_count"`
		Posts     *int32 `json:"tweet_count"`
		Followers *int32 `json:"followers_count"`
	} `json:"public_metrics"`
}

// docSchema is that of Flume's source, whose unions have null last.
const docSchema = `{"type":"record","name":"Doc","doc":"adoc","fields":[{"name":"id","type":"string"},` +
	`{"name":"user_friends_count","type":["int","null"]},{"name":"user_location","type":["string","null"]},` +
	`{"name":"user_description","type":["string","null"]},{"name":"user_statuses_count","type":["int","null"]},` +
	`{"name":"user_followers_count","type":["int","null"]},{"name":"user_name","type":["string","null"]},` +
	`{"name":"user_screen_name","type":["string","null"]},{"name":"created_at","type":["string","null"]},` +
	`{"name":"text","type":["string","null"]},{"name":"retweet_count","type":["long","null"]},` +
	`{"name":"retweeted","type":["boolean","null"]},{"name":"in_reply_to_user_id","type":["long","null"]},` +
	`{"name":"source","type":["string","null"]},{"name":"in_reply_to_status_id","type":["long","null"]},` +
	`{"name":"media_url_https","type":["string","null"]},{"name":"expanded_url","type":["string","null"]}]}`

var docs = sync.OnceValue(func() *avro.Schema { return avro.MustParse(docSchema) })

func addAsDocs(batch *event.Batch, now int64, posts []*post) {
	var records []byte
	for _, p := range posts {
		records, _ = docs().AppendEncode(records, p.doc()) // Its values have the schema's types.
	}
	container := avrodata.NewContainer(docSchema, "null")
	batch.Add(now, container.AppendBlock(container.AppendHeader(nil), len(posts), records))
}

func (p *post) doc() map[string]any {
	var author user
	if i := slices.IndexFunc(p.Includes.Users, func(u user) bool { return u.ID == p.Data.Author }); i >= 0 {
		author = p.Includes.Users[i]
	}
	doc := map[string]any{
		"id": p.Data.ID, "text": p.Data.Text, "created_at": nil,
		"retweet_count": p.Data.Metrics.Reposts, "retweeted": p.referenced("retweeted") != "",
		"in_reply_to_user_id": numberOf(p.Data.RepliesTo), "in_reply_to_status_id": numberOf(p.referenced("replied_to")),
		"user_name": author.Name, "user_screen_name": author.Username, "user_location": author.Location, "user_description": author.Description,
		"user_friends_count": author.Metrics.Friends, "user_statuses_count": author.Metrics.Posts, "user_followers_count": author.Metrics.Followers,
		"source": nil, "media_url_https": nil, "expanded_url": nil,
	}
	if !p.Data.CreatedAt.IsZero() {
		doc["created_at"] = p.Data.CreatedAt.UTC().Format(time.RFC3339)
	}
	if media := p.Includes.Media; len(media) > 0 && media[0].URL != "" {
		doc["media_url_https"] = media[0].URL
	}
	for _, link := range slices.Backward(p.Data.Entities.URLs) {
		if link.Media != "" {
			doc["expanded_url"] = link.Expanded
		}
	}
	return doc
}

func (p *post) referenced(kind string) (id string) {
	if i := slices.IndexFunc(p.Data.References, func(r reference) bool { return r.Type == kind }); i >= 0 {
		return p.Data.References[i].ID
	}
	return ""
}

// numberOf gives -1 for no id, as Flume does.
func numberOf(id string) int64 {
	if number, err := strconv.ParseInt(id, 10, 64); err == nil {
		return number
	}
	return -1
}
